;;; hashline-anchors.el --- Work out, copy and go to anchors  -*- lexical-binding: t -*-

;;; Commentary:

;; Anchors are hashed here, not fetched, so they are right in the same redisplay
;; as the keystroke that changes them.

;;; Code:

(require 'hashline-sync)

(defun hashline--hash (text)
  "Return the first three hex digits of 32-bit FNV-1a over TEXT."
  (let ((state #x811c9dc5))
    (mapc (lambda (byte) (setq state (logand (* (logxor state byte) #x01000193) #xffffffff)))
          (encode-coding-string text 'utf-8-unix t))
    (format "%03x" (ash state -20))))

(defun hashline--line-text ()
  "Return the line at point, without its ending or a byte order mark."
  (let ((start (pos-bol)) (end (pos-eol)))
    (hashline--text (if (and (= start 1) (eq (char-after 1) #xfeff)) 2 start)
                    (if (and (< end (point-max)) (eq (char-before end) ?\r)) (1- end) end))))

(defun hashline--line-number ()
  "Return the number of the line at point, in a widened buffer."
  (hashline--mirror-line-number (hashline--current-mirror) (point)))

;;;; Commands

(defun hashline--anchor-at (position)
  "Return the anchor of the line at POSITION."
  (save-excursion
    (save-restriction
      (widen)
      (goto-char position)
      (when (and (eobp) (bolp))
        (user-error "There is no line here"))
      (format "%d:%s" (hashline--line-number) (hashline--hash (hashline--line-text))))))

;;;###autoload
(defun hashline-yank-anchors (start end)
  "Copy \"PATH FIRST LAST\" for the lines from START to END, to hand to an agent.
Interactively those are the lines of the region, or else the line at point."
  (interactive (if (use-region-p) (list (region-beginning) (region-end)) (list (point) (point))))
  (let* ((file (file-truename (or (buffer-file-name (buffer-base-buffer)) (user-error "This buffer has no file"))))
         (root (hashline--root (file-name-directory file)))
         (text (format "%s %s %s"
                       (if root (file-relative-name file root) file)
                       (hashline--anchor-at start)
                       (hashline--anchor-at (max start (1- end))))))
    (kill-new text)
    (setq deactivate-mark t)
    (message "Copied %s" text)))

;;;###autoload
(defun hashline-jump (anchor)
  "Go to the line of ANCHOR in this buffer, and say if it has changed.
ANCHOR may have other text around it, as in a row."
  (interactive "sAnchor: ")
  (unless (let ((case-fold-search t)) (string-match "\\b\\([1-9][0-9]\\{0,14\\}\\):[0-9a-f]\\{3\\}\\b" anchor))
    (user-error "%S holds no anchor such as 12:a3f" anchor))
  (let* ((wanted (downcase (match-string 0 anchor)))
         (number (string-to-number (match-string 1 anchor)))
         (position (save-excursion
                     (save-restriction
                       (widen)
                       (goto-char (point-min))
                       (forward-line (1- number))
                       (if (eobp) (user-error "There is no line %d" number) (point))))))
    (unless (<= (point-min) position (point-max))
      (if widen-automatically (widen) (user-error "Line %d is outside the narrowed region" number)))
    (push-mark nil t)
    (goto-char position)
    (unless (equal wanted (hashline--anchor-at position))
      (message "%s is stale: the line is now %s" wanted (hashline--anchor-at position)))))

(provide 'hashline-anchors)
;;; hashline-anchors.el ends here
