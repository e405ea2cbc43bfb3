;;; hashline-gptel.el --- The hashline tools for gptel  -*- lexical-binding: t -*-

;;; Commentary:

;; The server describes the tools, runs them and words their results, so gptel's
;; models get the same tools as those behind MCP.

;;; Code:

(require 'hashline-request)

(declare-function gptel-make-tool "ext:gptel-request" (&rest slots))

(defvar-local hashline-gptel--caller nil
  "Keeps apart what each chat has been shown, and what it can undo.")

(defun hashline-gptel--arguments (schema)
  "Return the properties of the JSON SCHEMA as gptel's list of arguments."
  (cl-loop for (key property) on (plist-get schema :properties) by #'cddr
           for name = (substring (symbol-name key) 1)
           collect `( :name ,name ,@property
                      ,@(unless (plist-get property :description) (list :description name))
                      ,@(unless (seq-contains-p (plist-get schema :required) name) (list :optional t)))))

(defun hashline-gptel--call (name format schema callback values)
  "Run the tool NAME in FORMAT with VALUES, in the order of SCHEMA.
Give CALLBACK the text for the model, whatever happens."
  (hashline-request-async
   :hashline/callTool
   (list :name name
         :format format
         :caller (with-memoization hashline-gptel--caller (symbol-name (gensym "gptel-")))
         :arguments (or (cl-loop for key in (plist-get schema :properties) by #'cddr
                                 for value in values
                                 when value append (list key value))
                        (make-hash-table)))
   (lambda (result error)
     (funcall callback (if error
                           (format "The tool failed: %s. Read the file before you retry." (plist-get error :message))
                         (plist-get result :text))))))

;;;###autoload
(defun hashline-gptel-tools (&optional format)
  "Register the hashline tools with gptel, and return them.
They are in the category \"hashline\".  FORMAT is that of rows and
anchors: \"anchored\", the default, or another such as \"numbered\"."
  (require 'gptel)
  (let* ((format (format "%s" (or format "anchored")))
         (described (hashline--request-for-user :hashline/tools (list :format format))))
    (seq-map-indexed
     (lambda (tool index)
       (let ((name (plist-get tool :name))
             (schema (plist-get tool :input_schema)))
         (gptel-make-tool
          :name name :category "hashline" :async t
          ;; gptel has no place for advice on a set of tools, so the first one carries it.
          :description (concat (plist-get tool :description)
                               (and (zerop index) (concat " " (plist-get described :instructions))))
          :args (hashline-gptel--arguments schema)
          :function (lambda (callback &rest values) (hashline-gptel--call name format schema callback values)))))
     (plist-get described :tools))))

(provide 'hashline-gptel)
;;; hashline-gptel.el ends here
