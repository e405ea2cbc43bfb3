;;; hashline-ship.el --- Stage agents' changes, and ask why a line is there  -*- lexical-binding: t -*-

;;; Commentary:

;; From review to a pull request: staging, blame, and drafts from the prompts.

;;; Code:

(require 'hashline-send)

;;;###autoload
(defun hashline-stage ()
  "Stage and keep the agent's change at point, or the lines in the region.
Your own lines stay out of the index."
  (interactive)
  (hashline--run "stage" (hashline--choice-here)))

;;;###autoload
(defun hashline-stage-file ()
  "Stage and keep all that agents changed in this file."
  (interactive)
  (hashline--run "stage" `(:path ,(hashline--uri-here) ,@(hashline--shown-turn))))

;;;###autoload
(defun hashline-stage-kept ()
  "Stage all that you have kept and not committed."
  (interactive)
  (hashline--run "stage" '(:kept t)))

;;;###autoload
(defun hashline-blame ()
  "Show the prompt, the command and the reply behind this line or the region."
  (interactive)
  (let* ((lines (or (hashline--comment-lines) (user-error "No line here")))
         (params (list :path (hashline--uri-here) :lines lines :explain t))
         (text (plist-get (hashline--ask-review :hashline/blame params) :explanation)))
    (with-help-window "*hashline blame*"
      (princ text))))

(defun hashline--remove-blame (&rest _)
  "Take the column of prompts away."
  (remove-hook 'before-change-functions #'hashline--remove-blame t)
  (save-restriction
    (widen)
    (remove-overlays nil nil 'hashline-blame t)))

;;;###autoload
(defun hashline-blame-file ()
  "Show or hide a column with each line's prompt.  A change to the text hides it."
  (interactive)
  (if (memq #'hashline--remove-blame before-change-functions)
      (hashline--remove-blame)
    (let ((runs (plist-get (hashline--ask-review :hashline/blame (list :path (hashline--uri (or (hashline--visited-file)
                                                                                                (user-error "No file here")))))
                           :lines))
          (line 1))
      (when (seq-empty-p runs)
        (user-error "No agent wrote any of this file"))
      (save-excursion
        (save-restriction
          (widen)
          (goto-char (point-min))
          (cl-flet ((cover (next label)
                      (let ((overlay (make-overlay (point) (progn (forward-line (- next line)) (point)))))
                        (setq line next)
                        (overlay-put overlay 'hashline-blame t)
                        (overlay-put overlay 'line-prefix
                                     (propertize (concat (truncate-string-to-width label 28 0 ?\s) " ") 'face 'shadow)))))
            (seq-doseq (run runs)
              (cover (plist-get run :start) "")
              (cover (1+ (plist-get run :end)) (plist-get run :label)))
            (cover (1+ (line-number-at-pos (point-max))) ""))))
      (add-hook 'before-change-functions #'hashline--remove-blame nil t))))

;;;###autoload
(defun hashline-insert-draft ()
  "Insert the prompts behind what is staged, as a draft of the commit's message."
  (interactive "*")
  (let ((text (plist-get (hashline--ask-review :hashline/draft nil) :message)))
    (when (string-empty-p text)
      (user-error "Nothing staged is from a prompt"))
    (insert text)))

(defvar hashline--range-history nil)

(defun hashline--read-range ()
  "Ask for a range of commits."
  (let ((default (or (car hashline--range-history) "main..")))
    (read-string (format-prompt "Range" default) nil 'hashline--range-history default)))

;;;###autoload
(defun hashline-describe-branch (range)
  "Draft a pull request's description from the prompts behind RANGE."
  (interactive (list (hashline--read-range)))
  (let ((text (plist-get (hashline--ask-review :hashline/changes (list :range range :markdown t)) :markdown)))
    (pop-to-buffer (generate-new-buffer "*hashline pull request*"))
    (funcall (if (fboundp 'markdown-mode) 'markdown-mode 'text-mode))
    (save-excursion (insert text))))

(provide 'hashline-ship)
;;; hashline-ship.el ends here
