import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { describeWith } from "../support/programs.js";
import { at, hash, nth, numbered, row } from "../support/rows.js";
import { PROJECT, sandbox, until } from "../support/sandbox.js";
import { openInEmacs } from "./support/emacs-session.js";
import { FILE, SAVED } from "./support/suite.js";
import { emacs, EMACS_PROGRAMS, quoted } from "./support/emacs.js";

const editOf = (line) => `'(:path "${FILE}" :ops [(:start "${nth(line)}" :text "from Lisp")])`;
const SERVER_PID = `(process-id (get-process "hashline"))`;

describeWith(EMACS_PROGRAMS, "The Emacs package", () => {
  test("each file byte-compiles without a warning", async () => {
    const box = sandbox();
    fs.cpSync(path.join(PROJECT, "clients/emacs"), box.root, { recursive: true });
    expect(box.list()).toContain("hashline.el");
    for (const file of box.list().filter((name) => name.endsWith(".el"))) {
      const args = ["-Q", "--batch", "-L", ".", "-f", "batch-byte-compile", file];
      expect((await promisify(execFile)("emacs", args, { cwd: box.root, env: box.env })).stderr).toBe("");
    }
  });

  describe("anchors", () => {
    test("are aligned, follow typing and scrolling, and exist only for the lines in view", async () => {
      const { editor, terminal } = await openInEmacs({ text: numbered(5000) });
      await terminal.expectScreen(`\n  ${nth(9)} line 9\n ${nth(10)} line 10\n`);

      await terminal.type("é😀\n");
      await terminal.expectScreen(`\n  ${at(1, "é😀")} é😀\n  ${at(2, "line 1")} line 1\n`);
      await terminal.keys("M->");
      await terminal.expectScreen(`\n${at(5001, "line 5000")} line 5000\n`);
      expect(await editor.value("(length (overlays-in 1 (point-max)))")).toBeLessThan(35);
    });

    test("keep their numbers past folded lines and in a narrowed buffer", async () => {
      const { editor, terminal } = await openInEmacs({ text: `* one\n${numbered(100)}* two\nlast\n` });
      await editor.run("(outline-mode) (outline-hide-body)");
      await terminal.expectScreen(`${at(102, "* two")} * two`);

      await editor.run("(outline-show-all) (narrow-to-region (pos-bol 51) (pos-bol 53))");
      await terminal.expectScreen(`${at(51, "line 50")} line 50`, { not: "53:" });
    });

    test("are only the hash beside line numbers, and absent from a commit message", async () => {
      const { editor, terminal } = await openInEmacs({ files: { ".git/COMMIT_EDITMSG": "Subject\n" } });
      await editor.command("display-line-numbers-mode");
      await terminal.expectScreen(new RegExp(`^${hash("line 2")} +2 line 2$`, "m"));
      await editor.run(`(find-file ".git/COMMIT_EDITMSG")`);
      await terminal.expectScreen(/^Subject$/m);
    });

    test("toggle off and on, and go with the mode", async () => {
      const { editor, terminal, read } = await openInEmacs();
      await editor.command("hashline-toggle-anchors");
      await terminal.expectScreen(/^line 1$/m);
      await editor.command("hashline-toggle-anchors");
      await terminal.expectScreen(`${nth(1)} line 1`);

      await editor.command("global-hashline-mode");
      await terminal.expectScreen(/^line 1$/m, { not: nth(2) });
      await until(async () => (await read()).source === "disk");
    });

    test("are copied for a region, and jumped to", async () => {
      const { editor, terminal } = await openInEmacs();
      await terminal.keys("C-n", "C-Space", "C-n", "C-n");
      await editor.command("hashline-yank-anchors");
      await terminal.expectScreen("Copied");
      expect(await editor.value("(current-kill 0)")).toBe(`${FILE} ${nth(2)} ${nth(3)}`);

      await editor.command(`hashline-jump\n${row(5, "line 5")}`);
      await terminal.expectScreen("L5");
      await editor.command(`hashline-jump\n${at(2, "other")}`);
      await terminal.expectScreen(`is stale: the line is now ${nth(2)}`);
      await editor.command("hashline-jump\n99:abc");
      await terminal.expectScreen("There is no line 99");
      await editor.command("hashline-jump\n%s");
      await terminal.expectScreen('"%s" holds no anchor');
    });
  });

  test("grep lists unsaved text and closed files, and visits a match", async () => {
    const { editor, terminal } = await openInEmacs({ files: { "a closed.txt": "x\nneedle on disk\n" } });
    await terminal.type("needle ");
    await editor.command("hashline-grep\nne+dle");
    await terminal.expectScreen(row(2, "needle on disk"), row(1, "needle line 1"));

    await terminal.keys("n", "Enter");
    await terminal.expectScreen(`${at(2, "needle on disk")} needle on disk`);
    await editor.command("hashline-grep\n(");
    await terminal.expectScreen(/regular expression|regex/i);
  });

  describe("requests from Lisp", () => {
    test("a synchronous edit lands and is saved while the caller waits", async () => {
      const { box, editor } = await openInEmacs();

      const result = await editor.value(`(hashline-request :hashline/edit ${editOf(2)})`);
      expect(result).toMatchObject({ status: "applied", target: "buffer", saved: true });
      expect(box.text(FILE)).toContain("from Lisp");

      const code = `(condition-case refusal (hashline-request 'hashline/edit ${editOf(2)})
                      (jsonrpc-error (plist-get (alist-get 'jsonrpc-error-data (cdr refusal)) :code)))`;
      expect(await editor.value(code)).toBe("E_STALE_ANCHOR");
    });

    test("an asynchronous request calls back with a result or an error, even while the server starts", async () => {
      const { editor } = await openInEmacs();
      await editor.run(`(hashline-restart) (setq outcomes nil)
        (dolist (path (list "${FILE}" "missing" (current-buffer)))
          (hashline-request-async :hashline/read (list :path path)
            (lambda (result error) (push (or result error) outcomes))))`);

      await until(() => editor.value("(length= outcomes 3)"));
      expect(await editor.value("(vconcat outcomes)")).toEqual(
        expect.arrayContaining([
          expect.objectContaining({ source: "buffer", total_lines: 5 }),
          expect.objectContaining({ data: expect.objectContaining({ code: "E_NOT_FOUND" }) }),
          expect.objectContaining({ message: expect.stringContaining("Wrong type") }),
        ]),
      );
    });
  });

  describe("approval", () => {
    const settings = { confirm: true };

    test("shows the diff without taking the keyboard, and applies or rejects on a key", async () => {
      const { box, editor, terminal, edit } = await openInEmacs({ settings });
      const approved = edit({ start: nth(4), text: "proposed" });
      await terminal.expectScreen("+proposed", "-line 4");
      await terminal.type("y");
      await terminal.expectScreen("yline 1");
      await editor.save();
      await terminal.keys("C-x", "o", "C-c", "C-c");
      expect(await approved).toContain(SAVED);

      const rejected = edit({ start: nth(5), text: "unwanted" });
      await terminal.expectScreen("+unwanted");
      await terminal.keys("C-x", "o", "C-c", "C-k");
      expect(await rejected).toContain("E_DENIED");
      expect(box.text(FILE)).toBe("yline 1\nline 2\nline 3\nproposed\nline 5\n");
    });

    test("killing the diff rejects, and a cancelled request closes it", async () => {
      const { editor, terminal, edit } = await openInEmacs();
      await editor.run("(setq hashline-settings '(:confirm t)) (run-hooks 'post-command-hook)");
      await editor.run(`(setq cancel (hashline-request-async :hashline/edit ${editOf(2)} #'ignore))`);
      await terminal.expectScreen("+from Lisp");
      await editor.run("(funcall cancel)");
      await terminal.expectScreen("no longer waits", { not: "from Lisp" });

      const reply = edit({ start: nth(2), text: "unwanted" });
      await terminal.expectScreen("+unwanted");
      await editor.run(`(kill-buffer "*hashline approval*")`);
      expect(await reply).toContain("E_DENIED");
    });

    test("is asked in the minibuffer during a synchronous request", async () => {
      const lisp = `(defun test-edit () (interactive) (hashline-request :hashline/edit ${editOf(2)}))`;
      const { box, editor, terminal } = await openInEmacs({ settings, lisp });
      await editor.command("test-edit");
      await terminal.expectScreen("(yes or no)", "+from Lisp");

      await terminal.type("yes\n");
      await until(() => box.text(FILE).includes("from Lisp"));
    });
  });

  describe("a server that fails", () => {
    test("is replaced with the unsaved text intact, and its open question is closed", async () => {
      const { editor, terminal, read } = await openInEmacs({ settings: { confirm: true } });
      await terminal.type("typed ");
      await editor.run(`(hashline-request-async :hashline/edit ${editOf(2)} (lambda (_ error) (setq failure error)))`);
      await terminal.expectScreen("+from Lisp");

      await editor.run(`(signal-process ${SERVER_PID} 'kill)`);
      await until(async () => (await read()).content?.includes("typed line 1"));
      expect(await editor.value("failure")).toMatchObject({ message: "Server died" });
      await terminal.expectScreen({ not: "from Lisp" });
    });

    test.each([
      ["is missing", `("no-such-program")`, "Cannot find no-such-program"],
      ["keeps stopping", `(${quoted(process.execPath)} "-e" "throw Error('bad ' + 'start')")`, "Error: bad start"],
    ])("and %s is reported, and typing goes on", async (_, command, warning) => {
      const box = sandbox({ [FILE]: "text\n" });
      const editor = await emacs.start(box, FILE, { lisp: `(setq hashline-command '${command})` });
      await editor.terminal.expectScreen("hashline-restart");
      expect(await editor.value(`(with-current-buffer "*Warnings*" (buffer-string))`)).toContain(warning);

      await editor.terminal.type("more ");
      await editor.terminal.expectScreen("more text");
      await expect(editor.run("(hashline-request :hashline/tools nil)")).rejects.toThrow(/Cannot find|has stopped/);
    });
  });

  test("gptel's tools read, edit and report failure (against a stand-in for gptel)", async () => {
    const lisp = fs.readFileSync(new URL("emacs/gptel-stand-in.el", import.meta.url), "utf8");
    const { box, editor } = await openInEmacs({ lisp });
    const call = (name, args) => editor.value(`(test-gptel-call "hashline_${name}" ${quoted(JSON.stringify(args))})`);

    const names = await editor.value(
      "(vconcat (mapcar (lambda (tool) (plist-get tool :name)) (hashline-gptel-tools)))",
    );
    const { tools } = await editor.value("(hashline-request :hashline/tools nil)");
    expect(names).toEqual(tools.map(({ name }) => name));
    expect(await call("read", { path: FILE, offset: 2, limit: null, outline: false })).toContain(row(2, "line 2"));
    const change = { path: FILE, ops: [{ start: nth(2), end: null, text: "from gptel" }] };
    expect(await call("edit", change)).toContain(SAVED);
    expect(box.text(FILE)).toContain("from gptel");
    expect(await call("edit", change)).toContain("E_STALE_ANCHOR");
    expect(await call("undo", {})).toContain(SAVED);
    expect(box.text(FILE)).toBe(numbered(5));

    await editor.run(`(hashline-gptel-tools "numbered")`);
    expect(await call("read", { path: FILE })).toContain("2\tline 2");
    await call("edit", { path: FILE, ops: [{ start: "2 line", text: "by number" }] });
    expect(box.text(FILE)).toContain("line 1\nby number\n");

    await editor.run(`(global-hashline-mode -1) (setq hashline-command '("no-such-program"))`);
    expect(await call("read", { path: FILE })).toContain("The tool failed: Cannot find");
  });
});
