;;; hashline-view.el --- One view of agents' changes, by file or by turn  -*- lexical-binding: t -*-

;;; Commentary:

;; The review buffer's mode and keys, the picker of turns, and a file side by
;; side with its earlier text.

;;; Code:

(require 'hashline-send)
(require 'hashline-ship)

(defun hashline--move-to-hunk (direction)
  "Go to the next hunk's heading, or the previous if DIRECTION is -1."
  (goto-char (or (save-excursion
                   (cl-loop while (zerop (forward-line direction))
                            when (and (eql (hashline--depth) 3) (not (invisible-p (point)))) return (point)))
                 (user-error "No more hunks"))))

(defun hashline-review-next ()
  "Go to the next hunk."
  (interactive nil hashline-review-mode)
  (hashline--move-to-hunk 1))

(defun hashline-review-previous ()
  "Go to the previous hunk."
  (interactive nil hashline-review-mode)
  (hashline--move-to-hunk -1))

(defun hashline-review-visit ()
  "Go to the line at point, in another window."
  (interactive nil hashline-review-mode)
  (let ((uri (or (plist-get (hashline--target) :uri) (user-error "No file here"))))
    (unless (or (file-exists-p (hashline--file uri)) (find-buffer-visiting (hashline--file uri)))
      (user-error "An agent deleted that file"))
    (hashline--visit-change (list :uri uri :start (or (plist-get (hashline--row) :line) 1)) #'find-file-other-window)))

(defun hashline-review-regroup (&optional by)
  "List the changes by turn, or BY something else; or by file again."
  (interactive nil hashline-review-mode)
  (let ((by (or by "turn"))
        (params hashline--view-params))
    (hashline--open-view (list :by (unless (equal by (plist-get params :by)) by)
                               :range (plist-get params :range) :checkout (plist-get params :checkout)))))

(defun hashline-review-by-conversation ()
  "List the changes by conversation, or by file again."
  (interactive nil hashline-review-mode)
  (hashline-review-regroup "conversation"))

;;;###autoload
(defun hashline-review-worktrees ()
  "Show the changes in all of the repository's worktrees, or in this one again."
  (interactive)
  (hashline-review-regroup "worktree"))

(defvar-keymap hashline-review-map
  :doc "The keys of the review buffer."
  :parent special-mode-map
  "n" #'hashline-review-next
  "p" #'hashline-review-previous
  "TAB" #'hashline-review-fold
  "RET" #'hashline-review-visit
  "o" #'hashline-review-visit
  "k" #'hashline-keep
  "K" #'hashline-keep-all
  "r" #'hashline-revert
  "R" #'hashline-revert-all
  "a" #'hashline-reapply
  "u" #'hashline-restore
  "c" #'hashline-comment
  "!" #'hashline-send
  "e" #'hashline-resolve
  "d" #'hashline-side-by-side
  "s" #'hashline-review-regroup
  "C" #'hashline-review-by-conversation
  "W" #'hashline-review-worktrees
  "S" #'hashline-stage
  "b" #'hashline-blame
  "t" #'hashline-turns)

(define-derived-mode hashline-review-mode special-mode "Review"
  "Shows what agents changed.  A key acts on the region's lines, or else on
the hunk, file or turn at point.

\\{hashline-review-map}"
  :interactive nil
  (use-local-map hashline-review-map)
  (setq buffer-undo-list t)
  (add-to-invisibility-spec '(hashline . t))
  (setq-local revert-buffer-function (lambda (&rest _) (hashline--refresh-review))))

(defun hashline--open-view (params)
  "Show the server's view for PARAMS."
  (let* ((params (hashline--scoped params))
         (view (hashline--ask-review :hashline/view params)))
    (when (seq-empty-p (plist-get view :rows))
      (user-error "%s" (if (plist-get params :turn) "Nothing of that turn is left" (plist-get view :title))))
    (pop-to-buffer (get-buffer-create hashline--review-buffer))
    (hashline-review-mode)
    (setq hashline--view-params params)
    (let ((inhibit-read-only t))
      (erase-buffer))
    (hashline--draw-view view)
    (ignore-error user-error
      (hashline--move-to-hunk 1))))

;;;###autoload
(defun hashline-review ()
  "Show every change by an agent that has not been kept or reverted."
  (interactive)
  (hashline--open-view (list :checkout (hashline--review-root t))))

;;;###autoload
(defun hashline-review-branch (range)
  "Show all that agents wrote in RANGE, such as \"main..\", with the unread first."
  (interactive (list (hashline--read-range)))
  (hashline--open-view (list :range range :checkout (hashline--review-root t))))

;;;###autoload
(defun hashline-turns (&optional force)
  "Pick a turn by its prompt, to see, stage or revert it, or go back to before it.
With FORCE, a revert takes the changes that you have typed in too."
  (interactive "P")
  (let* ((turns (mapcar (lambda (turn)
                          (cons (format "%s (%d to review)" (plist-get turn :label) (plist-get turn :pending))
                                (plist-get turn :id)))
                        (plist-get (hashline--ask-review :hashline/turns '(:limit 100)) :turns)))
         (table (lambda (text predicate action)
                  (if (eq action 'metadata)
                      '(metadata (display-sort-function . identity) (cycle-sort-function . identity))
                    (complete-with-action action turns text predicate))))
         (completion-styles (cons 'substring completion-styles))
         (id (if turns
                 (cdr (assoc (completing-read "Turn: " table nil t nil nil (caar turns)) turns))
               (user-error "No agent has changed anything here"))))
    (pcase (car (read-multiple-choice "This turn" '((?s "see") (?r "revert") (?b "back to before it") (?a "add (stage)"))))
      (?s (hashline--open-view (list :turn id)))
      (?a (hashline--run "stage" (list :turn id)))
      (?r (hashline--revert (list :turn id) force t))
      (?b (hashline--revert (list :since id) force t)))))

(defvar ediff-split-window-function)
(defvar ediff-window-setup-function)

(defun hashline--compare-with (text label)
  "Compare TEXT, which LABEL describes, with this buffer in Ediff."
  (require 'ediff)
  (let ((mode major-mode)
        (windows (current-window-configuration))
        (other (generate-new-buffer (format "*%s %s*" (buffer-name) label)))
        (ediff-split-window-function #'split-window-horizontally)
        (ediff-window-setup-function 'ediff-setup-windows-plain))
    (with-current-buffer other
      (insert (string-replace "\r\n" "\n" text))
      (delay-mode-hooks (funcall mode))
      (font-lock-ensure)
      (setq buffer-read-only t))
    (ediff-buffers other (current-buffer)
                   (list (lambda ()
                           (add-hook 'ediff-after-quit-hook-internal
                                     (lambda () (kill-buffer other) (set-window-configuration windows))
                                     nil t))))))

;;;###autoload
(defun hashline-side-by-side ()
  "Compare this file with its text before the agent's changes, in Ediff."
  (interactive)
  (when (derived-mode-p 'hashline-review-mode)
    (hashline-review-visit))
  (hashline--compare-with (plist-get (hashline--ask-review :hashline/original (list :path (hashline--uri-here))) :text)
                          "before the agent"))

;;;###autoload
(defun hashline-clash ()
  "Go to a clash, and compare the agent's side with yours in Ediff.
There \\`a' takes the agent's side.  Afterwards `hashline-keep' takes yours."
  (interactive)
  (hashline--visit-change (or (car (and (hashline--visited-file) (hashline--clashes (hashline--visited-file))))
                              (car (hashline--clashes))
                              (user-error "There is no clash"))
                          #'find-file)
  (let ((clashes (hashline--clashes (hashline--visited-file)))
        (text (save-restriction (widen) (buffer-substring-no-properties (point-min) (point-max)))))
    (hashline--compare-with (with-temp-buffer
                              (insert text)
                              (dolist (clash (reverse clashes) (buffer-string))
                                (goto-char (point-min))
                                (forward-line (1- (plist-get clash :start)))
                                (delete-region (point) (pos-bol (+ 2 (- (plist-get clash :end) (plist-get clash :start)))))
                                (insert (plist-get clash :agent_text))))
                            "with the agent's side")))

;;;###autoload (autoload 'hashline-prefix-map "hashline-view" nil t 'keymap)
(defvar-keymap hashline-prefix-map
  :doc "The review commands, to bind to a prefix such as \\`C-c h'."
  :prefix 'hashline-prefix-map
  "v" #'hashline-review
  "t" #'hashline-turns
  "n" #'hashline-next-change
  "p" #'hashline-previous-change
  "k" #'hashline-keep
  "K" #'hashline-keep-file
  "r" #'hashline-revert
  "R" #'hashline-revert-file
  "u" #'hashline-restore
  "c" #'hashline-comment
  "!" #'hashline-send
  "e" #'hashline-resolve
  "d" #'hashline-side-by-side
  "x" #'hashline-clash
  "s" #'hashline-stage
  "S" #'hashline-stage-kept
  "b" #'hashline-blame
  "B" #'hashline-blame-file
  "m" #'hashline-insert-draft
  "V" #'hashline-review-branch
  "P" #'hashline-describe-branch
  "a" #'hashline-reapply
  "o" #'hashline-toggle-old-text)

(provide 'hashline-view)
;;; hashline-view.el ends here
