import { FakeEditor } from "../support/fake-editor.js";
import { sourceText } from "./corpus.js";
import {
  atMostTimes,
  BARE_WRITE,
  inSandbox,
  peakMegabytes,
  race,
  requireSeen,
  rewrite,
  Target,
  timed,
} from "./measure.js";

const NUMBERED = { format: "numbered" };
const [ROUNDS, WARM_UP] = [61, 30];
const SHIFT = "// a line on top\n";

export async function* numberedEdit() {
  const target = new Target(sourceText(100_000));
  const followed = async (editor, round) =>
    requireSeen(
      await editor.edit("a", [{ start: `${target.line} const edited`, text: target.at(round + 1) }], NUMBERED),
    );
  const found = (editor, round) => editor.edit("a", [{ find: target.at(round), text: target.at(round + 1) }], NUMBERED);

  for (const { work, edit, shiftsEachRound } of [
    { work: "A numbered edit after the caller's own shift", edit: followed },
    { work: "A numbered edit after someone else's shift", edit: followed, shiftsEachRound: true },
    { work: "A `find` in the whole file", edit: found },
  ]) {
    yield await inSandbox({ a: target.text, b: target.text }, async (box) => {
      const editor = await FakeEditor.start(box);
      await editor.read("a", { ...NUMBERED, offset: target.line, limit: 1 });
      await editor.edit("a", [{ op: "insert_head", text: SHIFT }], NUMBERED);
      const contender = (name, write) => async (round) => {
        if (shiftsEachRound) box.write(name, SHIFT + box.text(name));
        return { ms: await timed(() => write(round)) };
      };
      const { ours, floor } = await race(
        { ours: contender("a", (round) => edit(editor, round)), floor: contender("b", () => rewrite(box.path("b"))) },
        { rounds: ROUNDS, warmUp: WARM_UP },
      );
      const edits = ROUNDS + WARM_UP;
      const expected =
        SHIFT.repeat(shiftsEachRound ? 1 + edits : 1) + target.text.replace(target.at(0), target.at(edits));
      if (box.text("a") !== expected) throw new Error(`${work} left the wrong text`);
      return atMostTimes(`${work}, 100k lines`, 2.5, ours, [BARE_WRITE, floor]);
    });
  }
}

/** Ten times the text and the matches, for about ten times the time and memory. */
export async function* findAll() {
  const piece = (name, ending) => `total = total + ${name}(1234567890, 1234567890);`.padEnd(49) + ending;
  for (const [work, tenth, ending, matches] of [
    ["1M matches in a 50 MB line", "100k in 5 MB", " ", 1_000_000],
    ["100k matches in 100k lines", "10k in 10k", "\n", 100_000],
  ]) {
    const growth = {};
    const contender = (count) => () =>
      inSandbox({ f: piece("before", ending).repeat(count), warm: "a\n" }, async (box) => {
        const editor = await FakeEditor.start(box);
        await editor.edit("warm", [{ find: "a", text: "b", all: true }], NUMBERED);
        const idle = peakMegabytes(editor.server.pid);
        const ms = await timed(() => editor.edit("f", [{ find: "before", text: "latest", all: true }], NUMBERED));
        if (box.text("f") !== piece("latest", ending).repeat(count)) throw new Error(`${work}: not all were replaced`);
        growth[count] = Math.max(growth[count] ?? 0, peakMegabytes(editor.server.pid) - idle);
        return { ms };
      });
    const times = await race({ large: contender(matches), small: contender(matches / 10) }, { rounds: 3, warmUp: 0 });
    yield atMostTimes(`\`find\` with \`all\`, ${work}`, 20, times.large, [tenth, times.small]);
    yield atMostTimes(`Memory above idle, ${work}`, 20, growth[matches], [tenth, growth[matches / 10]], "MB");
  }
}
