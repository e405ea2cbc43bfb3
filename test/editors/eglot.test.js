import fs from "node:fs";
import path from "node:path";
import { codeIn } from "../support/docs.js";
import { describeWith } from "../support/programs.js";
import { nth, numbered } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";
import { EMACS_PROGRAMS, quoted, startEmacs } from "./support/emacs.js";
import { expectDisk, FILE, NOT_SAVED, startEditorAndAgent, untilAgentSees } from "./support/suite.js";

function documentedLines() {
  const lines = codeIn("docs/reference/editors.md", "elisp").find((code) => code.startsWith("(require 'eglot)"));
  if (!lines) throw new Error("docs/reference/editors.md has no set-up for plain eglot");
  return lines;
}

const eglot = {
  name: "eglot",
  start(box, file) {
    const program = path.join(box.home, "hashline-lsp");
    fs.writeFileSync(program, `#!/usr/bin/env node\nrequire(${JSON.stringify(EXECUTABLE)});\n`, { mode: 0o755 });
    return startEmacs(box, file, `(push ${quoted(box.home)} exec-path)\n${documentedLines()}`);
  },
};

describeWith(EMACS_PROGRAMS, "Plain eglot", () => {
  test("shows anchors, and an agent edits the unsaved buffer, which undo reverts", async () => {
    const box = sandbox({ [FILE]: numbered(3) });
    const { editor, agent, edit } = await startEditorAndAgent(eglot, box, FILE);
    await editor.terminal.type("typed ");
    // eglot sets no undo boundary, so without another command the typing would be undone with the edit.
    await editor.terminal.keys("C-n");
    await editor.terminal.expectScreen("L2");
    await editor.terminal.expectScreen(`${nth(2)} line 2`);
    await untilAgentSees(agent, FILE, "typed line 1");

    expect(await edit({ start: nth(3), text: "by the agent" })).toContain(NOT_SAVED);
    await editor.terminal.expectScreen("by the agent");
    expect(box.text(FILE)).toBe(numbered(3));

    await editor.undo();
    await editor.save();
    await expectDisk(box, FILE, `typed ${numbered(3)}`);
  });

  test("keeps CRLF and emoji exact", async () => {
    const box = sandbox({ [FILE]: "line 1\r\nline 2\r\n😀 end" });
    const { editor, edit } = await startEditorAndAgent(eglot, box, FILE);

    expect(await edit({ start: nth(1), text: "a\nb" }, { op: "insert_tail", text: "🎉" })).toContain("Edited");
    await editor.save();
    await expectDisk(box, FILE, "a\r\nb\r\nline 2\r\n😀 end\r\n🎉");
  });
});
