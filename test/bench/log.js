import { execFileSync } from "node:child_process";
import { FakeEditor } from "../support/fake-editor.js";
import { numbered } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { sourceText } from "./corpus.js";
import { atMost, inSandbox, median, race, Target, timed } from "./measure.js";

const FILES = 1000;
const PLUGIN = { plugin: { review: true } };

/** The milliseconds from `initialized` to the first list, in a new server each time. */
async function firstList(records) {
  const files = Object.fromEntries(
    Array.from({ length: FILES }, (_, i) => [`d${i % 30}/f${i}`, `${i}\n${numbered(300)}`]),
  );
  const names = Object.keys(files);
  return inSandbox(files, async (box) => {
    const agent = await FakeEditor.start(box);
    for (let n = 0; n < records; n++) {
      const line = 2 * Math.floor(n / FILES) + 1;
      await agent.edit(names[n % FILES], [{ find: `line ${line}`, text: `edited ${n}`, word: true }]);
    }
    const { list } = await race(
      {
        async list() {
          const editor = await FakeEditor.start(box);
          let changes;
          const ms = await timed(async () => ({ changes } = await editor.request("hashline/changes", {})));
          if (changes.length !== records) throw new Error(`${changes.length} changes are listed`);
          editor.server.kill();
          return { ms };
        },
      },
      { rounds: 5, warmUp: 1 },
    );
    return list;
  });
}

export async function* logList() {
  yield atMost("The first list: 10,000 unreviewed edits over 1,000 files", 500, await firstList(10_000));
}

export async function* logSize() {
  const target = new Target(sourceText(200_000).slice(0, 4 * 2 ** 20));
  yield await inSandbox({ "a.txt": target.text }, async (box) => {
    const editor = await FakeEditor.start(box);
    for (let round = 0; round < 1000; round++) await editor.edit("a.txt", target.ops(round));
    const kilobytes = Number.parseInt(execFileSync("du", ["-sk", box.home], { encoding: "utf8" }), 10);
    return atMost("Stored for 1,000 one-line edits of a 4 MB file", 20, kilobytes / 1024, "MB");
  });
}

export async function* logNews() {
  yield await inSandbox({ f: numbered(100) }, async (box) => {
    const agent = await FakeEditor.start(box, { settings: { bridge: false } });
    const editor = await FakeEditor.start(box, { ...PLUGIN, settings: { bridge: false } });
    const times = [];
    for (let count = 1; count <= 41; count++) {
      await agent.edit("f", [{ find: `line ${2 * count}`, text: "edited", word: true }]);
      times.push(await timed(() => until(() => editor.sent("hashline/didChangeChanges").at(-1)?.count === count)));
    }
    return atMost("From an edit's reply until another editor is told, by the log alone", 250, median(times));
  });
}
