;;; hashline-diff.el --- Show agents' edits, and ask for approval  -*- lexical-binding: t -*-

;;; Commentary:

;; A question appears in a window that is not selected, so that a key meant for
;; the text can never answer it.

;;; Code:

(require 'diff-mode)
(require 'hashline-marks)
(require 'hashline-request)

(defvar-local hashline--question nil
  "The promise of an answer to the diff in this buffer.")

(defun hashline--unquote-headers ()
  "Spell out the file names that the diff quotes, which Diff mode cannot follow."
  (goto-char (point-min))
  (while (re-search-forward "^--- .*\n\\+\\+\\+ .*\n@@" nil t)
    (save-restriction
      (narrow-to-region (match-beginning 0) (point))
      (goto-char (point-min))
      (while (re-search-forward "^... \\(\"[ab]/.*\"\\)$" nil t)
        (let ((name (save-match-data (decode-coding-string (read (match-string 1)) 'utf-8-unix))))
          (unless (string-match-p "[[:cntrl:]]" name)
            (replace-match name t t nil 1))))
      (goto-char (point-max)))))

(defun hashline--diff-folder (files)
  "Return the folder at which the diff's paths start, if it is about FILES.
That is the agent's project, which need not be the user's."
  (goto-char (point-min))
  (when-let* (((re-search-forward "^\\+\\+\\+ b\\(/.*\\)" nil t))
              (path (match-string 1))
              (file (seq-find (lambda (file) (string-suffix-p path file)) files)))
    (file-name-as-directory (string-remove-suffix path file))))

(defun hashline--fill-with-diff (buffer diff &optional files)
  "Make BUFFER show DIFF, which may be known to be of FILES, and return it."
  (with-current-buffer buffer
    (let ((inhibit-read-only t))
      (erase-buffer)
      (insert diff)
      (hashline--unquote-headers))
    (set-buffer-modified-p nil)
    (setq buffer-read-only t
          default-directory (or (hashline--diff-folder files) (car (hashline--folders hashline--server)) default-directory))
    (goto-char (point-min))
    (diff-mode)
    ;; This would read the files that the diff names, and apply their local variables.
    (setq-local diff-font-lock-syntax nil)
    buffer))

(cl-defmethod hashline--handle ((_ (eql 'hashline/showDiff)) params)
  "Show the diff in PARAMS."
  (display-buffer
   (hashline--fill-with-diff (get-buffer-create "*hashline diff*") (plist-get params :diff) hashline--last-edited)))

;;;###autoload
(defun hashline-show-last-diff ()
  "Show the last edit that an agent made."
  (interactive)
  (hashline--request-for-user :workspace/executeCommand '(:command "hashline.showLastDiff")))

;;;; Approval

(defvar-keymap hashline-question-mode-map
  "C-c C-c" #'hashline-approve
  "C-c C-k" #'hashline-reject
  "C-c C-r" #'hashline-reject-with-reason
  "<remap> <quit-window>" #'hashline-reject)

(define-minor-mode hashline-question-mode
  "Keys to answer an agent that waits for approval of this diff."
  :interactive nil)

(defun hashline--questions ()
  "Return the buffers that wait for an answer."
  (seq-filter (lambda (buffer) (buffer-local-value 'hashline--question buffer)) (buffer-list)))

(defun hashline--reply (approved &optional reason)
  "Answer this buffer's question with APPROVED and REASON, if it is still open."
  (when-let* ((promise hashline--question))
    (setq hashline--question nil)
    (hashline--fulfil promise `(:approved ,(hashline--json-boolean approved) ,@(and reason (list :reason reason))))))

(defun hashline--close-question (buffer approved &optional reason)
  "Answer the question in BUFFER with APPROVED and REASON, and show any other."
  (with-current-buffer buffer
    (hashline--reply approved reason))
  (quit-windows-on buffer t)
  (when (buffer-live-p buffer)
    (kill-buffer buffer))
  (when-let* ((next (car (hashline--questions))))
    (display-buffer next)))

(defun hashline--shown-question ()
  "Return the buffer with the question that the user is looking at."
  (let ((shown (seq-filter #'get-buffer-window (hashline--questions))))
    (cond (hashline--question (current-buffer))
          ((length= shown 1) (car shown))
          (shown (user-error "Several edits are waiting; select the window of the one you mean"))
          ((hashline--questions)
           (display-buffer (car (hashline--questions)))
           (user-error "Look at the edit first"))
          (t (user-error "No edit is waiting for approval")))))

(defun hashline-approve ()
  "Let the edit that is shown go ahead."
  (interactive)
  (hashline--close-question (hashline--shown-question) t))

(defun hashline-reject ()
  "Refuse the edit that is shown."
  (interactive)
  (hashline--close-question (hashline--shown-question) nil))

(defun hashline-reject-with-reason ()
  "Refuse the edit that is shown, and ask what to tell the agent."
  (interactive)
  (let* ((buffer (hashline--shown-question))
         (reason (read-string "Tell the agent why not: ")))
    (unless (buffer-live-p buffer)
      (user-error "The edit no longer waits for approval"))
    (hashline--close-question buffer nil (unless (string-blank-p reason) reason))))

(defun hashline--ask-at-once (buffer prompt)
  "Ask PROMPT about BUFFER in the minibuffer, and return the reply."
  (unwind-protect
      (list :approved (hashline--json-boolean (with-local-quit (yes-or-no-p prompt))))
    (quit-windows-on buffer t)))

(cl-defmethod hashline--handle ((_ (eql 'hashline/confirm)) params)
  "Ask whether the edit in PARAMS may go ahead."
  (let ((buffer (hashline--fill-with-diff (generate-new-buffer "*hashline approval*") (plist-get params :diff)))
        (prompt (format "Apply the agent's edit to %s? " (mapconcat #'identity (plist-get params :paths) ", "))))
    (display-buffer buffer)
    (if hashline--blocked
        (hashline--ask-at-once buffer prompt)
      (message "%sM-x hashline-approve or hashline-reject" prompt)
      (with-current-buffer buffer
        (hashline-question-mode)
        (setq header-line-format "Apply the agent's edit?  Here C-c C-c applies, C-c C-k rejects, C-c C-r says why not")
        (add-hook 'kill-buffer-hook (lambda () (hashline--reply nil)) nil t)
        (setq hashline--question (hashline--make-promise))))))

(defun hashline--withdraw-questions (predicate)
  "Close the questions whose promise satisfies PREDICATE."
  (dolist (buffer (hashline--questions))
    (when (funcall predicate (buffer-local-value 'hashline--question buffer))
      (hashline--close-question buffer nil)
      (message "hashline: the edit no longer waits for approval"))))

(cl-defmethod hashline--handle ((_ (eql '$/cancelRequest)) params)
  "Close the question that PARAMS names."
  (hashline--withdraw-questions (lambda (promise) (equal (hashline--promise-id promise) (plist-get params :id)))))

(defun hashline--withdraw-orphans ()
  "Close the questions of a server that has gone."
  (hashline--withdraw-questions (lambda (promise) (not (eq (hashline--promise-connection promise) hashline--server)))))

(add-hook 'hashline--server-change-hook #'hashline--withdraw-orphans)

(provide 'hashline-diff)
;;; hashline-diff.el ends here
