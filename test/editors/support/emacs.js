import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { until } from "../../support/sandbox.js";
import { Terminal } from "./terminal.js";

export const EMACS_PROGRAMS = ["emacs", "emacsclient", "tmux"];

/** A Lisp string. */
export const quoted = (text) => `"${text.replaceAll(/["\\]/g, "\\$&")}"`;

const REVIEW_COMMANDS = { next: "next-change", previous: "previous-change", old: "toggle-old-text" };

const QUIET = `
(setq make-backup-files nil auto-save-default nil inhibit-startup-screen t
      require-final-newline nil mode-require-final-newline nil native-comp-jit-compilation nil)
;; While Emacs looks for a shorter way to type an M-x command, it can lose fast keys.
(setq suggest-key-bindings nil)
(defun test-json (value)
  (base64-encode-string
   (encode-coding-string (json-serialize (vector value) :null-object nil :false-object :json-false) 'utf-8) t))`;

/** Emacs in a terminal, with `config` as its whole init file. */
export async function startEmacs(box, file, config) {
  const folder = fs.mkdtempSync(path.join(box.base, "emacs-"));
  const [init, socket] = [path.join(folder, "init.el"), path.join(folder, "socket")];
  const listen = `(setq server-name ${quoted(socket)}) (add-hook 'emacs-startup-hook #'server-start)`;
  fs.writeFileSync(init, [";; -*- lexical-binding: t -*-", QUIET, config, listen].join("\n"));
  const terminal = await Terminal.start(box, "emacs", ["-nw", "-Q", "-l", init, file]);
  await until(() => fs.existsSync(socket), 30_000).catch(async (cause) => {
    throw new Error(`Emacs did not start. It shows:\n${await terminal.screen()}`, { cause });
  });

  /** Evaluates Lisp in the selected window's buffer, and gives the last value as JSON would. */
  async function value(lisp) {
    const form = `(test-json (with-current-buffer (window-buffer) ${lisp}))`;
    const { stdout } = await promisify(execFile)("emacsclient", ["-s", socket, "--eval", form], { env: box.env });
    return JSON.parse(Buffer.from(stdout, "base64").toString())[0];
  }

  async function command(name) {
    await terminal.keys("M-x");
    await terminal.type(`${name}\n`);
  }

  const goToLine = (line) => terminal.keys("M-g", "g", ...String(line).split(""), "Enter");

  async function withNewestTurn(action) {
    await command("hashline-turns");
    await terminal.expectScreen(/^Turn:/m);
    await terminal.keys("Enter");
    await terminal.expectScreen("This turn");
    await terminal.type(action);
  }

  return {
    terminal,
    value,
    command,
    run: (lisp) => value(`${lisp} nil`),
    text: () => value("(without-restriction (buffer-substring-no-properties (point-min) (point-max)))"),
    goToLine,
    startTyping: async () => {},
    stopTyping: async () => {},
    undo: () => terminal.keys("C-x", "u"),
    save: () => terminal.keys("C-x", "C-s"),
    saveWhileTyping: () => terminal.keys("C-x", "C-s"),
    async forceSave() {
      await terminal.keys("C-x", "C-s");
      await terminal.expectScreen("Save anyway?");
      await terminal.type("yes\n");
    },
    takeAgentsSide: () => command("hashline-reapply"),
    takeOwnSide: () => command("hashline-keep"),
    lockBuffer: () => terminal.keys("C-x", "C-q"),
    showLastDiff: () => command("hashline-show-last-diff"),
    open: (name) => command(`find-file\n${name}`),
    async selectLines(first, last) {
      await goToLine(first);
      await terminal.keys("C-Space", ...Array(last - first + 1).fill("C-n"));
    },
    review: (action) => command(`hashline-${REVIEW_COMMANDS[action] ?? action.replace(" ", "-")}`),
    async revertAll() {
      await command("hashline-revert-all");
      await terminal.expectScreen("(y or n)");
      await terminal.type("y");
    },
    openView: () => command("hashline-review"),
    keys: { keep: "k", revert: "r", restore: "u", comment: "c", regroup: "s", sideBySide: "d", goBack: "y" },
    async forceRevertFile() {
      await terminal.keys("C-u");
      await command("hashline-revert-file");
    },
    goToText: (text) => value(`(goto-char 1) (search-forward ${quoted(text)}) (forward-line 0) nil`),
    selectLine: () => terminal.keys("C-Space", "C-n"),
    revertNewestTurn: () => withNewestTurn("r"),
    goBackOneTurn: () => withNewestTurn("b"),
    clearInput: () => terminal.keys("C-a", "C-k"),
    quit: () => terminal.keys("C-x", "C-c"),
    async reject(reason) {
      await terminal.keys("C-x", "o", "C-c", "C-r");
      await terminal.type(`${reason}\n`);
    },
  };
}

export const emacs = {
  name: "Emacs",
  modifiedMark: ":**",
  formatOnSave: ([program, ...args]) => ({
    lisp: `(add-hook 'before-save-hook
             (lambda () (call-process-region nil nil ${quoted(program)} t t nil ${args.map(quoted).join(" ")})))`,
  }),
  /** `lisp` is more configuration, after the lines that `setup` prints. */
  async start(box, file, { settings = {}, lisp = "" } = {}) {
    const { stdout } = await box.cli(["setup", "emacs"]);
    const plist = `(json-parse-string ${quoted(JSON.stringify(settings))} :object-type 'plist :false-object nil)`;
    return startEmacs(box, file, `${stdout}(setq hashline-settings ${plist})\n${lisp}`);
  },
};
