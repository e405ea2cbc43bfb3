;;; hashline-marks.el --- Mark the lines that agents have changed  -*- lexical-binding: t -*-

;;; Commentary:

;; The server keeps the list of changes.  An overlay stands for each one, and
;; follows typing by itself.  hashline-margin.el draws those in view.

;;; Code:

(require 'diff-mode)
(require 'hashline-request)

(defcustom hashline-show-marks t
  "Whether to mark agents' changes in the margin, and flash each new one."
  :type 'boolean
  :group 'hashline)

(defcustom hashline-after-edit-functions nil
  "Functions to call after each edit by an agent.
Each gets a list with a plist for every file: :file is its absolute name,
:target is \"buffer\" or \"disk\", and :ranges lists the changed lines as
\(FIRST LAST).  For a deletion LAST is one less than FIRST."
  :type 'hook
  :group 'hashline)

(defface hashline-changed '((t :inherit (success default)))
  "Face for the mark beside a line that an agent changed."
  :group 'hashline)

(defface hashline-deleted '((t :inherit (error default)))
  "Face for the mark where an agent deleted lines."
  :group 'hashline)

(defface hashline-clash '((t :inherit (warning default)))
  "Face for the mark where an agent's lines lost to yours."
  :group 'hashline)

(defface hashline-flash '((t :inherit highlight :extend t))
  "Face that lines have for a moment when an agent changes them."
  :group 'hashline)

(defface hashline-old-text '((t :inherit diff-removed :extend t))
  "Face for the text that a change replaced."
  :group 'hashline)

(defface hashline-new-text '((t :inherit diff-added :extend t))
  "Face for the lines that an agent wrote."
  :group 'hashline)

(defface hashline-comment '((t :inherit (warning italic)))
  "Face for a comment for the agent."
  :group 'hashline)

(defface hashline-reply '((t :inherit (font-lock-doc-face italic)))
  "Face for the agent's answer to a comment."
  :group 'hashline)

(defvar hashline--has-comments nil)

(defvar hashline-change-count 0
  "How many changes by agents wait to be kept or reverted, in all checkouts.")

(defvar hashline--checkout-counts nil
  "An alist of each checkout that has changes, and how many.")

(defun hashline-count ()
  "Return how many changes wait in the current buffer's checkout."
  (or (and hashline--checkout-counts (cdr (assoc (hashline--buffer-root) hashline--checkout-counts)))
      0))

(defconst hashline--flash-seconds 0.7)

(defconst hashline--most-marks-refetched 500
  "With more marks, a buffer's are fetched again on saving but not after typing.")

(defvar hashline--show-old-text nil)

(defvar hashline--last-edited nil
  "The files of the last edit by an agent.")

(defvar hashline--changes-hook nil
  "Run when the server's list of changes has changed.")

(defvar-local hashline--marks nil
  "An overlay for each change and each comment in this buffer.")
(put 'hashline--marks 'permanent-local t)

(defvar-local hashline--marks-timer nil)
(put 'hashline--marks-timer 'permanent-local t)

;;;; Overlays

(defun hashline--overlays-on (ranges)
  "Return a new overlay on each of RANGES, which are (FIRST LAST) and in order.
That of a deletion is on the line after it, or else on the last line."
  (save-excursion
    (save-restriction
      (widen)
      (goto-char (point-min))
      (let ((line 1))
        (mapcar (pcase-lambda (`(,first ,last))
                  (forward-line (- first line))
                  (setq line first)
                  (make-overlay (if (eobp) (pos-bol (if (bolp) 0 1)) (point))
                                (pos-bol (+ 2 (max 0 (- last first))))
                                nil t))
                ranges)))))

(defun hashline--deletion-p (change)
  "Whether CHANGE left no lines."
  (< (plist-get change :end) (plist-get change :start)))

(defun hashline--has-lines-p (change)
  "Whether CHANGE is to lines of its file, and not to its name or mode."
  (not (member (plist-get change :kind) '("rename" "mode"))))

(defun hashline--join-pieces (pieces face word-face)
  "Return PIECES as a line in FACE, with every second one in WORD-FACE."
  (concat (apply #'concat (seq-map-indexed (lambda (piece i) (propertize piece 'face (if (cl-oddp i) (list word-face face) face)))
                                           pieces))
          (propertize "\n" 'face face)))

(defun hashline--draw-old-text (overlay)
  "Make OVERLAY show the text that its change replaced, or not, as is wanted."
  (when-let* ((change (overlay-get overlay 'hashline-change))
              ((not (plist-get change :clash))))
    (overlay-put overlay (if (overlay-get overlay 'hashline-below) 'after-string 'before-string)
                 (and hashline--show-old-text
                      (mapconcat (lambda (pieces) (hashline--join-pieces pieces 'hashline-old-text 'diff-refine-removed))
                                 (plist-get (plist-get change :pieces) :old))))))

(defun hashline--draw-clash (overlay change)
  "Make OVERLAY show the agent's side of CHANGE after the user's."
  (let ((text (string-replace "\r\n" "\n" (plist-get change :agent_text))))
    (overlay-put overlay (if (and (hashline--deletion-p change) (not (overlay-get overlay 'hashline-below)))
                             'before-string
                           'after-string)
                 (concat (propertize "the agent's side (M-x hashline-clash):\n" 'face 'hashline-clash)
                         (propertize (if (equal text "") "(it deleted these lines)\n"
                                       (concat (string-join (take 10 (string-lines text)) "\n") "\n"))
                                     'face 'hashline-new-text)))))

(defun hashline--comment-overlay (comment)
  "Return an overlay that shows COMMENT after its last line."
  (let* ((line (max (plist-get comment :start) (plist-get comment :end)))
         (overlay (car (hashline--overlays-on `((,line ,line)))))
         (end (if (eq (char-before (overlay-end overlay)) ?\n) (1- (overlay-end overlay)) (overlay-end overlay)))
         (reply (plist-get comment :reply))
         (text (concat " » " (string-replace "\n" " " (plist-get comment :text))
                       (and (equal (plist-get comment :state) "sent") " (sent)"))))
    (move-overlay overlay (overlay-start overlay) end)
    (overlay-put overlay 'hashline-comment t)
    (overlay-put overlay 'after-string
                 (concat (propertize text 'face 'hashline-comment 'cursor t)
                         (and reply (propertize (concat "\n  « " (truncate-string-to-width (string-clean-whitespace reply) 430 nil nil t))
                                                'face 'hashline-reply))))
    overlay))

(defun hashline--set-marks (changes &optional comments)
  "Mark CHANGES and COMMENTS in the current buffer, and nothing else."
  (mapc #'delete-overlay hashline--marks)
  (let ((changes (seq-filter #'hashline--has-lines-p changes))
        (lines (save-restriction (widen) (and changes (count-lines (point-min) (point-max))))))
    (setq hashline--marks
          (hashline--overlays-on (mapcar (lambda (change) (list (plist-get change :start) (plist-get change :end)))
                                         changes)))
    (cl-mapc (lambda (overlay change)
               (overlay-put overlay 'hashline-change change)
               (overlay-put overlay 'hashline-below (> (plist-get change :start) lines))
               (cond ((plist-get change :clash) (hashline--draw-clash overlay change))
                     ((and hashline-show-marks (not (plist-get change :kind)) (not (hashline--deletion-p change)))
                      (overlay-put overlay 'priority -50)
                      (overlay-put overlay 'face 'hashline-new-text)))
               (hashline--draw-old-text overlay))
             hashline--marks changes))
  (setq hashline--marks (nconc hashline--marks (mapcar #'hashline--comment-overlay comments)))
  (hashline--set-hooks '((after-change-functions hashline--refetch-after-typing 0)
                         (after-save-hook hashline--fetch-marks 0))
                       hashline--marks)
  (force-mode-line-update t))

(defun hashline--has-marks-p ()
  "Whether the margin of the current buffer needs room for marks."
  (and hashline-show-marks (buffer-local-value 'hashline--marks (or (buffer-base-buffer) (current-buffer))) t))

(defun hashline--mark-between (start end)
  "Return the mark for the line from START to END, or nil."
  (when-let* ((overlay (with-current-buffer (or (buffer-base-buffer) (current-buffer))
                         (seq-find (lambda (overlay) (overlay-get overlay 'hashline-change)) (overlays-in start end)))))
    (cond ((plist-get (overlay-get overlay 'hashline-change) :clash) (propertize "≠" 'face 'hashline-clash))
          ((not (hashline--deletion-p (overlay-get overlay 'hashline-change)))
           (propertize "▎" 'face 'hashline-changed))
          ((overlay-get overlay 'hashline-below) (propertize "▁" 'face 'hashline-deleted))
          (t (propertize "▔" 'face 'hashline-deleted)))))

(defun hashline--flash (ranges)
  "Highlight RANGES, which are (FIRST LAST), for a moment."
  (let ((overlays (hashline--overlays-on (seq-filter (lambda (range) (apply #'<= range)) ranges))))
    (dolist (overlay overlays)
      (overlay-put overlay 'face 'hashline-flash))
    (run-at-time hashline--flash-seconds nil #'mapc #'delete-overlay overlays)))

;;;; Following the server's list

(defun hashline--fetch-marks (&optional buffer)
  "Ask the server for the changes in BUFFER, and mark them."
  (let ((buffer (or buffer (current-buffer))))
    (when-let* (((buffer-live-p buffer))
                ((hashline--live-p))
                (document (buffer-local-value 'hashline--document buffer))
                (uri (progn (hashline--sync) (hashline--document-uri document)))
                (tick (buffer-chars-modified-tick buffer)))
      ;; Not `hashline-request-async', which would move the start of an agent's relative paths.
      (jsonrpc-async-request
       hashline--server :hashline/changes (list :path uri :checkout uri :marks t) :timeout nil :error-fn #'ignore
       :success-fn (lambda (result)
                     (when (and (buffer-live-p buffer) (buffer-local-value 'hashline--document buffer))
                       (with-current-buffer buffer
                         (if (eql tick (buffer-chars-modified-tick))
                             (hashline--set-marks (append (plist-get result :changes) nil) (plist-get result :comments))
                           (hashline--fetch-marks-soon)))))))))

(defun hashline--fetch-marks-soon ()
  "Fetch the marks of this buffer once typing pauses."
  (when hashline--marks-timer
    (cancel-timer hashline--marks-timer))
  (setq hashline--marks-timer (run-at-time 0.3 nil #'hashline--fetch-marks (current-buffer))))

(defun hashline--refetch-after-typing (&rest _)
  "Have the marks checked, since undo or a formatter can misplace overlays."
  (when (length< hashline--marks hashline--most-marks-refetched)
    (hashline--fetch-marks-soon)))

(defun hashline--buffers-of (uris)
  "Return the shared buffers that show one of URIS, under whatever name."
  (let ((files (make-hash-table :test #'equal)))
    (seq-doseq (uri uris)
      (puthash (file-truename (hashline--file uri)) t files))
    (cl-loop for document in hashline--documents
             for buffer = (hashline--document-buffer document)
             when (and (hashline--document-uri document) (buffer-live-p buffer)
                       (gethash (expand-file-name (buffer-local-value 'buffer-file-truename buffer)) files))
             collect buffer)))

(defun hashline--set-change-count (count &optional checkouts)
  "Note that the server's list now holds COUNT changes, in CHECKOUTS."
  (setq hashline-change-count count
        hashline--checkout-counts
        (mapcar (lambda (each)
                  (cons (file-name-as-directory (hashline--file (plist-get each :uri))) (plist-get each :count)))
                checkouts))
  (force-mode-line-update t)
  (run-hooks 'hashline--changes-hook))

(cl-defmethod hashline--handle ((_ (eql 'hashline/didChangeChanges)) params)
  "Mark afresh the files that PARAMS names."
  (setq hashline--has-comments (plist-get params :comments))
  (mapc #'hashline--fetch-marks (hashline--buffers-of (plist-get params :uris)))
  (hashline--set-change-count (plist-get params :count) (plist-get params :checkouts)))

(defun hashline--describe-edit (file)
  "Say what an agent did to FILE, an item of hashline/didEdit."
  (concat (pcase (plist-get file :kind)
            ("create" "created")
            ("delete" "deleted")
            ("rename" (format "renamed %s to" (plist-get file :from)))
            (_ "edited"))
          " " (plist-get file :path)))

(cl-defmethod hashline--handle ((_ (eql 'hashline/didEdit)) params)
  "Draw the eye to the edit that PARAMS describes."
  (let (files unseen)
    (seq-doseq (file (plist-get params :files))
      (let ((ranges (mapcar (lambda (range) (append range nil)) (plist-get file :ranges)))
            (shown (seq-filter (lambda (buffer) (get-buffer-window buffer 'visible))
                               (hashline--buffers-of (list (plist-get file :uri))))))
        (push (list :file (hashline--file (plist-get file :uri)) :target (plist-get file :target) :ranges ranges) files)
        (cond ((or (plist-get file :kind) (not shown)) (push (hashline--describe-edit file) unseen))
              ((and hashline-show-marks (equal (plist-get file :target) "buffer"))
               (with-current-buffer (car shown) (hashline--flash ranges))))))
    (setq hashline--last-edited (mapcar (lambda (file) (plist-get file :file)) files))
    (when unseen
      (let ((message-truncate-lines t))
        (hashline--inform "an agent %s%s" (car (last unseen))
                          (if (cdr unseen) (format " (and %d more)" (length (cdr unseen))) ""))))
    (with-demoted-errors "hashline-after-edit-functions: %S"
      (run-hook-with-args 'hashline-after-edit-functions (nreverse files)))))

(defun hashline--mark-opened-buffer ()
  "Mark the changes that were made before the server had this buffer."
  (when (or (> hashline-change-count 0) hashline--has-comments)
    (run-at-time 0 nil #'hashline--fetch-marks (current-buffer))))

(add-hook 'hashline--open-hook #'hashline--mark-opened-buffer)

(defun hashline--drop-all-marks ()
  "Forget the changes of a server that has gone."
  (when (or (> hashline-change-count 0) hashline--has-comments)
    (dolist (buffer (buffer-list))
      (when (buffer-local-value 'hashline--marks buffer)
        (with-current-buffer buffer (hashline--set-marks nil))))
    (hashline--set-change-count 0)))

(add-hook 'hashline--server-change-hook #'hashline--drop-all-marks)

(defun hashline--disown-marks ()
  "Remove the overlays that a clone has copied, which nothing would update."
  (when hashline--marks
    (setq hashline--marks nil)
    (save-restriction
      (widen)
      (dolist (overlay (overlays-in (point-min) (point-max)))
        (when (or (overlay-get overlay 'hashline-change) (overlay-get overlay 'hashline-comment))
          (delete-overlay overlay))))))

(add-hook 'clone-indirect-buffer-hook #'hashline--disown-marks)

;;;###autoload
(defun hashline-toggle-old-text ()
  "Show or hide, above each change by an agent, the text that it replaced."
  (interactive)
  (setq hashline--show-old-text (not hashline--show-old-text))
  (dolist (buffer (buffer-list))
    (mapc #'hashline--draw-old-text (buffer-local-value 'hashline--marks buffer)))
  (message "hashline: old text is %s" (if hashline--show-old-text "shown" "hidden")))

(provide 'hashline-marks)
;;; hashline-marks.el ends here
