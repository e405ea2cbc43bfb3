import fs from "node:fs";
import { describeWith } from "../support/programs.js";
import { at, nth, numbered, parseRows, row } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { openInEmacs } from "./support/emacs-session.js";
import { EMACS_PROGRAMS, quoted } from "./support/emacs.js";
import { expectDisk, FILE, NOT_SAVED, SAVED, untilAgentSees } from "./support/suite.js";

const linesOf = ({ content }) => parseRows(content).map(({ text }) => text);
const RANDOM_CHANGES = new URL("emacs/random-changes.el", import.meta.url);

describeWith(EMACS_PROGRAMS, "Emacs buffers", () => {
  test("the server's text does not drift, however the buffer is changed", async () => {
    const { editor } = await openInEmacs();
    await editor.run(fs.readFileSync(RANDOM_CHANGES, "utf8"));

    expect(await editor.value("(test-random-changes 150)")).toEqual({ compared: 150, drifted: [] });
  });

  test("an edit is refused if the buffer changes after the server checked it", async () => {
    const lisp = `(advice-add 'hashline--handle :before
                    (lambda (method _) (when (eq method 'workspace/applyEdit)
                      (with-current-buffer "${FILE}"
                        (let ((inhibit-modification-hooks t)) (goto-char 1) (insert "typed\\n"))))))`;
    const { editor, edit } = await openInEmacs({ lisp });

    expect(await edit({ start: nth(2), text: "x" })).toMatch(/E_EDITOR_REFUSED.*typed just as/s);
    expect(await editor.text()).toBe(`typed\n${numbered(5)}`);
  });

  test.each([
    ["utf-8", "U+FFFD"],
    ["raw-text", "only ASCII"],
  ])("raw bytes in a %s buffer survive an edit beside them, and are never copied wrongly", async (coding, reason) => {
    const lisp = `(modify-coding-system-alist 'file "notes" '${coding})`;
    const { editor, edit } = await openInEmacs({ text: Buffer.from("one\nraw \xff\xfe", "latin1"), lisp });

    expect(await edit({ op: "insert_tail", text: "tail" })).toContain("Edited");
    const bytes = await editor.value("(base64-encode-string (encode-coding-string (buffer-string) 'utf-8))");
    expect(Buffer.from(bytes, "base64").toString("latin1")).toBe("one\nraw \xff\xfe\ntail");
    expect(await edit({ op: "insert_head", from: at(2, "raw \ufffd\ufffd") })).toContain(reason);
  });

  test("a narrowed buffer is edited whole, and stays narrowed to its text", async () => {
    const { box, editor, edit } = await openInEmacs();
    await editor.run("(narrow-to-region (pos-bol 2) (pos-bol 4))");

    const ops = [1, 3, 4].map((line) => ({ start: nth(line), text: `new ${line}` }));
    expect(await edit(...ops)).toContain(SAVED);
    expect(box.text(FILE)).toBe("new 1\nline 2\nnew 3\nnew 4\nline 5\n");
    expect(await editor.value("(buffer-string)")).toBe("line 2\nnew 3\n");
  });

  test("a read-only buffer refuses, and read-only text undoes the ops before it", async () => {
    const { editor, edit } = await openInEmacs();
    await editor.run("(read-only-mode 1)");
    expect(await edit({ start: nth(2), text: "x" })).toMatch(/E_EDITOR_REFUSED.*read-only/s);

    await editor.run("(read-only-mode -1) (with-silent-modifications (put-text-property 1 7 'read-only t))");
    const reply = await edit({ start: nth(1), text: "x" }, { start: nth(4), text: "y" });
    expect(reply).toMatch(/E_EDITOR_REFUSED.*read-only/s);
    expect(await editor.text()).toBe(numbered(5));
    expect(await editor.value("(buffer-modified-p)")).toBe(null);
  });

  test("point follows its line through a replaced range, an insertion at it, and undo", async () => {
    const { editor, terminal, edit } = await openInEmacs();
    const afterPoint = () => editor.value("(buffer-substring (point) (pos-eol))");
    await editor.run("(goto-char (pos-bol 3))");

    await edit({ op: "insert_before", start: nth(3), text: "line 2.5" });
    expect(await afterPoint()).toBe("line 3");
    await editor.run("(forward-char 2)");
    await edit({ start: nth(2), end: at(5, "line 4"), text: "a\nb\nc\nline 3\nd" });
    expect(await afterPoint()).toBe("ne 3");
    await editor.undo();
    await terminal.expectScreen("line 2.5", "line 4");
    expect(await afterPoint()).toBe("ne 3");
  });

  test("markers stay on lines that change", async () => {
    const { editor, edit } = await openInEmacs();
    await editor.run("(setq test-markers (mapcar (lambda (line) (copy-marker (+ 2 (pos-bol line)))) '(2 3 4)))");
    await edit({ start: nth(2), end: nth(4), text: "line 2!\nline 3!\nadded\nline 4!" });

    const rests = "(mapcar (lambda (at) (goto-char at) (buffer-substring at (pos-eol))) test-markers)";
    expect(await editor.value(`(vconcat ${rests})`)).toEqual(["ne 2!", "ne 3!", "ne 4!"]);
  });

  test("a find keeps markers and point further along the line", async () => {
    const { editor, edit } = await openInEmacs({ text: "😀 old rest\n" });
    await editor.run("(setq test-marker (copy-marker 7)) (goto-char 10)");
    await edit({ find: "old", text: "much newer" });

    expect(await editor.value("(buffer-substring test-marker (point))")).toBe("res");
  });

  test("typing on either side of an edit is undone apart from it", async () => {
    const { editor, terminal, agent, edit } = await openInEmacs();
    await terminal.type("a");
    await untilAgentSees(agent, FILE, "aline 1");
    await edit({ start: nth(3), text: "edited" });
    await terminal.type("b");
    await terminal.expectScreen("abline 1");

    await editor.undo();
    await terminal.expectScreen(" aline 1", "edited");
    await editor.undo();
    await terminal.expectScreen("line 3", " aline 1");
  });

  test("a buffer is followed through a new major mode, a revert, a new name and its end", async () => {
    const { box, editor, terminal, read } = await openInEmacs();
    await editor.command("emacs-lisp-mode");
    await terminal.type("typed");
    await terminal.expectScreen(`${at(1, "typedline 1")} typedline 1`);
    expect(linesOf(await read())[0]).toBe("typedline 1");

    await editor.run("(revert-buffer t t)");
    expect(await read()).toMatchObject({ source: "buffer", warnings: [] });
    expect(linesOf(await read())[0]).toBe("line 1");

    await editor.run(`(write-file ${quoted(box.path("renamed.txt"))})`);
    await until(async () => (await read("renamed.txt")).source === "buffer");
    expect((await read()).source).toBe("disk");

    await editor.run("(kill-buffer)");
    await until(async () => (await read("renamed.txt")).source === "disk");
  });

  test("a buffer that is given a file is shared, and a hex dump is not", async () => {
    const { box, editor, read } = await openInEmacs();
    await editor.run("(hexl-mode)");
    await until(async () => (await read()).source === "disk");

    await editor.run(`(switch-to-buffer "fresh") (insert "new\\n") (write-file ${quoted(box.path("fresh"))})`);
    await until(async () => (await read("fresh")).source === "buffer");
    expect((await read("fresh")).content).toBe(row(1, "new"));
  });

  test("a file of another project is shared, and requests from it start there", async () => {
    const { box, editor, read } = await openInEmacs({ files: { "../other/.git/HEAD": "", "../other/a.txt": "a\n" } });
    await editor.run(`(find-file ${quoted(box.path("../other/a.txt"))}) (insert "unsaved ")`);

    const result = await editor.value(`(hashline-request "hashline/read" '(:path "a.txt"))`);
    expect(result).toMatchObject({ source: "buffer", content: row(1, "unsaved a") });
    expect((await read()).source).toBe("buffer");
  });

  test("an edit to a buffer that is out of sight is announced", async () => {
    const { editor, terminal, edit } = await openInEmacs();
    await editor.run('(switch-to-buffer "*scratch*")');

    expect(await edit({ start: nth(2), text: "edited" })).toContain(SAVED);
    await terminal.expectScreen(`an agent edited ${FILE}`);
  });

  test("opening a file in the home folder does not open that folder to agents", async () => {
    const { box, editor } = await openInEmacs({ files: { "../home/.profile": "", "../home/private": "x\n" } });
    await editor.run(`(find-file "~/.profile")`);

    const request = `(hashline-request :hashline/read '(:path ${quoted(`${box.home}/private`)}))`;
    await expect(editor.run(request)).rejects.toThrow("E_FORBIDDEN");
  });

  describe("saving", () => {
    test("after format-on-save the fresh rows describe the real text", async () => {
      const lisp = `(add-hook 'before-save-hook
                      (lambda () (delete-trailing-whitespace) (save-excursion (goto-char 1) (insert "header\\n"))))`;
      const { box, edit } = await openInEmacs({ lisp });

      const reply = await edit({ start: nth(2), text: "padded   " });
      expect(box.text(FILE)).toBe(`header\n${numbered(5).replace("line 2", "padded")}`);
      expect(reply).toContain(SAVED);
      expect(reply).toContain("W_REFORMATTED");
      expect(reply).toContain(`${row(2, "line 1")}\n${row(3, "padded")}\n`);
    });

    test("a save that needs an answer is left to the person, who is not interrupted", async () => {
      const { box, editor, terminal, edit } = await openInEmacs({ text: "line 1\nline 2" });
      await editor.run("(setq-local require-final-newline 'ask)");

      expect(await edit({ start: nth(2), text: "edited" })).toContain(NOT_SAVED);
      await terminal.expectScreen("needs an answer from you");
      await terminal.type("yes ");
      await terminal.expectScreen("yes line 1");
      expect(box.text(FILE)).toBe("line 1\nline 2");
    });

    test("an edit never makes Emacs save the file in another encoding", async () => {
      const latin1 = Buffer.from("caf\xe9\nline 2\n", "latin1");
      const { box, terminal, edit } = await openInEmacs({ text: latin1 });

      expect(await edit({ start: nth(2), text: "日本語" })).toContain(NOT_SAVED);
      await terminal.expectScreen("does not fit iso-latin-1");
      expect(box.bytes(FILE)).toEqual(latin1);
    });

    test("a buffer counts as clean again once the typing is undone", async () => {
      const { editor, terminal, edit } = await openInEmacs();
      await terminal.type("x");
      await editor.undo();
      await terminal.expectScreen("Undo");

      expect(await edit({ start: nth(2), text: "edited" })).toContain(SAVED);
    });

    test("a clean buffer that is behind the disk is reloaded, and an unsaved one is kept", async () => {
      const { box, editor, terminal, agent, edit } = await openInEmacs();
      box.write(FILE, "from outside\n");
      await agent.call("read", { path: FILE });
      await terminal.expectScreen("from outside");

      await terminal.type("typed ");
      await terminal.expectScreen("typed ");
      box.write(FILE, "outside again\n");
      expect(await edit({ op: "insert_tail", text: "edited" })).toContain("W_DISK_CHANGED");
      expect(await editor.text()).toMatch(/typed .*edited/s);
      expect(box.text(FILE)).toBe("outside again\n");
    });

    test("a file that was only touched is edited and saved without a question", async () => {
      const { box, edit } = await openInEmacs();
      fs.utimesSync(box.path(FILE), 1e9, 1e9);

      expect(await edit({ start: nth(2), text: "edited" })).toContain(SAVED);
      await expectDisk(box, FILE, numbered(5).replace("line 2", "edited"));
    });
  });
});
