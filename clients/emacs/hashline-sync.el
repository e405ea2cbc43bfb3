;;; hashline-sync.el --- Keep the server's view of the buffers true  -*- lexical-binding: t -*-

;;; Commentary:

;; Hooks do not send anything about a buffer.  `hashline--sync' compares each
;; shared buffer with what the server was last told, and sends the difference,
;; so killing, renaming, reverting and restarting all take the same path.

;;; Code:

(require 'hashline-connection)
(require 'hashline-folders)
(require 'hashline-mirror)

(cl-defstruct (hashline--document (:constructor hashline--make-document))
  buffer
  (identity nil :documentation "What `hashline--identity' gave when it was opened.")
  (uri nil :documentation "Nil unless the server has it open.")
  mirror
  (version 0)
  (modified 'unknown :documentation "The flag that the server holds."))

(defvar hashline--documents nil
  "A document for each shared buffer.")

(defvar-local hashline--document nil
  "This buffer's document.  A cloned indirect buffer has that of its base.")
(put 'hashline--document 'permanent-local t)

(defvar hashline--last-version 0
  "Versions never repeat, so an edit cannot land in a buffer opened since.")

(defvar hashline--sync-timer nil)

(defvar hashline--open-hook nil
  "Run in a buffer that the server has just been told about.")

(defun hashline--text-file-p ()
  "Whether the buffer shows the plain text of a local file.
That leaves out images, archives, and compressed or encrypted files."
  (and buffer-file-name
       (not (eq (get major-mode 'mode-class) 'special))
       (not (find-file-name-handler buffer-file-name 'insert-file-contents))))

(defun hashline--identity ()
  "Return what, if it changes, means opening the buffer on the server again."
  (list hashline--server buffer-file-name (get major-mode 'mode-class) enable-multibyte-characters))

(defun hashline--document-at (uri)
  "Return the open document with URI, fully reported to the server, or nil."
  (hashline--sync t)
  (cl-find uri hashline--documents :key #'hashline--document-uri :test #'equal))

;;;; Telling the server

(defun hashline--close (document)
  "Tell the server that DOCUMENT is closed, if it was open."
  (when-let* ((uri (hashline--document-uri document)))
    (hashline--free-mirror (hashline--document-mirror document))
    (setf (hashline--document-uri document) nil
          (hashline--document-mirror document) nil)
    (hashline--notify :textDocument/didClose `(:textDocument (:uri ,uri)))))

(defun hashline--open (document)
  "Tell the server about DOCUMENT, whose buffer is current."
  (hashline--add-folder (hashline--root (file-name-directory (file-truename buffer-file-name))))
  (let* ((uri (hashline--uri buffer-file-name))
         (mirror (hashline--make-mirror))
         (text (or (plist-get (hashline--mirror-update mirror) :text) ""))
         (version (cl-incf hashline--last-version)))
    (setf (hashline--document-uri document) uri
          (hashline--document-mirror document) mirror
          (hashline--document-version document) version
          (hashline--document-modified document) 'unknown)
    (hashline--notify :textDocument/didOpen
                      `(:textDocument (:uri ,uri :languageId "plaintext" :version ,version :text ,text)))
    (run-hooks 'hashline--open-hook)))

(defun hashline--report-text (document thorough)
  "Send any change to DOCUMENT.  For THOROUGH see `hashline--mirror-update'."
  (when-let* ((mirror (hashline--document-mirror document))
              (change (hashline--mirror-update mirror thorough)))
    (setf (hashline--document-version document) (cl-incf hashline--last-version))
    ;; The server forgets "unmodified" at each change.
    (unless (hashline--document-modified document)
      (setf (hashline--document-modified document) 'unknown))
    (hashline--notify :textDocument/didChange
                      `( :textDocument (:uri ,(hashline--document-uri document) :version ,hashline--last-version)
                         :contentChanges [,change]))))

(defun hashline--report-modified (document)
  "Send the modified flag of DOCUMENT, if the server holds another."
  (let ((uri (hashline--document-uri document))
        (modified (and (buffer-modified-p) t)))
    (when (and uri (not (eq modified (hashline--document-modified document))))
      (setf (hashline--document-modified document) modified)
      (hashline--notify :hashline/didChangeModified (list :uri uri :modified (hashline--json-boolean modified))))))

(defun hashline--sync-document (document thorough)
  "Send all that is new about DOCUMENT, passing on THOROUGH."
  (if (not (buffer-live-p (hashline--document-buffer document)))
      (hashline--forget document)
    (with-current-buffer (hashline--document-buffer document)
      (unless (equal (hashline--identity) (hashline--document-identity document))
        (setf (hashline--document-identity document) (hashline--identity))
        (hashline--close document)
        (when (hashline--text-file-p)
          (hashline--open document)))
      (hashline--report-text document thorough)
      (hashline--report-modified document))))

(defun hashline--sync (&optional thorough)
  "Bring the server up to date, starting it if a buffer needs it.
THOROUGH compares whole texts, as is due before an agent relies on them."
  (when hashline--documents
    (hashline--connect-unasked))
  (when (hashline--live-p)
    (let ((inhibit-quit t))
      (with-demoted-errors "hashline: %S"
        (hashline--send-settings))
      (dolist (document hashline--documents)
        (with-demoted-errors "hashline: %S"
          (hashline--sync-document document thorough))))))

(add-hook 'hashline--server-change-hook #'hashline--sync)

(defun hashline--sync-soon ()
  "Run `hashline--sync' once the code that is running has finished."
  (unless hashline--sync-timer
    (setq hashline--sync-timer
          (run-at-time 0 nil (lambda ()
                               (setq hashline--sync-timer nil)
                               (hashline--sync))))))

(cl-defmethod hashline--handle ((_ (eql 'workspace/workspaceFolders)) _params)
  "Answer the question that the server asks before an agent uses a buffer."
  (hashline--sync t)
  (hashline--folders-json (hashline--folders hashline--server)))

;;;; Following a buffer

(defun hashline--current-mirror ()
  "Return the mirror of the current buffer, if the server has it open."
  (and hashline--document (hashline--document-mirror hashline--document)))

(defun hashline--before-change (_start _end)
  "Check that no change has slipped by."
  (when-let* ((mirror (hashline--current-mirror)))
    (hashline--mirror-before-change mirror)))

(defun hashline--after-change (start end _old-length)
  "Note that the text from START to END is new."
  (when-let* ((mirror (hashline--current-mirror)))
    (hashline--mirror-after-change mirror start end))
  ;; A command is followed by `post-command-hook', but a timer or process is not.
  (unless this-command
    (hashline--sync-soon)))

(defun hashline--after-save ()
  "Tell the server that the buffer was saved."
  (when-let* ((document hashline--document))
    (hashline--sync t)
    (when-let* ((uri (hashline--document-uri document)))
      (setf (hashline--document-modified document) 'unknown)
      (hashline--notify :textDocument/didSave `(:textDocument (:uri ,uri)))
      (hashline--report-modified document))))

(defconst hashline--buffer-hooks
  ;; The depths put these nearest to the change or save itself.
  '((before-change-functions hashline--before-change 95)
    (after-change-functions hashline--after-change -95)
    (after-save-hook hashline--after-save -95)
    (after-revert-hook hashline--sync-soon 0)
    (kill-buffer-hook hashline--sync-soon 0)))

(defun hashline--set-hooks (hooks on)
  "Add HOOKS to the buffer if ON, else remove them.
Each is (HOOK FUNCTION DEPTH), and outlasts a change of major mode."
  (pcase-dolist (`(,hook ,function ,depth) hooks)
    (put function 'permanent-local-hook t)
    (if on (add-hook hook function depth t) (remove-hook hook function t))))

(defun hashline--forget (document)
  "Stop sharing DOCUMENT."
  (setq hashline--documents (remq document hashline--documents))
  (unless hashline--documents
    (remove-hook 'post-command-hook #'hashline--sync))
  (hashline--close document))

(defun hashline--share (on)
  "Share the current buffer with the server if ON, else stop."
  (hashline--set-hooks hashline--buffer-hooks on)
  (cond
   ;; An indirect buffer's text is shared by its base.
   ((buffer-base-buffer))
   ((and on (not hashline--document))
    (setq hashline--document (hashline--make-document :buffer (current-buffer))
          hashline--documents (append hashline--documents (list hashline--document)))
    (add-hook 'post-command-hook #'hashline--sync)
    (hashline--sync-soon))
   ((and (not on) hashline--document)
    (hashline--forget hashline--document)
    (setq hashline--document nil))))

(provide 'hashline-sync)
;;; hashline-sync.el ends here
