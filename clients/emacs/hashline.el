;;; hashline.el --- Let AI agents edit live buffers by line anchors  -*- lexical-binding: t -*-

;; Version: 0.1.0
;; Package-Requires: ((emacs "29.1"))
;; Keywords: tools
;; SPDX-License-Identifier: MIT

;;; Commentary:

;; The Emacs client of hashline-lsp.  It has a connection of its own, so it
;; runs beside eglot or lsp-mode.  `hashline-lsp setup emacs' prints the lines
;; for your init file, which end in (global-hashline-mode 1).
;;
;; To go through what agents changed: `hashline-review', and the other commands
;; in `hashline-prefix-map'.
;;
;; Other commands: `hashline-toggle-anchors', `hashline-yank-anchors',
;; `hashline-jump', `hashline-grep', `hashline-show-last-diff' and
;; `hashline-restart'.  From Lisp: `hashline-request' and
;; `hashline-request-async'.  For gptel: `hashline-gptel-tools'.

;;; Code:

(require 'hashline-anchors)
(require 'hashline-diff)
(require 'hashline-edit)
(require 'hashline-grep)
(require 'hashline-margin)
(require 'hashline-request)
(require 'hashline-servers)
(require 'hashline-sync)
(require 'hashline-view)

(with-eval-after-load 'eglot (require 'hashline-eglot))

(autoload 'hashline-gptel-tools "hashline-gptel" "Register the hashline tools with gptel, and return them.")

;;;###autoload
(define-minor-mode hashline-mode
  "Let agents read and edit this buffer, and show its anchors."
  :lighter (:eval (let ((count (hashline-count))) (if (zerop count) " #" (format " #%d" count))))
  :group 'hashline
  (hashline--share hashline-mode)
  (hashline--show-margin hashline-mode)
  (unless hashline-mode
    (hashline--set-marks nil)))

;; A change of major mode must not hide unsaved text from agents.
(put 'hashline-mode 'permanent-local t)

(defun hashline--turn-on ()
  "Turn on `hashline-mode' if the buffer shows a local text file."
  (when (hashline--text-file-p)
    (hashline-mode 1)))

;;;###autoload
(define-globalized-minor-mode global-hashline-mode hashline-mode hashline--turn-on
  :group 'hashline
  (if global-hashline-mode
      (add-hook 'after-set-visited-file-name-hook #'hashline--turn-on)
    (remove-hook 'after-set-visited-file-name-hook #'hashline--turn-on)
    (hashline--stop)))

;;;###autoload
(defun hashline-restart ()
  "Start the server afresh."
  (interactive)
  (hashline--stop)
  (hashline--connect))

(provide 'hashline)
;;; hashline.el ends here
