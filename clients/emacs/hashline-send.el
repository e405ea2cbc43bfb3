;;; hashline-send.el --- Comment, send, and follow the agent's work  -*- lexical-binding: t -*-

;;; Commentary:

;; `hashline-send' wakes the agent with the comments that wait for it.  Its
;; answers show under their lines until `hashline-resolve' closes them.

;;; Code:

(require 'hashline-review)

(defvar hashline--agent-status "")

(defun hashline-agent-status ()
  "Return what the agents are doing, for a mode line, or an empty string."
  hashline--agent-status)

(defun hashline--set-agent-status (&optional status)
  "Show STATUS, or nothing, as what the agents are doing."
  (setq hashline--agent-status (or status ""))
  (force-mode-line-update t))

(cl-defmethod hashline--handle ((_ (eql 'hashline/didChangeAgents)) params)
  "Take the status from PARAMS."
  (hashline--set-agent-status (plist-get params :status)))

(add-hook 'hashline--server-change-hook #'hashline--set-agent-status)

(defun hashline--comment-lines ()
  "Return the lines that a comment here is on, or nil for the whole file."
  (cond ((not (derived-mode-p 'hashline-review-mode)) (hashline--lines-here))
        ((use-region-p)
         (let ((lines (cl-loop for (row . target) in (hashline--rows-in-region)
                               when (and (equal (plist-get target :uri) (hashline--uri-here)) (plist-get row :line))
                               collect it)))
           (and lines (vector (seq-min lines) (seq-max lines)))))
        ((hashline--depth) (plist-get (hashline--target) :lines))
        (t (make-vector 2 (or (plist-get (hashline--row) :line) 1)))))

(defun hashline--thread-here ()
  "Return the comment that is on this line or the region, or nil."
  (let ((id (and (derived-mode-p 'hashline-review-mode) (plist-get (hashline--row) :comment)))
        (lines (hashline--comment-lines)))
    (seq-find (lambda (comment)
                (cond (id (eql id (plist-get comment :id)))
                      (lines (and (<= (plist-get comment :start) (aref lines 1)) (<= (aref lines 0) (plist-get comment :end))))
                      (t (zerop (plist-get comment :end)))))
              (plist-get (hashline--ask-review :hashline/changes (list :path (hashline--uri-here) :marks t)) :comments))))

;;;###autoload
(defun hashline-comment ()
  "Leave a note for the agent on this line or the region.
A draft that is there already is changed, and an empty text withdraws it.
A comment that was sent is replied to."
  (interactive)
  (let* ((thread (hashline--thread-here))
         (where (if thread (list :id (plist-get thread :id)) (list :path (hashline--uri-here) :lines (hashline--comment-lines))))
         (draft (and (equal (plist-get thread :state) "draft") (plist-get thread :text)))
         (text (read-string (if (and thread (not draft)) "Reply to the agent: " "Comment for the agent: ") draft)))
    (when (or draft (not (string-blank-p text)))
      (hashline--run "comment" `(:text ,text ,@where)))))

;;;###autoload
(defun hashline-send (text)
  "Send your comments to the agent now, with TEXT and the region.
An idle agent starts a turn, and a busy one gets them at its next step."
  (interactive "sMessage for the agent (optional): ")
  (let* ((params (hashline--scoped (list :text text)))
         (choices (seq-map-indexed (lambda (agent i)
                                     (cons (format "%d: %s" (1+ i) (plist-get agent :label)) (plist-get agent :conversation)))
                                   (plist-get (hashline--run "send" params) :conversations))))
    (when choices
      (hashline--run "send" `(:conversation ,(cdr (assoc (completing-read "Send to: " choices nil t) choices)) ,@params)))))

;;;###autoload
(defun hashline-resolve ()
  "Close the comment on this line, with its answer."
  (interactive)
  (hashline--run "resolve" (list :id (plist-get (or (hashline--thread-here) (user-error "No comment here")) :id))))

(provide 'hashline-send)
;;; hashline-send.el ends here
