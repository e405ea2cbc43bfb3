;;; hashline-connection.el --- Start, stop and talk to the server  -*- lexical-binding: t -*-

;;; Commentary:

;; One server serves all of Emacs.  Other files answer its messages by adding
;; methods to `hashline--handle'.

;;; Code:

(require 'cl-lib)
(require 'jsonrpc)
(require 'subr-x)

(defgroup hashline nil
  "Let AI agents edit live buffers by line anchors."
  :group 'tools
  :prefix "hashline-")

(defconst hashline--checkout
  ;; Some package managers link the source from elsewhere, and compile it there.
  (let ((source (file-name-with-extension (or load-file-name buffer-file-name) "el")))
    (expand-file-name "../../" (file-name-directory (file-truename source))))
  "The copy of hashline-lsp that this package is part of.")

(defcustom hashline-command
  (let ((server (expand-file-name "dist/hashline-lsp.cjs" hashline--checkout)))
    (if (file-exists-p server) (list "node" server "--stdio") '("hashline-lsp" "--stdio")))
  "The program that runs the server, and its arguments.
By default that is the server in the package's own checkout if it has
been built, or else the one on the variable `exec-path'."
  :type '(repeat string)
  :risky t)

(defcustom hashline-settings nil
  "The server's settings, as a plist in which nil is false.
For example: (:confirm t :save \"never\" :denyPaths (\"**/.env\")).
A new value takes effect at once.  To go back to a default, remove
the key and run `hashline-restart'."
  :type '(plist :key-type symbol :value-type sexp)
  :risky t)

(defconst hashline--capabilities
  '( :general (:positionEncodings ["utf-16"])
     :workspace (:applyEdit t :workspaceEdit (:documentChanges t) :workspaceFolders t)
     :experimental (:hashline (:save t :confirm t :reload t :acceptDisk t :showDiff t :review t :servers t))))

(defconst hashline--most-crashes 3
  "After this many crashes in a minute the server is left alone.")

(defclass hashline--connection (jsonrpc-process-connection)
  ((ready :initform nil :accessor hashline--ready-p)
   (waiting :initform nil :accessor hashline--waiting
            :documentation "Functions to call once the server is ready, or gone.")
   (settings :initform nil :accessor hashline--sent-settings)
   (folders :initform nil :accessor hashline--folders)
   (last-id :initform nil :accessor hashline--last-id))
  "A connection to hashline-lsp.")

(defvar hashline--server nil
  "The current connection, which may still be starting.")

(defvar hashline--crashes nil
  "The times of recent crashes.")

(defvar hashline--gave-up nil
  "Non-nil if only the user's own request may start the server again.")

(defvar hashline--server-change-hook nil
  "Run when the server has become ready, or has gone.")

;;;; Messages from the server

(cl-defgeneric hashline--handle (method _params)
  "Handle the server's message METHOD, and return the reply."
  (ignore method))

(defvar hashline--last-warning nil)

(defun hashline--warn (format &rest arguments)
  "Show a warning made of FORMAT and ARGUMENTS."
  (setq hashline--last-warning (concat "hashline: " (apply #'format format arguments)))
  (message "%s" (propertize hashline--last-warning 'face 'warning)))

(defun hashline--inform (format &rest arguments)
  "Show a message made of FORMAT and ARGUMENTS, or only log it if a warning shows."
  (let ((text (concat "hashline: " (apply #'format format arguments))))
    (if (and hashline--last-warning (equal (current-message) hashline--last-warning))
        (with-temp-message (current-message)
          (let ((inhibit-message t))
            (message "%s" text)))
      (message "%s" text))))

(cl-defmethod hashline--handle ((_ (eql 'window/showMessage)) params)
  "Show the message in PARAMS."
  (funcall (if (<= (plist-get params :type) 2) #'hashline--warn #'hashline--inform)
           "%s" (string-remove-prefix "hashline: " (plist-get params :message))))

(defun hashline--dispatch (connection method params)
  "Handle METHOD with PARAMS, unless CONNECTION has been replaced."
  (when (eq connection hashline--server)
    (hashline--handle method params)))

(cl-defstruct (hashline--promise (:constructor hashline--make-promise))
  "What a handler returns in order to reply later."
  connection id)

(cl-defmethod jsonrpc-connection-send :around ((connection hashline--connection)
                                               &key id method result &allow-other-keys)
  "Hold back a RESULT that is a promise, and note the ID of a request.
jsonrpc.el can neither reply later nor cancel a METHOD on CONNECTION."
  (if (hashline--promise-p result)
      (setf (hashline--promise-connection result) connection
            (hashline--promise-id result) id)
    (cl-call-next-method)
    (when (and id method)
      (setf (hashline--last-id connection) id))))

(defun hashline--fulfil (promise result)
  "Send RESULT as the reply that PROMISE stood for."
  (let ((connection (hashline--promise-connection promise)))
    (when (and connection (jsonrpc-running-p connection))
      (jsonrpc-connection-send connection :id (hashline--promise-id promise) :result result))))

(defun hashline--json-boolean (value)
  "Return VALUE as JSON's true or false."
  (if value t :json-false))

;;;; Messages to the server

(defun hashline--live-p ()
  "Whether the server is ready for messages."
  (and hashline--server (hashline--ready-p hashline--server) (jsonrpc-running-p hashline--server)))

(defun hashline--notify (method params)
  "Send the notification METHOD with PARAMS, if the server is there.
Sending can run timers, and so handle the server's messages."
  (when (hashline--live-p)
    ;; The pipe breaks before Emacs hears that the process has died.
    (condition-case problem
        (jsonrpc-notify hashline--server method params)
      (error (when (hashline--live-p)
               (signal (car problem) (cdr problem)))))))

(defun hashline--settings-json ()
  "Return `hashline-settings' in the form that jsonrpc.el sends."
  (unless (and (plistp hashline-settings)
               (cl-loop for key in hashline-settings by #'cddr always (keywordp key)))
    (user-error "`hashline-settings' must be a plist, such as (:confirm t)"))
  (or (cl-loop for (key value) on hashline-settings by #'cddr
               collect key
               collect (cond ((null value) :json-false)
                             ((listp value) (vconcat value))
                             ((memq value '(t :json-false)) value)
                             ((symbolp value) (symbol-name value))
                             (t value)))
      (make-hash-table)))

(defun hashline--send-settings ()
  "Tell the server if `hashline-settings' has changed."
  (unless (equal hashline-settings (hashline--sent-settings hashline--server))
    (setf (hashline--sent-settings hashline--server) (copy-tree hashline-settings t))
    (hashline--notify :workspace/didChangeConfiguration `(:settings (:hashline ,(hashline--settings-json))))))

;;;; Starting and stopping

(defun hashline--spawn ()
  "Start the server's process."
  ;; The current buffer's folder may be remote, or gone.
  (let ((default-directory (expand-file-name "/" invocation-directory)))
    (make-process :name "hashline" :command hashline-command
                  :connection-type 'pipe :coding 'utf-8-emacs-unix :noquery t
                  ;; jsonrpc.el requires this name.
                  :stderr (get-buffer-create "*hashline stderr*"))))

(defun hashline--connect ()
  "Return the connection, starting the server if there is none."
  (unless hashline--server
    (unless (and (consp hashline-command) (cl-every #'stringp hashline-command))
      (user-error "`hashline-command' must be a list of strings"))
    (unless (executable-find (car hashline-command))
      (user-error "Cannot find %s; set `hashline-command'%s" (car hashline-command)
                  (if (file-exists-p (expand-file-name "dist" hashline--checkout))
                      ""
                    (format ", or run \"npm run build:lean\" in %s and restart Emacs" hashline--checkout))))
    (let ((settings (hashline--settings-json))
          (connection
           (apply #'make-instance 'hashline--connection
                  :name "hashline" :process #'hashline--spawn
                  :request-dispatcher #'hashline--dispatch
                  :notification-dispatcher #'hashline--dispatch
                  :on-shutdown #'hashline--on-exit
                  ;; Emacs 30 renamed the option that turns the log off.
                  (if (slot-exists-p 'jsonrpc-connection '-events-buffer-config)
                      '(:events-buffer-config (:size 0))
                    '(:events-buffer-scrollback-size 0)))))
      (setq hashline--server connection hashline--gave-up nil)
      (setf (hashline--sent-settings connection) (copy-tree hashline-settings t))
      (add-hook 'kill-emacs-hook #'hashline--stop)
      (jsonrpc-async-request
       connection :initialize
       (list :processId (emacs-pid) :rootUri nil
             :clientInfo (list :name "Emacs" :version emacs-version)
             :initializationOptions settings :capabilities hashline--capabilities)
       :timeout nil :error-fn #'ignore
       :success-fn (lambda (_) (hashline--on-ready connection)))))
  hashline--server)

(defun hashline--connect-unasked ()
  "Start the server unless that has proved hopeless, and signal nothing."
  (unless (or hashline--server hashline--gave-up)
    (condition-case problem
        (hashline--connect)
      (error (hashline--give-up (error-message-string problem))))))

(defun hashline--give-up (reason)
  "Warn that for REASON agents will not see the buffers."
  (setq hashline--gave-up t)
  (display-warning 'hashline (format "%s\nAgents cannot see your buffers until you run M-x hashline-restart." reason)))

(defun hashline--release-waiting (connection)
  "Call the functions that wait for CONNECTION to start."
  (let ((waiting (hashline--waiting connection)))
    (setf (hashline--waiting connection) nil)
    (mapc #'funcall (reverse waiting))))

(defun hashline--on-ready (connection)
  "Finish the handshake on CONNECTION."
  (when (eq connection hashline--server)
    (setf (hashline--ready-p connection) t)
    (hashline--notify :initialized (make-hash-table))
    (run-hooks 'hashline--server-change-hook)
    (hashline--release-waiting connection)))

(defun hashline--on-exit (connection)
  "Clear up after the server behind CONNECTION has ended."
  (when (eq connection hashline--server)
    (setq hashline--server nil
          hashline--crashes (cons (float-time)
                                  (cl-remove-if (lambda (time) (< time (- (float-time) 60))) hashline--crashes)))
    (when (>= (length hashline--crashes) hashline--most-crashes)
      (hashline--give-up (concat "The server keeps stopping.\n" (hashline--last-words connection))))
    ;; Not at once: jsonrpc.el is still clearing up buffers that the next connection reuses.
    (run-at-time 0 nil #'run-hooks 'hashline--server-change-hook))
  (hashline--release-waiting connection))

(defun hashline--last-words (connection)
  "Return the end of the error output of CONNECTION."
  (let ((buffer (jsonrpc-stderr-buffer connection)))
    (when (buffer-live-p buffer)
      (with-current-buffer buffer
        (buffer-substring-no-properties (max (point-min) (- (point-max) 1000)) (point-max))))))

(defun hashline--stop ()
  "End the server, giving it a moment to withdraw its offer to agents."
  (let ((connection hashline--server)
        (deadline (+ (float-time) 1))
        (inhibit-message t))
    (setq hashline--server nil hashline--crashes nil hashline--gave-up t)
    (when connection
      (when (and (hashline--ready-p connection) (jsonrpc-running-p connection))
        (jsonrpc-async-request connection :shutdown (make-hash-table) :timeout nil :error-fn #'ignore
                               :success-fn (lambda (_) (jsonrpc-notify connection :exit (make-hash-table))))
        (while (and (jsonrpc-running-p connection) (< (float-time) deadline))
          (accept-process-output nil 0.01)))
      (jsonrpc-shutdown connection))
    (run-hooks 'hashline--server-change-hook)
    (setq hashline--gave-up nil)))

(provide 'hashline-connection)
;;; hashline-connection.el ends here
