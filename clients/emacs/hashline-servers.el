;;; hashline-servers.el --- Show agents what the user sees  -*- lexical-binding: t -*-

;;; Commentary:

;; The user's selection, the list of language servers, and buffers whose files
;; have been renamed or deleted.  What needs eglot is in hashline-eglot.el.

;;; Code:

(require 'hashline-edit)
(require 'hashline-sync)

(defvar hashline--servers-function #'ignore
  "Returns a description of each language server.")

(defvar hashline--rename-function #'funcall
  "Calls its argument, which gives the current buffer another file.")

(cl-defmethod hashline--handle ((_ (eql 'hashline/servers)) _params)
  "List the language servers, once each has the text that is on screen."
  (hashline--sync)
  (list :servers (vconcat (funcall hashline--servers-function))))

;;;; The selection

(defun hashline--window-uri (window)
  "Return the URI under which the server has the buffer of WINDOW, or nil."
  (when-let* ((document (buffer-local-value 'hashline--document (window-buffer window))))
    (hashline--document-uri document)))

(defun hashline--file-window ()
  "Return the window with a file that was used last.
The user may be talking to the agent in another."
  (car (seq-sort-by #'window-use-time #'> (seq-filter #'hashline--window-uri (window-list-1 nil nil t)))))

(cl-defmethod hashline--handle ((_ (eql 'hashline/selection)) _params)
  "Say what the user is looking at."
  (hashline--sync t)
  (if-let* ((window (hashline--file-window)))
      (with-current-buffer (window-buffer window)
        (let* ((point (window-point window))
               (mark (if mark-active (or (mark t) point) point)))
          `( :uri ,(hashline--window-uri window)
             :cursor ,(line-number-at-pos point t)
             ,@(unless (= point mark)
                 ;; A region that ends at the start of a line has nothing of that line.
                 (list :first (line-number-at-pos (min point mark) t)
                       :last (line-number-at-pos (1- (max point mark)) t))))))
    (make-hash-table)))

;;;; Renamed and deleted files

(defun hashline--change-buffer (params change)
  "Call CHANGE in the buffer that PARAMS names, and return the reply."
  (condition-case problem
      (progn
        (when-let* ((document (hashline--document-at (plist-get params :uri))))
          (hashline--unattended document (funcall change)))
        (make-hash-table))
    (error (list :failure (error-message-string problem)))))

(cl-defmethod hashline--handle ((_ (eql 'hashline/moveBuffer)) params)
  "Give the buffer in PARAMS the name that its file now has."
  (let ((file (hashline--file (plist-get params :to)))
        (enable-local-variables (and enable-local-variables :safe)))
    (hashline--change-buffer
     params
     (lambda ()
       (when (get-file-buffer file)
         (error "Another buffer has the new name"))
       ;; A busy Emacs may get here after the server has given up and taken the rename back.
       (when (and (file-exists-p buffer-file-name) (not (file-exists-p file)))
         (error "The file has not been renamed"))
       (funcall hashline--rename-function (lambda () (set-visited-file-name file :no-query :along-with-file)))))))

(cl-defmethod hashline--handle ((_ (eql 'hashline/dropBuffer)) params)
  "Kill the buffer in PARAMS, whose file is gone, unless it is modified."
  (hashline--change-buffer params (lambda ()
                                    (unless (or (buffer-modified-p) (file-exists-p buffer-file-name))
                                      (kill-buffer)))))

(provide 'hashline-servers)
;;; hashline-servers.el ends here
