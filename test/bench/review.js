import { FakeEditor } from "../support/fake-editor.js";
import { at } from "../support/rows.js";
import { sourceText } from "./corpus.js";
import { addsAtMost, inSandbox, race } from "./measure.js";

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
