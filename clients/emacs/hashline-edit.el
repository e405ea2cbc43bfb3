;;; hashline-edit.el --- Edit, save and reload buffers for the server  -*- lexical-binding: t -*-

;;; Commentary:

;; These run between the user's keystrokes, so they never prompt: a prompt
;; would take the next key as its answer.

;;; Code:

(require 'hashline-sync)
(require 'subr-x)

(defvar-local hashline--edit-tick nil
  "What `buffer-chars-modified-tick' gave after an agent's last edit.")

(defmacro hashline--unattended (document &rest body)
  "Run BODY in the buffer of DOCUMENT, with any prompt an error.
Then report to the server what became of the buffer."
  (declare (indent 1) (debug t))
  `(unwind-protect
       (with-current-buffer (hashline--document-buffer ,document)
         ;; The code that we interrupt may have bound the last two.
         (let ((inhibit-interaction t) (inhibit-modification-hooks nil) (inhibit-read-only nil))
           ,@body))
     (hashline--sync t)))

;;;; Keeping cursors on their text

(defun hashline--nearest-index (line lines index)
  "Return the index of LINE in LINES that is nearest to INDEX, or nil."
  (cl-loop with best = nil
           for each in lines for at from 0
           when (and (equal each line) (or (not best) (< (abs (- at index)) (abs (- best index)))))
           do (setq best at)
           finally return best))

(defun hashline--follow (offset old new)
  "Return where a cursor at OFFSET in the lines OLD belongs in the lines NEW."
  (let* ((above (split-string (substring old 0 offset) "\n"))
         (row (1- (length above)))
         (column (length (car (last above))))
         (rest (substring old offset))
         (lines (split-string (string-remove-suffix "\n" new) "\n"))
         (is-below (and (zerop column) (equal rest "")))
         (same-line (and (not is-below) (hashline--nearest-index (nth row (split-string old "\n")) lines row))))
    (if (and (not same-line) (string-suffix-p rest new))
        (- (length new) (length rest))
      (let ((row (or same-line (min row (1- (length lines))))))
        (+ (apply #'+ row (mapcar #'length (take row lines)))
           (min column (length (nth row lines))))))))

(defun hashline--keeping-cursors (change)
  "Call CHANGE in the widened buffer, with markers that it must keep on their text.
They stand for point, the mark, the windows' points and the narrowing."
  (let* ((windows (get-buffer-window-list nil nil t))
         (narrowed (buffer-narrowed-p))
         (cursors (mapcar #'copy-marker `(,(point) ,(point-min) ,(point-max) ,@(mapcar #'window-point windows)))))
    (unwind-protect
        (pcase-let ((`(,point ,first ,last . ,window-points) cursors))
          (save-excursion
            (save-restriction
              (widen)
              (funcall change (if (mark t) (cons (mark-marker) cursors) cursors))))
          (when narrowed
            (narrow-to-region first last))
          (cl-mapc #'set-window-point windows window-points)
          (goto-char point))
      (dolist (cursor cursors)
        (set-marker cursor nil)))))

;;;; Editing

(defun hashline--spans (edits)
  "Return LSP's EDITS, which are in order, as (START END TEXT), last first."
  (save-excursion
    (goto-char (point-min))
    (let ((line 0) spans)
      (cl-flet ((locate (position)
                  (forward-line (- (plist-get position :line) line))
                  (setq line (plist-get position :line))
                  (let ((units (plist-get position :character)) (at (point)) (end (pos-eol)))
                    (while (and (> units 0) (< at end))
                      (cl-decf units (if (<= #x10000 (char-after at) #x10ffff) 2 1))
                      (cl-incf at))
                    at)))
        (seq-doseq (edit edits)
          (let ((range (plist-get edit :range)))
            (push (list (locate (plist-get range :start)) (locate (plist-get range :end)) (plist-get edit :newText))
                  spans))))
      spans)))

(defun hashline--common-prefix (a b)
  "Count the characters at the start that A and B share."
  (let ((order (compare-strings a nil nil b nil nil)))
    (if (eq order t) (length a) (1- (abs order)))))

(defun hashline--check-writable (text)
  "Signal an error unless TEXT would mean in this buffer what the agent meant."
  (when (and (not enable-multibyte-characters) (string-match-p "[[:nonascii:]]" text))
    (error "The buffer holds raw bytes, so only ASCII can be written to it"))
  (when (and (hashline--mirror-lossy (hashline--current-mirror)) (string-search "\ufffd" text))
    (error "The edit would turn bytes that are not valid text into U+FFFD")))

(defconst hashline--longest-compared-text 20000
  "More characters than this are replaced whole, since comparing is slow.")

(defun hashline--swap (from to text)
  "Put TEXT in place of the text from FROM to TO, keeping markers on their lines."
  (if (and (< 0 (length text) hashline--longest-compared-text)
           (< (- to from) hashline--longest-compared-text)
           (progn (goto-char from) (search-forward "\n" to t)))
      (replace-region-contents from to (lambda () text) 0.1)
    ;; Inserting first keeps other markers at the two ends apart.
    (goto-char to)
    (if (< from to) (insert-before-markers text) (insert text))
    (delete-region from to)))

(defun hashline--replace (cursors start end new)
  "Replace the text from START to END with NEW, and move CURSORS to match.
What the two share at either end is left alone, with its markers,
properties and raw bytes."
  (let* ((old (hashline--text start end))
         (head (hashline--common-prefix old new))
         (tail (hashline--common-prefix (reverse (substring old head)) (reverse (substring new head))))
         (text (substring new head (- (length new) tail)))
         (from (+ start head))
         (to (- end tail))
         (inside (seq-filter (lambda (cursor) (<= start cursor end)) cursors))
         (places (mapcar (lambda (cursor) (+ start (hashline--follow (- cursor start) old new))) inside)))
    (hashline--check-writable text)
    (hashline--swap from to text)
    (cl-mapc #'set-marker inside places)))

(defun hashline--apply (edits)
  "Apply all of EDITS or none, as one undo step."
  (undo-boundary)
  (unwind-protect
      (hashline--keeping-cursors
       (lambda (cursors)
         (atomic-change-group
           ;; `replace-region-contents' adds a boundary of its own.
           (with-undo-amalgamate
             ;; Undo then leaves point on its text too.
             (when (listp buffer-undo-list)
               (push (point) buffer-undo-list))
             (dolist (span (hashline--spans edits))
               (apply #'hashline--replace cursors span))))))
    (undo-boundary)))

(defun hashline--edit-document (document version edits)
  "Apply EDITS if DOCUMENT is still at VERSION, or signal why not."
  ;; Emacs would ask about a changed or locked file, and discard typed keys to do so.
  (unless (verify-visited-file-modtime (hashline--document-buffer document))
    (hashline--reload document))
  (hashline--unattended document
    (cond ((not (and (eql version (hashline--document-version document))
                     (eql (buffer-chars-modified-tick) (hashline--mirror-checked-tick (hashline--current-mirror)))))
           (error "The buffer changed first"))
          (buffer-read-only (error "The buffer is read-only"))
          ((and (not (buffer-modified-p)) (stringp (file-locked-p buffer-file-name)))
           (error "Another Emacs has unsaved changes to the file")))
    ;; With the default threshold, a large edit spends most of its time collecting.
    (let ((gc-cons-threshold (max gc-cons-threshold (* 64 1024 1024))))
      (hashline--apply edits))
    (setq hashline--edit-tick (buffer-chars-modified-tick))))

(cl-defmethod hashline--handle ((_ (eql 'workspace/applyEdit)) params)
  "Apply the edit to one file that PARAMS holds."
  (let* ((change (elt (plist-get (plist-get params :edit) :documentChanges) 0))
         (target (plist-get change :textDocument)))
    (condition-case problem
        (let ((document (or (hashline--document-at (plist-get target :uri)) (error "The buffer was closed"))))
          (hashline--edit-document document (plist-get target :version) (plist-get change :edits))
          '(:applied t))
      ((error quit) (list :applied :json-false :failureReason (error-message-string problem))))))

;;;; Saving and reloading

(defun hashline--check-encodable ()
  "Signal an error if saving would silently give the file another encoding."
  (let ((coding (coding-system-base buffer-file-coding-system)))
    (when (and (not (memq (coding-system-type coding) '(undecided raw-text utf-8)))
               (save-restriction
                 (widen)
                 (unencodable-char-position (point-min) (point-max) coding)))
      (error "The new text does not fit %s" coding))))

(defvar apheleia-mode)

(defun hashline--save-verbatim ()
  "Save the buffer without running a formatter."
  (let ((before-save-hook nil)
        (apheleia-mode nil))
    (save-buffer)))

(defun hashline--save-as-part-of-edit (verbatim)
  "Save the buffer, as it is if VERBATIM.
What a formatter changes joins the edit's undo step."
  (when (eql hashline--edit-tick (buffer-chars-modified-tick))
    (while (and (consp buffer-undo-list) (null (car buffer-undo-list)))
      (pop buffer-undo-list)))
  (unwind-protect
      (with-undo-amalgamate (if verbatim (hashline--save-verbatim) (save-buffer)))
    (undo-boundary)))

(defun hashline--save (document verbatim)
  "Save DOCUMENT unless the disk has changed, and return whether it is saved.
No formatter runs if VERBATIM."
  (hashline--unattended document
    (when (verify-visited-file-modtime)
      (condition-case problem
          (progn
            (hashline--check-encodable)
            ;; Even a silent save clears the echo area, which this puts back.
            (with-temp-message (current-message)
              (let ((inhibit-message t))
                (hashline--save-as-part-of-edit verbatim)))
            (not (buffer-modified-p)))
        (inhibited-interaction
         (hashline--warn "%s is not saved, because saving it needs an answer from you" (buffer-name))
         nil)
        (error
         (hashline--warn "%s is not saved: %s" (buffer-name) (error-message-string problem))
         nil)))))

(cl-defmethod hashline--handle ((_ (eql 'hashline/save)) params)
  "Save the buffer that PARAMS names, unless it has moved on."
  (let ((document (hashline--document-at (plist-get params :uri))))
    (list :saved (hashline--json-boolean (and document
                                              (eql (plist-get params :version) (hashline--document-version document))
                                              (hashline--save document (eq (plist-get params :verbatim) t)))))))

(defun hashline--reload (document)
  "Read the file of DOCUMENT again, unless that would lose something."
  (hashline--unattended document
    (when (and (not (buffer-modified-p)) (file-exists-p buffer-file-name))
      (undo-boundary)
      (save-restriction
        (revert-buffer :ignore-auto :noconfirm :preserve-modes))
      (undo-boundary))))

(cl-defmethod hashline--handle ((_ (eql 'hashline/reload)) params)
  "Reload the buffer that PARAMS names."
  (when-let* ((document (hashline--document-at (plist-get params :uri))))
    (with-demoted-errors "hashline: cannot reload: %S"
      (hashline--reload document))))

(cl-defmethod hashline--handle ((_ (eql 'hashline/acceptDisk)) params)
  "Note that the buffer which PARAMS names has all that changed on disk.
The server may first put an agent's edit there.  No key is handled
meanwhile, so no save can cross that."
  (when-let* ((uri (plist-get params :uri))
              ((hashline--document-at uri))
              (reply (ignore-errors (jsonrpc-request hashline--server :hashline/settleDisk (list :uri uri) :timeout 1)))
              ((eq (plist-get reply :isKnown) t))
              (document (hashline--document-at uri)))
    (hashline--unattended document
      (set-visited-file-modtime)
      (when (eql (plist-get params :savedVersion) (hashline--document-version document))
        (set-buffer-modified-p nil))))
  nil)

(provide 'hashline-edit)
;;; hashline-edit.el ends here
