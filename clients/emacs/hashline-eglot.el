;;; hashline-eglot.el --- Lend agents the language servers that eglot runs  -*- lexical-binding: t -*-

;;; Commentary:

;; This only passes messages between our server and eglot's.  Our server does
;; all the judging.  The file is loaded once eglot is.

;;; Code:

(require 'eglot)
(require 'hashline-servers)

(defconst hashline--eglot-methods
  '(("textDocument/definition" :definitionProvider)
    ("textDocument/references" :referencesProvider)
    ("textDocument/hover" :hoverProvider)
    ("textDocument/rename" :renameProvider)
    ("workspace/willRenameFiles" :workspace :fileOperations :willRename))
  "Each method, with the path to the capability that offers it.")

(defconst hashline--longest-loan 90
  "Our server takes a loan back in fewer seconds than this, unless it has died.")

(cl-defstruct (hashline--peer (:constructor hashline--make-peer))
  "One of eglot's servers."
  id server
  (first-buffer nil :documentation "The buffer that it was started for, until it is ready.")
  (progress nil :documentation "The tokens of the work that it is reporting.")
  (loans nil :documentation "(FILE URI VERSION) for each file that it has open without a buffer."))

(defvar hashline--peers nil)
(defvar hashline--last-peer-id 0)

(defun hashline--peer (server)
  "Return what we keep about SERVER."
  (or (cl-find server hashline--peers :key #'hashline--peer-server)
      (car (push (hashline--make-peer :id (number-to-string (cl-incf hashline--last-peer-id)) :server server)
                 hashline--peers))))

(defun hashline--running-peers ()
  "Return a peer for each server that eglot is running or starting."
  (maphash (lambda (_ servers) (mapc #'hashline--peer servers)) eglot--servers-by-project)
  (setq hashline--peers
        (seq-filter (lambda (peer) (jsonrpc-running-p (hashline--peer-server peer))) hashline--peers)))

(defun hashline--peer-in (params)
  "Return the running peer that PARAMS names, or nil."
  (cl-find (plist-get params :server) (hashline--running-peers) :key #'hashline--peer-id :test #'equal))

;;;; Describing the servers

(defun hashline--eglot-document (server buffer)
  "Describe BUFFER as SERVER has it, after sending what eglot holds back."
  (with-current-buffer buffer
    (when (eglot-managed-p)
      (eglot--signal-textDocument/didChange))
    (let ((known (eglot--VersionedTextDocumentIdentifier)))
      (list :uri (plist-get known :uri)
            :version (plist-get known :version)
            :languageId (if (fboundp 'eglot--languageId)
                            (eglot--languageId server)
                          ;; Emacs 29 has one language for a server.
                          (funcall (intern "eglot--language-id") server))))))

(defun hashline--describe-peer (peer)
  "Describe PEER for `hashline/servers'."
  (let* ((server (hashline--peer-server peer))
         (capabilities (eglot--capabilities server))
         (capability (lambda (&rest path)
                       (seq-reduce (lambda (found key) (and (consp found) (plist-get found key))) path capabilities)))
         (buffers (if capabilities (eglot--managed-buffers server) (list (hashline--peer-first-buffer peer)))))
    (list :id (hashline--peer-id peer)
          :name (or (plist-get (eglot--server-info server) :name)
                    (file-name-nondirectory (or (car (process-command (jsonrpc--process server))) "the server")))
          :roots (vconcat (seq-map (lambda (folder) (plist-get folder :uri)) (eglot-workspace-folders server)))
          :starting (hashline--json-boolean (not capabilities))
          :busy (hashline--json-boolean (hashline--peer-progress peer))
          :encoding (or (funcall capability :positionEncoding) "utf-16")
          :offers (vconcat (cl-loop for (method . path) in hashline--eglot-methods
                                    unless (memq (apply capability path) '(nil :json-false)) collect method))
          :commands (or (funcall capability :executeCommandProvider :commands) [])
          :documents (vconcat (cl-loop for buffer in buffers
                                       when (and (buffer-live-p buffer) (buffer-file-name buffer))
                                       collect (hashline--eglot-document server buffer))))))

(defun hashline--local-server-p (server)
  "Whether SERVER works on local files."
  (not (file-remote-p (project-root (eglot--project server)))))

(defun hashline--eglot-servers ()
  "Describe each of eglot's servers that works on local files."
  (cl-loop for peer in (hashline--running-peers)
           when (hashline--local-server-p (hashline--peer-server peer))
           collect (hashline--describe-peer peer)))

(defun hashline--servers-changed (&rest _)
  "Have our server ask for the list again, once eglot has finished."
  (run-at-time 0 nil #'hashline--notify :hashline/didChangeServers (make-hash-table)))

(defun hashline--pass-on (server method params)
  "Tell our server that SERVER has sent METHOD with PARAMS."
  (when (hashline--local-server-p server)
    (hashline--notify :hashline/didNotify
                      (list :server (hashline--peer-id (hashline--peer server)) :method method :params params))))

(defun hashline--server-started (server)
  "Note that eglot has started SERVER for the current buffer."
  (setf (hashline--peer-first-buffer (hashline--peer server)) (current-buffer))
  (hashline--servers-changed))

;;;; Passing messages

(cl-defmethod eglot-handle-notification :after (server (_ (eql textDocument/publishDiagnostics)) &rest params)
  "Pass on PARAMS from SERVER whole, since eglot drops their version."
  (hashline--pass-on server "textDocument/publishDiagnostics" params))

(cl-defmethod eglot-handle-notification :after (server (_ (eql eslint/status)) &rest params)
  "Pass on PARAMS from SERVER."
  (hashline--pass-on server "eslint/status" params))

(cl-defmethod eglot-handle-notification :after (server (_ (eql $/progress)) &key token value &allow-other-keys)
  "Note whether the work that SERVER calls TOKEN goes on, by its VALUE."
  (let ((peer (hashline--peer server)))
    (pcase (and (listp value) (plist-get value :kind))
      ("begin" (push token (hashline--peer-progress peer)))
      ("end" (cl-callf2 delete token (hashline--peer-progress peer))))
    (when (member (and (listp value) (plist-get value :kind)) '("begin" "end"))
      (hashline--pass-on server "$/progress" (list :token token :value value)))))

(cl-defmethod hashline--handle ((_ (eql 'hashline/serverRequest)) params)
  "Send the request in PARAMS, and reply once it is answered."
  (if-let* ((peer (hashline--peer-in params))
            (promise (hashline--make-promise)))
      ;; Sending can run timers, so the answer could come before the promise is known.
      (cl-flet ((reply (&rest answer) (run-at-time 0 nil #'hashline--fulfil-when-known promise answer)))
        (jsonrpc-async-request
         (hashline--peer-server peer) (intern (concat ":" (plist-get params :method))) (plist-get params :params)
         :timeout nil
         :success-fn (lambda (result) (reply :result result))
         :error-fn (lambda (problem)
                     (reply :error (list :code (plist-get problem :code) :message (plist-get problem :message)))))
        promise)
    '(:error (:message "the server has stopped"))))

(defun hashline--fulfil-when-known (promise answer)
  "Send ANSWER for PROMISE, as soon as its handler has returned it."
  (if (hashline--promise-connection promise)
      (hashline--fulfil promise answer)
    (run-at-time 0.01 nil #'hashline--fulfil-when-known promise answer)))

(cl-defmethod hashline--handle ((_ (eql 'hashline/serverNotify)) params)
  "Send the notification in PARAMS."
  (when-let* ((peer (hashline--peer-in params)))
    (jsonrpc-notify (hashline--peer-server peer)
                    (intern (concat ":" (plist-get params :method))) (plist-get params :params)))
  nil)

;;;; Lending closed files

(defun hashline--take-back (peer file &optional version)
  "Close FILE in PEER if it is on loan there, and at VERSION if that is given."
  (when-let* ((loan (assoc file (hashline--peer-loans peer)))
              ((memql version (list nil (nth 2 loan)))))
    (cl-callf2 delq loan (hashline--peer-loans peer))
    (when (jsonrpc-running-p (hashline--peer-server peer))
      (jsonrpc-notify (hashline--peer-server peer) :textDocument/didClose `(:textDocument (:uri ,(nth 1 loan)))))))

(defun hashline--lend (peer document)
  "Open DOCUMENT in PEER, unless the user has just opened its file."
  (let ((file (hashline--file (plist-get document :uri)))
        (version (plist-get document :version))
        (server (hashline--peer-server peer)))
    (unless (memq (find-buffer-visiting file) (eglot--managed-buffers server))
      (hashline--take-back peer file)
      (push (list file (plist-get document :uri) version) (hashline--peer-loans peer))
      (run-at-time hashline--longest-loan nil #'hashline--take-back peer file version)
      (jsonrpc-notify server :textDocument/didOpen (list :textDocument document)))))

(cl-defmethod hashline--handle ((_ (eql 'hashline/serverLend)) params)
  "Open and close the files in PARAMS in a server, with no buffer."
  (when-let* ((peer (hashline--peer-in params)))
    (seq-doseq (uri (plist-get params :close))
      (hashline--take-back peer (hashline--file uri)))
    (seq-doseq (document (plist-get params :open))
      (hashline--lend peer document)))
  nil)

(defun hashline--give-way-to-buffer (&rest _)
  "End any loan of the buffer's file.  A server must never have it open twice."
  (dolist (peer hashline--peers)
    (when (and (hashline--peer-loans peer) buffer-file-name)
      (hashline--take-back peer (file-truename buffer-file-name)))))

;;;; Renaming

(defun hashline--rename-under-eglot (rename)
  "Call RENAME, which gives the buffer another file, and tell its server."
  (if (not (eglot-managed-p))
      (funcall rename)
    (eglot--signal-textDocument/didClose)
    (let ((eglot-autoshutdown nil))
      (eglot--managed-mode-off))
    (unwind-protect (funcall rename)
      (eglot--maybe-activate-editing-mode))))

(setq hashline--servers-function #'hashline--eglot-servers
      hashline--rename-function #'hashline--rename-under-eglot)
(add-hook 'eglot-server-initialized-hook #'hashline--server-started)
(add-hook 'eglot-managed-mode-hook #'hashline--servers-changed)
(advice-add 'eglot--signal-textDocument/didOpen :before #'hashline--give-way-to-buffer)
(hashline--servers-changed)

(provide 'hashline-eglot)
;;; hashline-eglot.el ends here
