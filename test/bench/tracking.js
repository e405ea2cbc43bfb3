import { FakeEditor } from "../support/fake-editor.js";
import { atMostTimes, inSandbox, race, timed } from "./measure.js";
import { textOf } from "./revisions.js";

const declaration = (i) => `const value${i} = ${i};`;
const distinct = (count) => Array.from({ length: count }, (_, i) => declaration(i));

/** The same numbers in every run. */
function randomNumbers(count, seed) {
  let state = seed;
  return Array.from({ length: count }, () => (state = (state * 48_271) % 2_147_483_647));
}

/** Each gives the lines before and after an outside change. */
const CHANGES = {
  "wholly rewritten": (count) => [distinct(count), distinct(count).map((line) => `// ${line}`)],
  shuffled(count) {
    const ranks = randomNumbers(count, 1);
    const order = [...ranks.keys()].toSorted((a, b) => ranks[a] - ranks[b]);
    return [distinct(count), order.map(declaration)];
  },
  repetitive: (count) => [1, 2].map((seed) => randomNumbers(count, seed).map((n) => ["", "}", "return;"][n % 3])),
  "every other one changed": (count) => [
    distinct(count),
    distinct(count).map((line, i) => (i % 2 ? `// ${line}` : line)),
  ],
};

/** Times the first request after an outside change, in which the server works out where each line went. */
export async function* alignment() {
  for (const [name, change] of Object.entries(CHANGES)) {
    yield await inSandbox({}, async (box) => {
      const editor = await FakeEditor.start(box);
      const contender = (count) => {
        const [before, after] = change(count).map(textOf);
        return async (round) => {
          const page = { format: "numbered", caller: `${count} ${round}`, limit: 1 };
          box.write(`${count}`, before);
          await editor.read(`${count}`, page);
          box.write(`${count}`, after);
          let result;
          const ms = await timed(async () => (result = await editor.read(`${count}`, page)));
          if (!(result.changed_by_others?.at(-1)[1] > 0.9 * count)) throw new Error(`Not aligned to the end: ${name}`);
          return { ms };
        };
      };
      const { large, small } = await race({ large: contender(100_000), small: contender(10_000) }, { rounds: 11 });
      return atMostTimes(`Aligning 100k lines, ${name}`, 15, large, ["10k lines", small]);
    });
  }
}
