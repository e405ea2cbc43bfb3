import { HeadlessNeovim } from "../editors/support/neovim-headless.js";
import { FakeEditor } from "../support/fake-editor.js";
import { findProgram } from "../support/programs.js";
import { at, numbered } from "../support/rows.js";
import { sourceText } from "./corpus.js";
import { addsAtMost, atMost, inSandbox, race } from "./measure.js";

const HUNKS = 10_000;

export async function* review() {
  const text = sourceText(10 * HUNKS);
  const ops = text
    .split("\n", 10 * HUNKS)
    .flatMap((line, i) => (i % 10 ? [] : { start: at(i + 1, line), text: `// edited ${i}` }));
  yield await inSandbox({ marked: text, kept: text }, async (box) => {
    const typistIn = async (name) => {
      const editor = await FakeEditor.start(box, { plugin: { review: true }, settings: { bridge: false } });
      await editor.edit(name, ops);
      if (name === "kept") await editor.request("hashline/keep", {});
      const { uri } = editor.open(name);
      const { changes } = await editor.request("hashline/changes", { path: name });
      if (changes.length !== (name === "kept" ? 0 : HUNKS)) throw new Error(`${name} has ${changes.length} hunks`);
      // A new line, so that half of the hunks move.
      const position = { line: 5 * HUNKS + 5, character: 0 };
      const contentChanges = [{ range: { start: position, end: position }, text: "\n" }];
      return (round) => {
        editor.notify("textDocument/didChange", { textDocument: { uri, version: round + 2 }, contentChanges });
        return editor.settle();
      };
    };
    const { marked, kept } = await race(
      { marked: await typistIn("marked"), kept: await typistIn("kept") },
      { rounds: 301 },
    );
    return addsAtMost("A keystroke among 10,000 hunks to review, 100k lines", 1, marked, ["with none", kept]);
  });
}

/** From the command until the view's buffer holds every hunk. */
const OPEN_VIEW = `
  local started = vim.uv.hrtime()
  vim.cmd("Hashline view")
  assert(vim.wait(10000, function() return vim.api.nvim_buf_line_count(0) > 2000 end, 1))
  vim.cmd.redraw()
  local ms = (vim.uv.hrtime() - started) / 1e6
  vim.cmd("normal q")
  return ms`;

export async function* view() {
  if (!findProgram("nvim")) return void process.stderr.write("Skipping the view's row: it needs Neovim\n");
  const names = Array.from({ length: 50 }, (_, i) => `f${i}`);
  const ops = Array.from({ length: 20 }, (_, i) => ({ find: `line ${10 * i + 1}`, text: `line ${i} new`, word: true }));
  yield await inSandbox(Object.fromEntries(names.map((name) => [name, numbered(200)])), async (box) => {
    await (await FakeEditor.start(box)).batch(Object.fromEntries(names.map((name) => [name, ops])));
    const nvim = await HeadlessNeovim.start(box, ["f0"]);
    const { open } = await race({ open: async () => ({ ms: await nvim.lua(OPEN_VIEW) }) }, { rounds: 7, warmUp: 0 });
    return atMost("Opening the view in Neovim, 1,000 hunks in 50 files", 300, open);
  });
}
