import * as fc from "fast-check";
import { at, parseRows, refusal } from "../support/rows.js";
import { serve } from "../support/serve.js";

/** Lines that repeat, and lines that differ but share a hash. */
const TEXTS = ["}", "}", "", "const b = 2;", "const b = 3;", "unique", "unique", "unique"];

const spot = { at: fc.nat(999), length: fc.nat(4), texts: fc.array(fc.constantFrom(...TEXTS), { maxLength: 3 }) };
const caller = fc.constantFrom("one", "two");
const action = fc.oneof(
  fc.record({ kind: fc.constant("read"), caller, at: fc.nat(999), length: fc.nat(30) }),
  { weight: 3, arbitrary: fc.record({ kind: fc.constant("edit"), caller, ...spot }) },
  { weight: 2, arbitrary: fc.record({ kind: fc.constant("person"), ...spot }) },
  fc.record({ kind: fc.constant("openOrClose") }),
);

/** The true text, and what each caller was last shown at each line number. */
class World {
  serial = 0;
  isOpen = false;
  shown = { one: new Map(), two: new Map() };

  constructor(editor, box, name, counts) {
    Object.assign(this, { editor, box, name, counts });
    this.put(this.fill(Array.from({ length: 40 }, (_, i) => TEXTS[(i * 5) % TEXTS.length])));
  }

  fill = (texts) => texts.map((text) => (text === "unique" ? `line ${this.serial++}` : text));
  lines = () => (this.isOpen ? this.editor.text(this.name) : this.box.text(this.name)).split("\n").slice(0, -1);

  put(lines) {
    const text = lines.map((line) => `${line}\n`).join("");
    if (this.isOpen) this.editor.type(this.name, text);
    else this.box.write(this.name, text);
  }

  learn(who, content = "") {
    for (const { line, text } of parseRows(content)) this.shown[who].set(line, text);
  }

  async openOrClose() {
    if (this.isOpen) {
      this.editor.save(this.name);
      this.editor.close(this.name);
    } else this.editor.open(this.name);
    this.isOpen = !this.isOpen;
    await this.editor.settle();
  }

  person({ at: where, length, texts }) {
    const lines = this.lines();
    this.put(lines.toSpliced(where % lines.length, Math.min(length, lines.length - 5), ...this.fill(texts)));
  }

  async read({ caller: who, at: where, length }) {
    const offset = 1 + (where % this.lines().length);
    this.learn(who, (await this.editor.read(this.name, { caller: who, offset, limit: length + 1 })).content);
  }

  async edit({ caller: who, at: where, length, texts }) {
    const known = this.shown[who];
    const numbers = [...known.keys()].filter((line) => line <= this.lines().length);
    const first = numbers[where % numbers.length];
    if (!first) return;
    let last = first;
    while (last < first + length && numbers.includes(last + 1)) last++;
    const text = this.fill(texts.length > 0 || this.lines().length > 10 ? texts : ["unique"]);

    const send = async () => {
      const [before, believed] = [
        this.lines(),
        Array.from({ length: last - first + 1 }, (_, i) => known.get(first + i)),
      ];
      const op = { start: at(first, believed[0]), end: at(last, believed.at(-1)), text };
      const { accepted, code, content } = await refusal(this.editor.edit(this.name, [op], { caller: who }));
      expect(this.lines()).toEqual(accepted ? before.toSpliced(first - 1, believed.length, ...text) : before);
      expect(accepted?.guard ?? code).toBe(accepted ? "seen" : "E_STALE_ANCHOR");
      if (accepted) expect(before.slice(first - 1, last)).toEqual(believed);
      this.learn(who, accepted?.content ?? content);
      // A caller knows that its own edit moved the lines below, and does not mix rows from before and after it.
      if (accepted?.status === "applied" && text.length !== believed.length) {
        const fresh = new Set(parseRows(accepted.content).map(({ line }) => line));
        for (const line of known.keys()) if (line >= first && !fresh.has(line)) known.delete(line);
      }
      this.counts[accepted ? "accepted" : "refused"]++;
      return accepted !== undefined;
    };
    // After a refusal, the same lines by their new anchors must get through.
    expect((await send()) || (await send())).toBe(true);
  }
}

test("no edit replaces text that its caller did not know, and one retry always gets through", async () => {
  const { editor, box } = await serve();
  const counts = { runs: 0, accepted: 0, refused: 0 };
  const property = fc.asyncProperty(fc.array(action, { minLength: 30, maxLength: 60 }), async (actions) => {
    const world = new World(editor, box, `f${counts.runs++}`, counts);
    for (const each of actions) await world[each.kind](each);
  });
  await fc.assert(property, { seed: 4, numRuns: 120, endOnFailure: true });
  expect(Math.min(counts.accepted, counts.refused)).toBeGreaterThan(200);
});
