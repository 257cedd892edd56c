;;; tma-advise.el --- Findings of tma-advise in C and C++ buffers  -*- lexical-binding: t -*-

;;; Commentary:

;; Load this file from your init file.  With lsp-mode, tma-advise then runs
;; beside clangd.  Eglot runs one server for a buffer, so there
;; M-x tma-advise-eglot swaps the project's server for tma-advise, and back.

;;; Code:

(defvar tma-advise-command '("tma-advise" "lsp")
  "The server's command line.")

(defconst tma-advise--modes '(c-mode c++-mode c-ts-mode c++-ts-mode))

(with-eval-after-load 'lsp-mode
  (lsp-register-client
   (make-lsp-client :server-id 'tma-advise
                    :add-on? t
                    :major-modes tma-advise--modes
                    :new-connection (lsp-stdio-connection
                                     (lambda () tma-advise-command)))))

(defvar eglot-server-programs)
(defvar tma-advise--servers nil
  "Those of Eglot's servers that are tma-advise.")

(defun tma-advise-eglot ()
  "Have Eglot use tma-advise for this project, or else its usual server again."
  (interactive)
  (require 'eglot)
  (let* ((server (eglot-current-server))
         (ours (memq server tma-advise--servers))
         (eglot-server-programs
          (if ours
              eglot-server-programs
            (list (cons tma-advise--modes tma-advise-command)))))
    (when server (eglot-shutdown server))
    (call-interactively #'eglot)
    (unless ours (push (eglot-current-server) tma-advise--servers))))

(provide 'tma-advise)

;;; tma-advise.el ends here
