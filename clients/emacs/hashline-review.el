;;; hashline-review.el --- Go through, keep and revert agents' changes  -*- lexical-binding: t -*-

;;; Commentary:

;; Each command works in a file's buffer and in the review buffer.  It asks the
;; server for the list first, so it never acts on lines that have moved.

;;; Code:

(require 'hashline-diff)
(require 'hashline-review-buffer)

(defun hashline--review-root (&optional may-ask)
  "Return the checkout that a review command in this buffer is about.
A buffer that is in none, such as *scratch*, stands for the one that has
changes.  If several have, ask which if MAY-ASK."
  (let* ((root (hashline--buffer-root))
         (others (mapcar #'car hashline--checkout-counts)))
    (cond ((plist-get (hashline--target) :checkout))
          ((plist-get hashline--view-params :checkout))
          ((and root (or (hashline--visited-file) (hashline--repository-p root) (member root others))) root)
          ((and (cdr others) may-ask) (completing-read "Review changes in: " others nil t))
          ((cdr others) (user-error "Go to a buffer in one of %s" (string-join others ", ")))
          ((or (car others) root (car (hashline--folders (hashline--connect)))))
          (t (user-error "This buffer is in no project; visit a file of the one that you mean")))))

(defun hashline--scoped (params)
  "Return PARAMS for this buffer's checkout, unless they name one."
  (if (plist-get params :checkout) params `(:checkout ,(hashline--review-root) ,@params)))

(defun hashline--ask-server (method params)
  "Send METHOD with PARAMS, without opening this buffer's folder to agents."
  (let ((default-directory (or (car (hashline--folders (hashline--connect))) default-directory)))
    (hashline--request-for-user method params)))

(defun hashline--ask-review (method params)
  "Send METHOD with PARAMS, about this buffer's checkout."
  (hashline--ask-server method (hashline--scoped params)))

(defun hashline--changes (&optional file)
  "Return the changes that wait for review, in FILE or else everywhere."
  (append (plist-get (hashline--ask-review :hashline/changes (and file (list :path (hashline--uri file)))) :changes) nil))

(defun hashline--visited-file ()
  "Return the file of the current buffer, or of its base."
  (buffer-file-name (buffer-base-buffer)))

(defun hashline--last-line ()
  "Return the number of the buffer's last line, which marks a deletion after it."
  (save-restriction
    (widen)
    (line-number-at-pos (max 1 (1- (point-max))))))

;;;; Moving

(defun hashline--visit-change (change open)
  "Go to CHANGE.  OPEN is a function such as `find-file'."
  (let ((file (hashline--file (plist-get change :uri))))
    (when (equal (plist-get change :kind) "delete")
      (user-error "An agent deleted %s" (plist-get change :path)))
    (funcall open (if-let* ((buffer (find-buffer-visiting file))) (buffer-file-name buffer) file))
    (let ((position (save-excursion
                      (save-restriction
                        (widen)
                        (goto-char (point-min))
                        (pos-bol (min (plist-get change :start) (hashline--last-line)))))))
      (unless (<= (point-min) position (point-max))
        (widen))
      (push-mark nil t)
      (goto-char position))))

(defun hashline--step (backward)
  "Go to the next change, or the previous if BACKWARD, in any file."
  (let* ((all (or (seq-remove (lambda (change) (equal (plist-get change :kind) "delete")) (hashline--changes))
                  (user-error "No changes to go to")))
         (ordered (if backward (reverse all) all))
         (here (and (hashline--visited-file) (hashline--changes (hashline--visited-file))))
         (here (if backward (reverse here) here))
         (line (line-number-at-pos nil t))
         (last-line (hashline--last-line))
         (target (or (seq-find (lambda (change)
                                 (funcall (if backward #'< #'>) (min (plist-get change :start) last-line) line))
                               here)
                     (cadr (member (car (last here)) ordered))
                     (car ordered))))
    (hashline--visit-change target #'find-file)
    (message "hashline: change %d of %d" (1+ (or (seq-position all target) 0)) (length all))))

;;;###autoload
(defun hashline-next-change ()
  "Go to the next change by an agent, in this file or another."
  (interactive)
  (hashline--step nil))

;;;###autoload
(defun hashline-previous-change ()
  "Go to the previous change by an agent, in this file or another."
  (interactive)
  (hashline--step t))

;;;; Keeping and reverting

(defvar-local hashline--last-checkout nil
  "In a view of several worktrees, the one of the last command, for a restore.")

(defun hashline--run (command params)
  "Run the server's COMMAND with PARAMS.  The server words the outcome."
  (setq deactivate-mark t)
  (when (plist-get (hashline--target) :checkout)
    (setq hashline--last-checkout (plist-get (hashline--scoped params) :checkout)))
  (prog1 (hashline--ask-server :workspace/executeCommand
                               (list :command (concat "hashline." command) :arguments (vector (hashline--scoped params))))
    ;; The server reports nothing of a worktree that is not open, or of a change that was not pending.
    (when (or (plist-get hashline--view-params :range) hashline--last-checkout)
      (hashline--refresh-review))))

(defun hashline--uri-here ()
  "Return the URI of this buffer's file, or of the one listed at point."
  (or (if (derived-mode-p 'hashline-review-mode)
          (plist-get (hashline--target) :uri)
        (and (hashline--visited-file) (hashline--uri (hashline--visited-file))))
      (user-error "No file here")))

(defun hashline--lines-here ()
  "Return the first and last line of the region, or of point, as a vector."
  (let ((start (if (use-region-p) (region-beginning) (point)))
        (end (if (use-region-p) (max (region-beginning) (1- (region-end))) (point))))
    (vector (line-number-at-pos start t) (line-number-at-pos end t))))

(defun hashline--rows-in-region ()
  "Return (ROW . TARGET) for each line of the review buffer in the region."
  (save-excursion
    (let ((end (region-end)))
      (goto-char (region-beginning))
      (cl-loop while (and (< (point) end) (hashline--row))
               collect (cons (hashline--row) (hashline--target))
               do (forward-line)))))

(defun hashline--picks-here ()
  "Return the picks of the region's changed lines, or else of the target at point."
  (vconcat (or (if (use-region-p)
                   (delq nil (mapcar (lambda (each) (plist-get (car each) :pick)) (hashline--rows-in-region)))
                 (plist-get (hashline--target) :picks))
               (user-error "No change here"))))

(defun hashline--shown-turn ()
  "Return the params that confine a request to what is shown."
  (cl-loop for key in '(:turn :range :conversation)
           when (plist-get hashline--view-params key) append (list key (plist-get hashline--view-params key))))

(defun hashline--choice-here ()
  "Return the params for exactly the region's lines, or for the change at point."
  (cond ((derived-mode-p 'hashline-review-mode) `(:picks ,(hashline--picks-here) ,@(hashline--shown-turn)))
        ((use-region-p) (list :path (hashline--uri-here) :lines (hashline--lines-here)))
        (t (let ((here (line-number-at-pos nil t))
                 (last-line (hashline--last-line)))
             (list :ids (vconcat (or (cl-loop for change in (and (hashline--visited-file)
                                                                 (hashline--changes (hashline--visited-file)))
                                              for line = (min (plist-get change :start) last-line)
                                              when (and (hashline--has-lines-p change)
                                                        (<= line here (max line (plist-get change :end))))
                                              collect (plist-get change :id))
                                     (user-error "No change here"))))))))

(defun hashline--send-revert (params seen)
  "Send a revert with PARAMS.  Ask before a file is deleted, unless that was SEEN.
Then ask about the files that may not be an agent's."
  (let* ((result (hashline--run "revert" `(:unless_deleting ,(hashline--json-boolean (not seen)) ,@params)))
         (doomed (plist-get result :would_delete))
         (unsure (plist-get result :uncertain)))
    (cond (doomed (when (y-or-n-p (format "Delete %s, which an agent created? "
                                          (if (length= doomed 1) (aref doomed 0) (format "%d files" (length doomed)))))
                    (hashline--send-revert params t)))
          ((and unsure (y-or-n-p (format "Also revert %s, which another program may have changed? "
                                         (mapconcat #'identity unsure ", "))))
           (hashline--send-revert `(:uncertain t ,@params) nil)))))

(defun hashline--agree-to-revert (params)
  "Show what a revert with PARAMS would do, and return whether the user agrees.
If that changes while they look, show it again."
  (let (agreed diff)
    (while (not (member (setq diff (plist-get (hashline--ask-review :hashline/revert `(:dry_run t ,@params)) :diff))
                        (list "" agreed)))
      (let ((buffer (hashline--fill-with-diff (generate-new-buffer "*hashline going back*") diff)))
        (with-current-buffer buffer
          (setq default-directory (plist-get params :checkout)))
        (unwind-protect
            (save-window-excursion
              (pop-to-buffer buffer)
              (unless (y-or-n-p (if agreed "More has changed.  Go back, as shown? " "Go back, as shown? "))
                (user-error "Nothing was reverted")))
          (kill-buffer buffer))
        (setq agreed diff)))
    t))

(defun hashline--revert (choice force many &optional asked)
  "Revert CHOICE, and ask before a file is deleted unless that was ASKED.
Changes that the user typed in go too if FORCE, and else are skipped if MANY."
  (let ((params (hashline--scoped `(:typed ,(cond (force "revert") (many "skip") (t "refuse")) ,@choice))))
    (hashline--send-revert params (or asked (and (plist-get params :since) (hashline--agree-to-revert params))))))

;;;###autoload
(defun hashline-keep ()
  "Keep the agent's change at point, or the lines in the region."
  (interactive)
  (hashline--run "keep" (hashline--choice-here)))

;;;###autoload
(defun hashline-keep-file ()
  "Keep all that agents changed in this file."
  (interactive)
  (hashline--run "keep" `(:path ,(hashline--uri-here) ,@(hashline--shown-turn))))

;;;###autoload
(defun hashline-keep-all ()
  "Keep all that agents changed, in every file."
  (interactive)
  (hashline--run "keep" (hashline--shown-turn)))

;;;###autoload
(defun hashline-revert (&optional force)
  "Revert the agent's change at point, or the lines in the region.
With FORCE, do so even if you have typed there."
  (interactive "P")
  (hashline--revert (hashline--choice-here) force (and (not (use-region-p)) (memq (hashline--depth) '(1 2)))))

;;;###autoload
(defun hashline-revert-file (&optional force)
  "Revert all that agents changed in this file.
Changes that you have typed in are skipped, unless FORCE."
  (interactive "P")
  (hashline--revert `(:path ,(hashline--uri-here) ,@(hashline--shown-turn)) force t))

;;;###autoload
(defun hashline-revert-all (&optional force)
  "Revert all that agents changed, in every file, after asking.
Changes that you have typed in are skipped, unless FORCE."
  (interactive "P")
  (let* ((turn (hashline--shown-turn))
         (changes (plist-get (hashline--ask-review :hashline/changes turn) :changes))
         (created (seq-count (lambda (change) (equal (plist-get change :kind) "create")) changes)))
    (when (seq-empty-p changes)
      (user-error "No change here"))
    (when (y-or-n-p (format "Revert every change by an agent in %s (%d%s)? "
                            (file-name-nondirectory (directory-file-name (hashline--review-root))) (length changes)
                            (if (zerop created) "" (format ", deleting %d new" created))))
      (hashline--revert turn force t t))))

(defun hashline--clashes (&optional file)
  "Return the changes that lost to the user's text, in FILE or else everywhere."
  (seq-filter (lambda (change) (plist-get change :clash)) (hashline--changes file)))

;;;###autoload
(defun hashline-reapply ()
  "Take the agent's side of the clash at point.  `hashline-keep' takes yours."
  (interactive)
  (let ((ids (if (derived-mode-p 'hashline-review-mode)
                 (mapcar #'string-to-number (hashline--picks-here))
               (let ((mark-active nil))
                 (plist-get (hashline--choice-here) :ids)))))
    (hashline--run "reapply" (list :ids (vconcat (or (seq-intersection ids (mapcar (lambda (each) (plist-get each :id))
                                                                                   (hashline--clashes)))
                                                     (user-error "No clash here")))))))

;;;###autoload
(defun hashline-restore ()
  "Take back your last keep, revert or stage.  Repeat it to go further back."
  (interactive)
  (hashline--run "restore" (and hashline--last-checkout (list :checkout hashline--last-checkout))))

(provide 'hashline-review)
;;; hashline-review.el ends here
