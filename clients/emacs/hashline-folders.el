;;; hashline-folders.el --- The folders in which agents may work  -*- lexical-binding: t -*-

;;; Commentary:

;; The server serves only files under a workspace folder, and relative paths
;; start at the first one.

;;; Code:

(require 'hashline-connection)
(require 'subr-x)
(require 'url-util)

(defun hashline--uri (file)
  "Return the URI of FILE, an absolute name."
  (concat (if (string-prefix-p "/" file) "file://" "file:///")
          (mapconcat #'url-hexify-string (split-string file "/") "/")))

(defun hashline--file (uri)
  "Return the name of the file with URI."
  (let ((name (decode-coding-string (url-unhex-string (string-remove-prefix "file://" uri) t) 'utf-8-unix)))
    (if (and (eq system-type 'windows-nt) (string-match-p "\\`/.:" name)) (substring name 1) name)))

(defun hashline--repository-p (folder)
  "Whether FOLDER is the top of a repository."
  (cl-some (lambda (name) (file-exists-p (expand-file-name name folder))) '(".git" ".hg" ".jj" ".svn")))

(defun hashline--root (folder)
  "Return the workspace folder for the files in FOLDER, or nil for none.
That is their repository, else the folder that Emacs started in, else
FOLDER.  A desktop starts Emacs in the home folder or at the top of the
disk, which is no reason to open all of that to agents."
  (unless (file-remote-p folder)
    (cl-flet ((real (name) (file-name-as-directory (file-truename name))))
      (let ((folder (real folder))
            (start (real (or command-line-default-directory "/")))
            (too-wide (list (real "~") (real "/"))))
        (if-let* ((repository (locate-dominating-file folder #'hashline--repository-p)))
            (real repository)
          (cond ((equal folder start) folder)
                ((and (string-prefix-p start folder) (not (member start too-wide))) start)
                ((not (member folder too-wide)) folder)))))))

(defvar-local hashline--file-root nil
  "The buffer's file and its workspace folder, since mode lines ask often.")

(defun hashline--buffer-root ()
  "Return the workspace folder for the current buffer, or nil for none."
  (let ((file (buffer-file-name (buffer-base-buffer))))
    (cond ((not file) (hashline--root default-directory))
          ((file-remote-p file) nil)
          ((equal file (car hashline--file-root)) (cdr hashline--file-root))
          (t (cdr (setq hashline--file-root (cons file (hashline--root (file-name-directory (file-truename file))))))))))

(defun hashline--folders-json (folders)
  "Return FOLDERS as LSP's workspace folders."
  (vconcat (mapcar (lambda (folder) (list :uri (hashline--uri folder) :name (hashline--uri folder))) folders)))

(defun hashline--set-folders (folders)
  "Make FOLDERS the workspace folders, in this order."
  (let ((old (hashline--folders hashline--server)))
    (unless (equal folders old)
      (setf (hashline--folders hashline--server) folders)
      (hashline--notify :workspace/didChangeWorkspaceFolders
                        `(:event (:removed ,(hashline--folders-json old) :added ,(hashline--folders-json folders)))))))

(defun hashline--add-folder (root)
  "Let agents work in ROOT, unless it is nil."
  (let ((folders (hashline--folders hashline--server)))
    (when (and root (not (member root folders)))
      (hashline--set-folders (append folders (list root))))))

(defun hashline--lead-with-folder (root)
  "Make relative paths start at ROOT, unless it is nil."
  (when root
    (hashline--set-folders (cons root (remove root (hashline--folders hashline--server))))))

(provide 'hashline-folders)
;;; hashline-folders.el ends here
