;;; hashline-review.el --- Go through, keep and revert agents' changes  -*- lexical-binding: t -*-

;;; Commentary:

;; Each command works in a file's buffer and in the review buffer.  It asks the
;; server for the list first, so it never acts on lines that have moved.

;;; Code:

(require 'hashline-review-buffer)

(defun hashline--ask-review (method params)
  "Send METHOD with PARAMS, without opening this buffer's folder to agents."
  (let ((default-directory (or (car (hashline--folders (hashline--connect))) default-directory)))
    (hashline--request-for-user method params)))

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

(defun hashline-review-visit ()
  "Go to the change at point, in another window."
  (interactive nil hashline-review-mode)
  (let ((id (plist-get (or (car (hashline--listed-between (point) (point))) (user-error "No change here")) :id)))
    (hashline--visit-change (or (seq-find (lambda (change) (eql (plist-get change :id) id)) (hashline--changes))
                                (user-error "That change is no longer on the list"))
                            #'find-file-other-window)))

;;;; Keeping and reverting

(defun hashline--changes-in-file ()
  "Return the changes in this buffer's file, or in the one listed at point."
  (if (derived-mode-p 'hashline-review-mode)
      (hashline--listed-for-file (point))
    (and (hashline--visited-file) (hashline--changes (hashline--visited-file)))))

(defun hashline--changes-here ()
  "Return the changes that the region touches, or else the one at point."
  (let* ((start (if (use-region-p) (region-beginning) (point)))
         (end (if (use-region-p) (max start (1- (region-end))) (point))))
    (if (derived-mode-p 'hashline-review-mode)
        (hashline--listed-between start end)
      (let ((first (line-number-at-pos start t))
            (last (line-number-at-pos end t))
            (last-line (hashline--last-line)))
        (seq-filter (lambda (change)
                      (let ((line (min (plist-get change :start) last-line)))
                        (and (not (equal (plist-get change :kind) "rename"))
                             (<= line last)
                             (<= first (max line (plist-get change :end))))))
                    (hashline--changes-in-file))))))

(defun hashline--settle (method verb changes)
  "Send METHOD for CHANGES, and report it with VERB."
  (unless changes
    (user-error "No change here"))
  (hashline--ask-review method (list :ids (vconcat (mapcar (lambda (change) (plist-get change :id)) changes))))
  (setq deactivate-mark t)
  (message "hashline: %s %d change%s" verb (length changes) (if (cdr changes) "s" "")))

;;;###autoload
(defun hashline-keep ()
  "Keep the agent's change at point, or those in the region."
  (interactive)
  (hashline--settle :hashline/keep "kept" (hashline--changes-here)))

;;;###autoload
(defun hashline-keep-file ()
  "Keep all that agents changed in this file."
  (interactive)
  (hashline--settle :hashline/keep "kept" (hashline--changes-in-file)))

;;;###autoload
(defun hashline-keep-all ()
  "Keep all that agents changed, in every file."
  (interactive)
  (hashline--settle :hashline/keep "kept" (hashline--changes)))

;;;###autoload
(defun hashline-revert ()
  "Revert the agent's change at point, or those in the region."
  (interactive)
  (hashline--settle :hashline/revert "reverted" (hashline--changes-here)))

;;;###autoload
(defun hashline-revert-file ()
  "Revert all that agents changed in this file."
  (interactive)
  (hashline--settle :hashline/revert "reverted" (hashline--changes-in-file)))

;;;###autoload
(defun hashline-revert-all ()
  "Revert all that agents changed, in every file, after asking."
  (interactive)
  (let ((changes (hashline--changes)))
    ;; In a closed file nothing can undo this.
    (when (or (not changes) (y-or-n-p (format "Revert every change by an agent (%d)? " (length changes))))
      (hashline--settle :hashline/revert "reverted" changes))))

;;;; The review buffer

(defvar-keymap hashline-review-map
  :doc "The keys that the review buffer adds to those of a diff."
  :parent special-mode-map
  "n" #'diff-hunk-next
  "p" #'diff-hunk-prev
  "RET" #'hashline-review-visit
  "o" #'hashline-review-visit
  "k" #'hashline-keep
  "K" #'hashline-keep-all
  "r" #'hashline-revert
  "R" #'hashline-revert-all
  "<remap> <diff-goto-source>" #'hashline-review-visit)

(define-derived-mode hashline-review-mode diff-mode "Review"
  "Lists what agents changed.  On a file's header, a key acts on all of the file.

\\{hashline-review-map}"
  :interactive nil
  (setq buffer-read-only t
        buffer-undo-list t
        header-line-format "RET visits, n and p move, k keeps, r reverts, K keeps all, R reverts all, q quits")
  ;; This would read the files that the diff names, and apply their local variables.
  (setq-local diff-font-lock-syntax nil)
  (setq-local revert-buffer-function (lambda (&rest _) (hashline--list-changes (hashline--changes))))
  ;; The keys of a read-only diff are a minor mode's, which would hide ours.
  (push (cons t hashline-review-map) minor-mode-overriding-map-alist))

;;;###autoload
(defun hashline-review ()
  "List every change by an agent that has not been kept or reverted."
  (interactive)
  (let ((changes (or (hashline--changes) (user-error "No changes to review"))))
    (pop-to-buffer (get-buffer-create hashline--review-buffer))
    (hashline-review-mode)
    (hashline--list-changes changes)
    (goto-char (point-min))
    (forward-line 2)))

(provide 'hashline-review)
;;; hashline-review.el ends here
