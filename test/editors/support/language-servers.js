import fs from "node:fs";
import path from "node:path";
import { describeWith } from "../../support/programs.js";
import { PROJECT } from "../../support/sandbox.js";
import { emacs, EMACS_PROGRAMS, quoted } from "./emacs.js";
import { HeadlessNeovim } from "./neovim-headless.js";

/** Where `.ci/run` installs them. */
const MODULES = path.join(PROJECT, ".cache/language-servers/node_modules");
export const ARE_INSTALLED = fs.existsSync(MODULES);

export const TYPESCRIPT = [process.execPath, path.join(MODULES, "typescript-language-server/lib/cli.mjs"), "--stdio"];
const PYRIGHT = [process.execPath, path.join(MODULES, "pyright/langserver.index.js"), "--stdio"];
/** Otherwise tsserver downloads type packages. */
const TYPESCRIPT_OPTIONS = JSON.stringify({ disableAutomaticTypingAcquisition: true });

export const TSCONFIG = JSON.stringify({ compilerOptions: { strict: true, lib: ["es5"], types: [] } });

export function describeWithServers(driver, body) {
  describeWith([...driver.programs, ...(ARE_INSTALLED ? [] : ["the language servers of .ci/run"])], driver.name, body);
}

const json = (value) => `vim.json.decode([==[${JSON.stringify(value)}]==])`;

/** Each driver runs the servers as the editor's manual sets them up, and gives the same few actions. */
export const neovimWithServers = {
  name: "Neovim",
  programs: ["nvim"],

  async start(box, file, { settings, python = PYRIGHT } = {}) {
    const lua = `
      vim.lsp.config("ts", { cmd = ${json(TYPESCRIPT)}, filetypes = { "typescript" }, root_markers = { ".git" },
        init_options = vim.json.decode([[${TYPESCRIPT_OPTIONS}]]) })
      vim.lsp.config("pyright", { cmd = ${json(python)}, filetypes = { "python" }, root_markers = { ".git" } })
      vim.lsp.enable({ "ts", "pyright" })`;
    const nvim = await HeadlessNeovim.start(box, [file], { settings, lua });
    return {
      nvim,
      open: (name) => nvim.lua("vim.cmd.edit(vim.fn.fnameescape(...))", name),
      typeFirstLine: (text) => nvim.keys(`ggO${text}<Esc>`),
      select: (first, last) => nvim.lua("vim.api.nvim_input(...)", `${first}GV${last}G`),
      undo: () => nvim.keys("u"),
      save: () => nvim.command("write"),
      revert: (name) =>
        nvim.lua(
          `local request = require("hashline").request
          local change = await(request, "hashline/changes", { path = ... }).result.changes[1]
          local failure = await(request, "hashline/revert", { ids = { change.id } }).failure
          assert(not failure, failure and failure.message)`,
          name,
        ),
      text: async () => `${(await nvim.lines()).join("\n")}\n`,
      files: () =>
        nvim.lua(`return vim.iter(vim.api.nvim_list_bufs()):filter(vim.api.nvim_buf_is_loaded)
          :map(function(buf) return vim.fn.fnamemodify(vim.fn.bufname(buf), ":.") end)
          :filter(function(name) return name ~= "" end):totable()`),
    };
  },
};

const words = (command) => command.map(quoted).join(" ");

export const emacsWithServers = {
  name: "Emacs",
  programs: EMACS_PROGRAMS,

  async start(box, file, { settings, python = PYRIGHT } = {}) {
    const lisp = `
      (require 'eglot)
      (define-derived-mode typescript-mode prog-mode "TypeScript")
      (push '("\\\\.ts\\\\'" . typescript-mode) auto-mode-alist)
      (setq eglot-sync-connect nil
            python-indent-guess-indent-offset nil
            project-find-functions (list (lambda (_) (cons 'transient ${quoted(`${box.root}/`)})))
            eglot-server-programs
            \`((python-mode ${words(python)})
              (typescript-mode ${words(TYPESCRIPT)} :initializationOptions
                               ,(json-parse-string ${quoted(TYPESCRIPT_OPTIONS)} :object-type 'plist))))
      (add-hook 'typescript-mode-hook #'eglot-ensure)
      (add-hook 'python-mode-hook #'eglot-ensure)`;
    const editor = await emacs.start(box, file, { settings, lisp });
    const goTo = (line) => `(goto-char (point-min)) (forward-line ${line - 1})`;
    return {
      emacs: editor,
      open: (name) => editor.run(`(find-file ${quoted(box.path(name))})`),
      typeFirstLine: (text) => editor.run(`${goTo(1)} (undo-boundary) (insert ${quoted(`${text}\n`)}) (undo-boundary)`),
      select: (first, last) => editor.run(`${goTo(first)} (push-mark nil t t) ${goTo(last + 1)}`),
      undo: () => editor.run("(undo-boundary) (let ((last-command nil)) (undo))"),
      save: () => editor.run("(save-buffer)"),
      revert: (name) =>
        editor.run(`(let ((changes (plist-get (hashline-request "hashline/changes" '(:path ${quoted(name)})) :changes)))
          (hashline-request "hashline/revert" (list :ids (vector (plist-get (elt changes 0) :id)))))`),
      text: editor.text,
      files: () =>
        editor.value(`(vconcat (mapcar (lambda (name) (file-relative-name name ${quoted(box.root)}))
          (delq nil (mapcar #'buffer-file-name (buffer-list)))))`),
    };
  },
};
