;;; hashline-review-buffer.el --- Draw the server's view of changes  -*- lexical-binding: t -*-

;;; Commentary:

;; Each line has the server's row for it in the property `hashline-row', and
;; what a key there acts on in `hashline-target'.

;;; Code:

(require 'hashline-marks)

(defconst hashline--review-buffer "*hashline review*")

(defconst hashline--row-faces
  '(("turn" bold) ("file" diff-file-header) ("hunk" diff-hunk-header) ("note" shadow) ("comment" hashline-comment)
    ("context" diff-context) ("old" diff-removed diff-refine-removed) ("new" diff-added diff-refine-added)))

(defvar-local hashline--view-params nil
  "What this buffer asks the server for.")

(defvar-local hashline--view nil
  "The server's last reply.")

(defvar-local hashline--folds nil
  "(NAME . POSITION) for each heading that starts folded.
One that the user has opened stays open.")

(defun hashline--row ()
  "Return the row at point."
  (get-text-property (pos-bol) 'hashline-row))

(defun hashline--target ()
  "Return what a key acts on at point."
  (get-text-property (pos-bol) 'hashline-target))

(defun hashline--depth ()
  "Return the depth of the heading at point, or nil if there is none."
  (cdr (assoc (plist-get (hashline--row) :kind) '(("turn" . 1) ("file" . 2) ("hunk" . 3)))))

(defun hashline--heading-key ()
  "Return what tells the heading at point from others, across views."
  (cons (hashline--depth) (string-to-number (or (car (append (plist-get (hashline--target) :picks) nil)) "0"))))

(defun hashline--headings-from-here ()
  "Return the keys of the heading above point and of all later hunks."
  (save-excursion
    (while (and (not (hashline--depth)) (zerop (forward-line -1))))
    (let (keys)
      (while (hashline--row)
        (when (or (not keys) (eql (hashline--depth) 3))
          (push (hashline--heading-key) keys))
        (forward-line))
      (nreverse keys))))

(defun hashline--draw-view (view)
  "Make the current buffer show VIEW.
Point stays on its change, or goes to the next that is left."
  (unless (equal view hashline--view)
    (let ((wanted (hashline--headings-from-here))
          (headings (make-hash-table :test #'equal))
          (opened (cl-loop for (name . start) in hashline--folds
                           unless (invisible-p (save-excursion (goto-char start) (pos-eol))) collect name))
          (gc-cons-threshold (max gc-cons-threshold (* 64 1024 1024)))
          (inhibit-read-only t))
      (setq hashline--view view
            header-line-format (concat (string-replace "%" "%%" (plist-get view :title)) "   (? for keys)"))
      (remove-overlays)
      (erase-buffer)
      (setq hashline--folds nil)
      (seq-doseq (row (plist-get view :rows))
        (let ((start (point))
              (faces (cdr (assoc (plist-get row :kind) hashline--row-faces))))
          (insert (hashline--join-pieces (plist-get row :pieces) (car faces) (cadr faces)))
          (add-text-properties start (point)
                               (list 'hashline-row row
                                     'hashline-target (aref (plist-get view :targets) (plist-get row :target))))
          (save-excursion
            (goto-char start)
            (when (hashline--depth)
              (puthash (hashline--heading-key) start headings))
            (when (plist-get row :folded)
              (push (cons (or (plist-get (hashline--target) :group) (plist-get (hashline--target) :uri)) start)
                    hashline--folds)))))
      (pcase-dolist (`(,name . ,start) hashline--folds)
        (unless (member name opened)
          (goto-char start)
          (hashline-review-fold)))
      (goto-char (or (seq-some (lambda (key) (gethash key headings)) wanted) (point-min)))
      (dolist (window (get-buffer-window-list nil nil t))
        (set-window-point window (point)))
      (set-buffer-modified-p nil))))

(defun hashline-review-fold ()
  "Fold or unfold the hunk, file or turn at point."
  (interactive nil hashline-review-mode)
  (while (and (not (hashline--depth)) (zerop (forward-line -1))))
  (when-let* ((depth (hashline--depth)))
    (let ((start (pos-eol))
          (end (save-excursion
                 (forward-line)
                 (while (and (hashline--row) (> (or (hashline--depth) 9) depth))
                   (forward-line))
                 (1- (point)))))
      (if (eq (get-char-property start 'invisible) 'hashline)
          (remove-overlays start end 'invisible 'hashline)
        (overlay-put (make-overlay start end) 'invisible 'hashline)))))

(defun hashline--refresh-review ()
  "Bring the review buffer up to date, if there is one."
  (when-let* ((buffer (get-buffer hashline--review-buffer))
              ((hashline--live-p))
              (params (buffer-local-value 'hashline--view-params buffer)))
    (jsonrpc-async-request hashline--server :hashline/view params
                           :timeout nil :error-fn #'ignore
                           :success-fn (lambda (view)
                                         (when (buffer-live-p buffer)
                                           (with-current-buffer buffer
                                             (when (eq params hashline--view-params)
                                               (hashline--draw-view view))))))))

(add-hook 'hashline--changes-hook #'hashline--refresh-review)

(provide 'hashline-review-buffer)
;;; hashline-review-buffer.el ends here
