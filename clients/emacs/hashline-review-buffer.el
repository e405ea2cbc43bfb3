;;; hashline-review-buffer.el --- Write out agents' changes as a diff  -*- lexical-binding: t -*-

;;; Commentary:

;; The property `hashline-changes' says which changes a piece of the text
;; stands for: one for a hunk, and all of a file's for its header.

;;; Code:

(require 'hashline-marks)

(defconst hashline--review-buffer "*hashline review*")

(defun hashline--diff-rows (sign text)
  "Return a row for each line of TEXT, starting with SIGN."
  (unless (string-empty-p text)
    (mapcar (lambda (line) (concat sign (string-remove-suffix "\r" line) "\n"))
            (split-string (string-remove-suffix "\n" text) "\n"))))

(defun hashline--file-header (changes)
  "Return the lines that head CHANGES, which are those of one file."
  (cl-flet ((of-kind (kind) (seq-find (lambda (change) (equal (plist-get change :kind) kind)) changes))
            (name (side path) (concat side (replace-regexp-in-string "[[:cntrl:]]" "?" path))))
    (let ((path (plist-get (car changes) :path)))
      (format "--- %s\n+++ %s\n"
              (if (of-kind "create") "/dev/null" (name "a/" (or (plist-get (of-kind "rename") :from) path)))
              (if (of-kind "delete") "/dev/null" (name "b/" path))))))

(defun hashline--insert-file-changes (changes)
  "Insert a diff of CHANGES, which are those of one file."
  (insert (propertize (hashline--file-header changes) 'hashline-changes changes 'hashline-header t))
  (let ((growth 0))
    (dolist (change changes)
      (let ((old (hashline--diff-rows "-" (plist-get change :old_text)))
            (new (hashline--diff-rows "+" (plist-get change :new_text)))
            (start (plist-get change :start)))
        (insert (propertize
                 ;; A side with no lines is numbered by the line before.
                 (apply #'concat (format "@@ -%d,%d +%d,%d @@%s\n"
                                         (- start growth (if old 0 1)) (length old)
                                         (- start (if new 0 1)) (length new)
                                         (pcase (plist-get change :kind)
                                           ("create" " new file")
                                           ("delete" " deleted file")
                                           ("rename" " renamed")
                                           (_ (if (eq (plist-get change :typed) t) " you have typed in this" ""))))
                        (append old new))
                 'hashline-changes (list change)))
        (cl-incf growth (- (length new) (length old)))))))

(defun hashline--list-changes (changes)
  "Make the current buffer list CHANGES.
Point stays on its change, or goes to the next that is left."
  (let ((ids (make-hash-table))
        (inhibit-read-only t))
    (dolist (change changes)
      (puthash (plist-get change :id) t ids))
    (let ((wanted (seq-find (lambda (change) (gethash (plist-get change :id) ids))
                            (hashline--listed-between (point) (point-max)))))
      (erase-buffer)
      (pcase-dolist (`(,_ . ,of-file) (seq-group-by (lambda (change) (plist-get change :uri)) changes))
        (hashline--insert-file-changes of-file))
      (unless changes
        (insert "No changes to review.\n"))
      (goto-char (point-min))
      (when wanted
        (while (and (re-search-forward "^@@" nil t)
                    (not (eql (plist-get (car (get-text-property (point) 'hashline-changes)) :id)
                              (plist-get wanted :id)))))
        (forward-line 0)))
    (dolist (window (get-buffer-window-list nil nil t))
      (set-window-point window (point)))
    (set-buffer-modified-p nil)))

(defun hashline--listed-between (start end)
  "Return the changes whose hunks are listed from START to END, inclusive.
If there are none, those of a file whose header is there."
  (save-excursion
    (goto-char start)
    (let (hunks header)
      (while (and (<= (point) end) (not (eobp)))
        (let ((changes (get-text-property (point) 'hashline-changes)))
          (if (get-text-property (point) 'hashline-header)
              (setq header changes)
            (setq hunks (append changes hunks))))
        (goto-char (next-single-property-change (point) 'hashline-changes nil (point-max))))
      (or (nreverse hunks) header))))

(defun hashline--listed-for-file (position)
  "Return the listed changes of the file at POSITION."
  (let ((uri (plist-get (car (get-text-property position 'hashline-changes)) :uri)))
    (seq-filter (lambda (change) (equal (plist-get change :uri) uri))
                (hashline--listed-between (point-min) (point-max)))))

(defun hashline--refresh-review ()
  "Bring the review buffer up to date, if there is one."
  (when-let* ((buffer (get-buffer hashline--review-buffer)))
    (cl-flet ((show (result)
                (when (buffer-live-p buffer)
                  (with-current-buffer buffer
                    (hashline--list-changes (append (plist-get result :changes) nil))))))
      (if (hashline--live-p)
          (jsonrpc-async-request hashline--server :hashline/changes (make-hash-table)
                                 :timeout nil :error-fn #'ignore :success-fn #'show)
        (show nil)))))

(add-hook 'hashline--changes-hook #'hashline--refresh-review)

(provide 'hashline-review-buffer)
;;; hashline-review-buffer.el ends here
