import fs from "node:fs";
import path from "node:path";
import { codeIn } from "../support/docs.js";
import { describeWith } from "../support/programs.js";
import { nth, numbered } from "../support/rows.js";
import { EXECUTABLE, sandbox } from "../support/sandbox.js";
import { EMACS_PROGRAMS, quoted, startEmacs } from "./support/emacs.js";
import { FILE, startEditorAndAgent, untilAgentSees } from "./support/suite.js";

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
  test("shows anchors, and an agent reads unsaved text but may not edit it", async () => {
    const box = sandbox({ [FILE]: numbered(3) });
    const { editor, agent, edit } = await startEditorAndAgent(eglot, box, FILE);
    await editor.terminal.type("typed ");
    await editor.terminal.expectScreen(`${nth(2)} line 2`);
    await untilAgentSees(agent, FILE, "typed line 1");

    expect(await edit({ start: nth(3), text: "new" })).toMatch(/E_UNSAVED_BUFFER.*package hashline/);
    expect([await editor.text(), box.text(FILE)]).toEqual([`typed ${numbered(3)}`, numbered(3)]);
  });

  test("a saved file is edited on disk, never in the buffer", async () => {
    const box = sandbox({ [FILE]: numbered(2) });
    const { editor, edit } = await startEditorAndAgent(eglot, box, FILE);

    expect(await edit({ start: nth(1), text: "a\nb" })).toContain("on disk");
    expect([await editor.text(), box.text(FILE)]).toEqual([numbered(2), "a\nb\nline 2\n"]);
    await editor.terminal.expectScreen("reload its buffer");
  });
});
