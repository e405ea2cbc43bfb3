import { startMcp } from "../support/mcp-client.js";
import { findProgram } from "../support/programs.js";
import { at } from "../support/rows.js";
import { addsAtMost } from "./measure.js";
import { measure as inEmacs } from "./typing-emacs.js";
import { measure as inNeovim } from "./typing-neovim.js";

const FILE = "large.js";

const EDITORS = [
  { name: "Neovim", program: "nvim", measure: inNeovim, keepAll: ":Hashline keep all\n" },
  { name: "Emacs", program: "emacs", measure: inEmacs, keepAll: "\x1bxhashline-keep-all\n" },
];

/** What the plugins' marks add to a keystroke. Both runs make the same edit, and one then keeps it. */
export async function* marks() {
  for (const { name, program, measure, keepAll } of EDITORS) {
    const work = `A keystroke in ${name} among 10,000 marked hunks, 100k lines`;
    if (!findProgram(program)) {
      yield [work, `not run: ${program} is not on PATH`, "", "", "", ""];
      continue;
    }
    const marked = await measure({ plugin: true, prepare: changeEveryTenthLine });
    const kept = await measure({
      plugin: true,
      async prepare(box, terminal) {
        await changeEveryTenthLine(box, terminal);
        await terminal.type(keepAll);
        await terminal.expectScreen("kept 10000 changes", { not: "▎" });
      },
    });
    yield addsAtMost(work, 1, marked, ["with none", kept]);
  }
}

async function changeEveryTenthLine(box, terminal) {
  const lines = box.text(FILE).split("\n", 100_000);
  const ops = lines.flatMap((line, i) => (i % 10 ? [] : { start: at(i + 1, line), text: `${line} // edited` }));
  const { text, failed } = await (await startMcp(box)).call("edit", { path: FILE, ops });
  if (failed) throw new Error(text);
  await terminal.expectScreen("▎");
}
