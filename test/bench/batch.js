import { FakeEditor } from "../support/fake-editor.js";
import { findProgram } from "../support/programs.js";
import { at } from "../support/rows.js";
import { EXECUTABLE } from "../support/sandbox.js";
import { atMostTimes, inSandbox, timed } from "./measure.js";

const WORK = "A batch of 6,000 files with 1,024 descriptors";

export async function* batch() {
  if (!findProgram("prlimit")) {
    yield [WORK, "not run: prlimit is not on PATH", "", "", "", ""];
    return;
  }
  const [large, small] = [await editAndUndo(6000), await editAndUndo(600)];
  yield atMostTimes(WORK, 20, large.edit, ["600 files", small.edit]);
  yield atMostTimes("The undo of that batch", 20, large.undo, ["600 files", small.undo]);
}

function editAndUndo(count) {
  const names = Array.from({ length: count }, (_, i) => `d${i % 60}/f${i}.txt`);
  const each = (value) => Object.fromEntries(names.map((name) => [name, value]));
  return inSandbox(each("old\n"), async (box) => {
    // The hard limit too, since Node raises its own soft limit to that.
    const command = ["prlimit", "--nofile=1024:1024", process.execPath, EXECUTABLE, "--stdio"];
    const editor = await FakeEditor.start(box, { command });
    await editor.read(names[0]);
    const step = async (request, text) => {
      const ms = await timed(request);
      if (!names.every((name) => box.text(name) === text)) throw new Error(`Not every file holds ${text}`);
      return ms;
    };
    const edit = await step(() => editor.batch(each([{ start: at(1, "old"), text: "new" }])), "new\n");
    return { edit, undo: await step(() => editor.undo(), "old\n") };
  });
}
