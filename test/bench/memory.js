import { FakeEditor } from "../support/fake-editor.js";
import { at } from "../support/rows.js";
import { sourceText } from "./corpus.js";
import { addsAtMost, atMostTimes, inSandbox, peakMegabytes, requireSeen, Target } from "./measure.js";

/** 900,000 lines in 95 MB, just under the largest file that is read. */
function hugeText() {
  const lines = sourceText(900_000).split("\n", 900_000);
  const padding = Math.round((95 * 2 ** 20 - Buffer.byteLength(lines.join("\n"))) / lines.length);
  return lines.map((line) => `${" ".repeat(padding)}${line}\n`).join("");
}

export async function* memory() {
  const target = new Target(hugeText());
  yield await inSandbox({ f: target.text }, async (box) => {
    const editor = await FakeEditor.start(box);
    await editor.read("f", { offset: target.line });
    for (let round = 0; round < 10; round++) requireSeen(await editor.edit("f", target.ops(round)));
    return atMostTimes(
      "Peak memory, a read and 10 edits of 900k lines",
      4,
      peakMegabytes(editor.server.pid),
      ["the file", Buffer.byteLength(target.text) / 2 ** 20],
      "MB",
    );
  });
}

/** 10,000 edits write tens of gigabytes, which would wear a real disk. */
const IN_RAM = { parent: "/dev/shm" };

function growth(work, files, run) {
  const measure = async (box) => {
    const editor = await FakeEditor.start(box);
    const idle = peakMegabytes(editor.server.pid);
    await run(editor);
    return addsAtMost(`Peak memory, ${work}`, 256, peakMegabytes(editor.server.pid), ["idle", idle], "MB");
  };
  return inSandbox(files, measure, IN_RAM);
}

export async function* guardMemory() {
  const text = sourceText(100_000);
  yield await growth("10,000 edits of a 100k-line file", { f: text }, async (editor) => {
    const lines = text.split("\n");
    // From the bottom up, each adding a line, so that every edit makes a new version with new fresh rows.
    for (let line = 100_000; line > 0; line -= 10)
      await editor.edit("f", [{ op: "insert_after", start: at(line, lines[line - 1]), text: "// added" }]);
  });

  const page = sourceText(1000);
  const names = Array.from({ length: 10_000 }, (_, i) => `d${i % 100}/f${i}`);
  yield await growth(
    "reads of 10,000 files of 1,000 lines",
    Object.fromEntries(names.map((name) => [name, page])),
    async (editor) => {
      for (const name of names) await editor.read(name);
    },
  );
}

export async function* pagingMemory() {
  yield await growth("paging through all of a 95 MB file", { f: hugeText() }, async (editor) => {
    let rows = 0;
    for (let offset = 1; offset;) {
      const page = await editor.read("f", { offset });
      rows += page.content.split("\n").length;
      offset = page.next_offset;
    }
    if (rows !== 900_000) throw new Error(`The pages held ${rows} rows`);
  });
}
