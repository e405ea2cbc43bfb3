;;; hashline-margin.el --- Draw anchors and marks  -*- lexical-binding: t -*-

;;; Commentary:

;; Each line in view gets a label in the left margin: its anchor, and then a
;; column for the mark of an agent's change.

;;; Code:

(require 'hashline-anchors)
(require 'hashline-marks)

(defcustom hashline-show-anchors t
  "Whether to show each line's anchor.  Agents work either way."
  :type 'boolean
  :group 'hashline)

(defface hashline-anchor '((t :inherit (shadow default)))
  "Face for the anchors in the margin."
  :group 'hashline)

(defconst hashline--longest-hashed-line 10000
  "The margin shows no hash for a longer line, which would slow typing.")

(defconst hashline--commit-message
  (rx "/" (or (: (+ (any "A-Z")) "_EDITMSG") "MERGE_MSG" "SQUASH_MSG" "git-rebase-todo"
              (: (* (not "/")) ".jjdescription") (: (or "hg-editor-" "svn-commit.") (* (not "/"))))
      eos)
  "Matches files in which nobody works with an agent, and every column counts.")

(defvar-local hashline--labels nil
  "The overlays that hold this buffer's labels.")
(put 'hashline--labels 'permanent-local t)

(defun hashline--lines-in-view (start height limit)
  "Return (POSITION . NUMBER) for HEIGHT lines from START, before LIMIT.
Folded lines are passed over."
  (goto-char start)
  (forward-line 0)
  (let ((number (hashline--line-number)) lines)
    (while (and (< (point) limit) (>= (cl-decf height) 0))
      (push (cons (point) number) lines)
      (forward-line 1)
      (cl-incf number)
      (while (and (< (point) limit) (invisible-p (1- (point))))
        (let ((from (point)))
          (goto-char (next-single-char-property-change (1- from) 'invisible nil limit))
          (unless (bolp) (forward-line 1))
          (when (= (point) from) (forward-line 1))
          (cl-incf number (hashline--count-newlines from (point))))))
    lines))

(defun hashline--anchor-label (number width)
  "Return as much of the anchor of line NUMBER, at point, as fits WIDTH."
  (let* ((hash (and (<= (- (pos-bol 2) (point)) hashline--longest-hashed-line) (hashline--hash (hashline--line-text))))
         (anchor (concat (number-to-string number) (if hash ":" " ") (or hash "   "))))
    (propertize (substring (string-pad anchor width nil t) (- width)) 'face 'hashline-anchor)))

(defun hashline--margin-left-free ()
  "Return how many of another package's margin columns it leaves empty at point.
Labels would else shift on the lines where it draws, as diff-hl does."
  (let ((free (or left-margin-width 0)))
    (dolist (overlay (and (> free 0) (overlays-in (point) (1+ (point)))))
      (when-let* (((eql (overlay-start overlay) (point)))
                  ((not (overlay-get overlay 'hashline)))
                  (string (overlay-get overlay 'before-string))
                  ((not (equal string ""))))
        (pcase (get-text-property 0 'display string)
          (`((margin left-margin) ,(and (pred stringp) drawn)) (cl-decf free (string-width drawn))))))
    (max 0 free)))

(defun hashline--label (overlay number width has-marks)
  "Make OVERLAY label line NUMBER at point, with WIDTH columns for its anchor.
It may have a mark only if HAS-MARKS."
  (let* ((end (pos-bol 2))
         (text (and (<= (- end (point)) hashline--longest-hashed-line) (buffer-substring-no-properties (point) end)))
         (mark (and has-marks (hashline--mark-between (point) end)))
         (indent (hashline--margin-left-free))
         (shown (vector text number width mark indent)))
    (unless (equal shown (overlay-get overlay 'hashline))
      (overlay-put overlay 'hashline shown)
      ;; After any old text that is shown above the line, so that the label stays beside the line itself.
      (overlay-put overlay 'priority 1)
      (let ((label (concat (make-string indent ?\s) (and (> width 0) (hashline--anchor-label number width)) mark)))
        (overlay-put overlay 'before-string (propertize " " 'display `((margin left-margin) ,label)))))))

(defun hashline--place-labels (lines width)
  "Label LINES, each (POSITION . NUMBER), and no other line.
WIDTH is the room for an anchor."
  (let ((has-marks (hashline--has-marks-p)) placed)
    (dolist (overlay hashline--labels)
      (let ((position (overlay-start overlay)))
        (if (and (assq position lines) (not (assq position placed)))
            (push (cons position overlay) placed)
          (delete-overlay overlay))))
    (dolist (line lines)
      (goto-char (car line))
      (unless (assq (point) placed)
        (push (cons (point) (make-overlay (point) (point))) placed))
      (hashline--label (cdr (assq (point) placed)) (cdr line) width has-marks))
    (setq hashline--labels (mapcar #'cdr placed))))

(defun hashline--adopt-labels ()
  "Take over the labels that a clone has copied from its base."
  (when hashline--labels
    (setq hashline--labels (save-restriction
                             (widen)
                             (seq-filter (lambda (overlay) (overlay-get overlay 'hashline))
                                         (overlays-in (point-min) (point-max)))))))

(add-hook 'clone-indirect-buffer-hook #'hashline--adopt-labels)

(defun hashline--wants-anchors-p ()
  "Whether the current buffer should show anchors."
  (and hashline-show-anchors
       (with-current-buffer (or (buffer-base-buffer) (current-buffer))
         (and (hashline--text-file-p)
              (not (let ((case-fold-search nil)) (string-match-p hashline--commit-message buffer-file-name)))))))

(defun hashline--anchor-width (lines)
  "Return the columns that the anchors of LINES need."
  (if display-line-numbers
      (length "abc")
    (+ (length (number-to-string (apply #'max 999 (mapcar #'cdr lines)))) (length ":abc"))))

(defun hashline--fit-margin (window width)
  "Give WINDOW room for labels of WIDTH, but keep another package's wider margin."
  (pcase-let* ((`(,left . ,right) (window-margins window))
               (wanted (+ (or left-margin-width 0) width)))
    (when (and (not (eql wanted (or left 0)))
               (or (> wanted (or left 0)) (eql left (window-parameter window 'hashline-margin))))
      (set-window-margins window wanted right))
    (set-window-parameter window 'hashline-margin wanted)))

(defun hashline--draw (&optional scrolled start)
  "Draw the labels of the current buffer in each window that shows it.
The window SCROLLED is about to begin at START, if that is given."
  (let* ((windows (get-buffer-window-list nil nil t))
         (limit (point-max))
         (has-anchors (hashline--wants-anchors-p))
         (wanted (or has-anchors (hashline--has-marks-p))))
    (save-excursion
      (save-restriction
        (widen)
        (let* ((lines (and wanted
                           (mapcan (lambda (window)
                                     (hashline--lines-in-view (or (and (eq window scrolled) start) (window-start window))
                                                              (1+ (window-body-height window)) limit))
                                   windows)))
               (width (if has-anchors (hashline--anchor-width lines) 0)))
          (hashline--place-labels lines width)
          (dolist (window windows)
            (hashline--fit-margin window (if wanted (1+ width) 0))))))))

(defun hashline--show-margin (on)
  "Keep the labels of the current buffer drawn if ON, else remove them."
  (hashline--set-hooks '((pre-redisplay-functions hashline--draw 0) (window-scroll-functions hashline--draw 0)) on)
  (unless on
    (let ((hashline-show-anchors nil) (hashline-show-marks nil))
      (hashline--draw))))

;;;###autoload
(defun hashline-toggle-anchors ()
  "Show or hide the anchors in all buffers."
  (interactive)
  (setq-default hashline-show-anchors (not hashline-show-anchors))
  (force-mode-line-update t)
  (message "hashline: anchors are %s" (if hashline-show-anchors "on" "off")))

(provide 'hashline-margin)
;;; hashline-margin.el ends here
