import { describeWith } from "../support/programs.js";
import { nth, numbered } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { openInEmacs } from "./support/emacs-session.js";
import { emacs, EMACS_PROGRAMS } from "./support/emacs.js";
import { ALL_CHANGED, CLOSED, reviewSuite, startWithChanges } from "./support/suite-review.js";
import { clashSuite, scopeSuite } from "./support/suite-clash.js";
import { shellSuite } from "./support/suite-shell.js";
import { afterTwoTurns, viewSuite } from "./support/suite-view.js";
import { FILE, startEditorAndAgent } from "./support/suite.js";

describeWith(EMACS_PROGRAMS, "Review in Emacs", () => {
  reviewSuite(emacs);
  viewSuite(emacs);
  shellSuite(emacs);
  clashSuite(emacs);
  scopeSuite(emacs);

  test("a buffer that is in no project reviews the one that has changes", async () => {
    const { editor } = await startEditorAndAgent(emacs, (await afterTwoTurns()).box, FILE);
    await editor.terminal.expectScreen("2 changes to review");
    await editor.run('(switch-to-buffer "*scratch*") (setq default-directory "~/")');
    await editor.openView();
    await editor.terminal.expectScreen("2 changes in 1 file");
  });

  test("with no file open, a review is of the folder that Emacs is in, and outside a project it says so", async () => {
    const editor = await emacs.start((await afterTwoTurns()).box, "--no-splash");
    await editor.run('(switch-to-buffer "outside") (setq default-directory "~/")');
    await editor.openView();
    await editor.terminal.expectScreen("is in no project");
    await editor.run('(switch-to-buffer "*scratch*")');
    await editor.openView();
    await editor.terminal.expectScreen("2 changes in 1 file");
  });

  test("fido shows the turns newest first", async () => {
    const options = { lisp: "(fido-vertical-mode 1)" };
    const { box, shell } = await afterTwoTurns();
    await shell.prompt("One more");
    await shell.run(`sed -i 's/line 7/seven/' '${FILE}'`);
    const { editor } = await startEditorAndAgent(emacs, box, FILE, options);
    await editor.command("hashline-turns");
    await editor.terminal.expectScreen(/One more.*\n.*Spell out eleven.*\n.*Spell out two/);
  });

  test("the review buffer jumps, keeps and reverts, and it and the mode line stay up to date", async () => {
    const { box, editor, terminal } = await startWithChanges(emacs);
    await editor.review("review");
    await terminal.expectScreen("@@ -2,1 +2,2 @@\n line 1\n-line 2\n+two\n+two more\n line 3", "#4");

    await terminal.keys("k");
    await terminal.expectScreen("#3", `${FILE}  +1 -2`, { not: "+two" });
    await terminal.keys("r");
    await terminal.expectScreen("#2", "@@ -9,1 +9,1 @@", { not: "-line 5" });
    expect(box.text(FILE)).toBe(ALL_CHANGED.replace("line 6", "line 5\nline 6"));

    await terminal.keys("n", "Enter");
    await terminal.expectScreen("▎three", "L3");
    await editor.revertAll();
    await terminal.expectScreen("reverted 2 changes", "No changes to review");
    expect(box.text(CLOSED)).toBe(numbered(3));
  });

  test("an edit flashes its lines and runs a hook, and a new server marks the change again", async () => {
    const lisp = `(defun test-flashed () (eq (get-char-property 8 'face (get-buffer "${FILE}")) 'hashline-flash))
      (defvar test-seen nil)
      (add-hook 'hashline-after-edit-functions
                (lambda (files) (setq test-seen (vector (format "%S" files) (test-flashed)))))`;
    const { box, editor, terminal, edit } = await openInEmacs({ lisp });
    await editor.command("hashline-toggle-anchors");
    await edit({ start: nth(2), text: "x\ny" });

    const files = `((:file "${box.path(FILE)}" :target "buffer" :ranges ((2 3))))`;
    expect(await until(() => editor.value("test-seen"))).toEqual([files, true]);
    await until(() => editor.value("(not (test-flashed))"));
    await terminal.expectScreen("\n line 1\n▎x\n▎y\n line 3\n");
    await editor.command("hashline-restart");
    await terminal.expectScreen("\n line 1\n▎x\n▎y\n", "1 change to review");
  });

  test("RET in the last diff goes to that line", async () => {
    const { editor, terminal } = await startWithChanges(emacs);
    await editor.showLastDiff();
    await terminal.expectScreen("+two more");
    await editor.run(`(select-window (get-buffer-window "*hashline diff*")) (search-forward "+thr")`);
    await terminal.keys("Enter");
    await terminal.expectScreen("▎three");
  });
});
