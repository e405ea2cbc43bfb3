import * as fc from "fast-check";
import { align } from "../../server/text/align.ts";
import { Lines } from "../../server/text/lines.ts";
import { trace } from "../../server/text/trace.ts";

const textOf = (items) => Lines.ofFile(Buffer.from(items.map((item) => `${item}\n`).join("")));

/** For each new line: its old number, with "?" if that is doubtful, or "+". */
function origins(before, after) {
  const found = after.map(() => "+");
  for (const run of trace(textOf(before), textOf(after)))
    for (let i = 0; i < run.length; i++) found[run.after - 1 + i] = `${run.before + i}${run.doubtful ? "?" : ""}`;
  return found;
}

// Each letter is a line.
test.each([
  ["a shift", "abc", "zabc", "+ 1 2 3"],
  ["a block that moves", "abcdef", "defabc", "4 5 6 1 2 3"],
  ["twins go with their headings", "ArsBrsZ", "BrsArsZ", "4 5? 6? 1 2 3 7"],
  ["a twin that slides into place", "f}g}", "e}f}g}", "+ + 1 2 3 4"],
  ["one of two twins goes", "a}}c", "a}c", "1 2? 4"],
  ["a line jumps alone", "abcde", "acdeb", "1 3 4 5 2?"],
  ["a twin between two changed lines", "a}b}c", "x}y}z", "+ 2? + 4? +"],
  ["lines that are unique only in a row", "XaabbabY", "ZaabbabW", "+ 2 3 4 5 6 7 +"],
])("%s", (_, before, after, expected) => {
  expect(origins([...before], [...after]).join(" ")).toBe(expected);
});

test("twins longer than the margin still go with their headings", () => {
  const body = Array.from({ length: 300 }, (_, i) => `body ${i}`);
  expect(origins(["A", ...body, "B", ...body], ["B", ...body, "A", ...body]).at(-1)).toMatch(/^301\b/);
});

const texts = fc.array(fc.oneof(fc.nat(3), fc.nat(400)), { maxLength: 400, size: "max" });
const pairs = fc
  .tuple(texts, fc.array(fc.tuple(fc.nat(400), fc.nat(9), fc.nat(400)), { maxLength: 6 }))
  .map(([before, moves]) => {
    const after = [...before];
    for (const [from, count, to] of moves)
      after.splice(to, to % 2, ...after.splice(from, count), ...(to % 3 ? [] : [to]));
    return [before, after];
  });

test("a trace pairs only equal lines, each at most once", () => {
  const property = fc.property(pairs, ([before, after]) => {
    const found = origins(before, after).map((origin) => Number.parseInt(origin, 10));
    expect(found.map((line, i) => (line ? before[line - 1] : after[i]))).toEqual(after);
    expect(new Set(found.filter(Boolean)).size).toBe(found.filter(Boolean).length);
  });
  fc.assert(property, { seed: 6, numRuns: 200 });
});

test("an alignment's hunks turn the one text into the other", () => {
  const property = fc.property(pairs, ([before, after]) => {
    const patched = align(textOf(before), textOf(after)).reduceRight(
      (lines, hunk) =>
        lines.toSpliced(
          hunk.before.start - 1,
          hunk.before.end - hunk.before.start,
          ...after.slice(hunk.after.start - 1, hunk.after.end - 1),
        ),
      before,
    );
    expect(patched).toEqual(after);
  });
  fc.assert(property, { seed: 7, numRuns: 200 });
});
