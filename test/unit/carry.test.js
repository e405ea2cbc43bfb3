import * as fc from "fast-check";
import { carry } from "../../server/history/carry.ts";
import { compacted } from "../../server/history/file.ts";
import { withEdit } from "../../server/history/follow.ts";
import { projected } from "../../server/history/projection.ts";
import { hunksOf, wholeOf } from "../../server/history/hunks.ts";
import { firstIdOf } from "../../server/history/operation.ts";
import { idsWhere, weaveOf, withStatus } from "../../server/history/weave.ts";
import { Lines } from "../../server/text/lines.ts";
import { planBetween } from "../../server/text/plan-between.ts";

const textOf = (lines) => Lines.ofFile(Buffer.from(lines.map((line) => `${line}\n`).join("")));

/** Carries the agent's hunks into the committed text one by one, and keeps them, in the order given. */
function staged(committed, typed, written, order) {
  let weave = withEdit(weaveOf(typed), planBetween(typed, written), firstIdOf(1) + 1);
  const left = hunksOf(weave, () => true);
  let text = committed;
  while (left.length > 0) {
    const { ids } = wholeOf(left.splice(order.next().value % left.length, 1)[0]);
    ({ text } = carry(weave, ids, text, committed));
    weave = withStatus(weave, ids, { review: "kept" });
  }
  return text.bytes.toString();
}

const order = fc.infiniteStream(fc.nat());
const options = { seed: 33, numRuns: 400 };

test("in any order, and among repeated lines, the hunks add up to the file", () => {
  const text = fc.array(fc.constantFrom("}", "", "a", "b", "c", "d", "e"), { minLength: 2, maxLength: 12 }).map(textOf);
  const property = fc.property(text, text, order, (before, after, each) => {
    expect(staged(before, before, after, each)).toBe(after.bytes.toString());
  });
  fc.assert(property, options);
});

test("whatever the person did to other lines, only the agent's changes arrive", () => {
  const CHANGES = {
    same: (line) => [line],
    gone: () => [],
    changed: (line, by) => [by + line],
    added: (line, by) => [line, by + line],
  };
  const fates = fc.array(fc.tuple(fc.constantFrom("P", "A"), fc.constantFrom(...Object.keys(CHANGES))), {
    maxLength: 10,
  });
  const property = fc.property(fates, order, (all, each) => {
    const after = (...doers) =>
      textOf(
        all.flatMap(([by, fate], i) => [
          ...CHANGES[doers.includes(by) ? fate : "same"](`line ${i}`, by),
          ...(i % 2 ? [`rest ${i}`] : []),
        ]),
      );
    // Nothing says on which side of a line that the person removed the agent's new one belongs.
    fc.pre(!/A,(added|changed),P,gone|P,gone,A,changed/.test(all.join()));
    expect(staged(after(), after("P"), after("P", "A"), each)).toBe(after("A").bytes.toString());
  });
  fc.assert(property, options);
});

test("a change whose old lines were forgotten is not put beside them", () => {
  const [before, after] = [textOf(["a", "b"]), textOf(["a", "X"])];
  const { text, runs } = withEdit(weaveOf(before), planBetween(before, after), firstIdOf(1) + 1);
  const weave = { text, runs: runs.filter(({ lines }) => !lines) };
  expect(carry(weave, wholeOf(hunksOf(weave, () => true)[0]).ids, before)).toEqual({ needs: "history" });
});

test("a checkpoint forgets no kept deletion, however many there are", () => {
  const all = Array.from({ length: 4200 }, (_, i) => `line ${i}`);
  const [before, after] = [textOf(all), textOf(all.filter((_, i) => i % 2))];
  const edited = withEdit(weaveOf(before), planBetween(before, after), firstIdOf(1) + 1);
  const ids = idsWhere(edited, () => true);
  const file = { weave: withStatus(edited, ids, { review: "kept" }), entryEdits: [], origins: {} };
  expect(carry(compacted(file, Infinity).weave, ids, before).text.sameBytes(after)).toBe(true);
});

test("the text that an edit was made on never seems to hold it, however alike its lines are", () => {
  const text = fc.array(fc.constantFrom("}", "a", "b", "c"), { minLength: 2, maxLength: 8 }).map(textOf);
  const property = fc.property(text, text, text, (before, between, after) => {
    const first = withEdit(weaveOf(before), planBetween(before, between), firstIdOf(1) + 1);
    const weave = withEdit(first, planBetween(between, after), firstIdOf(2) + 1);
    fc.pre(!before.sameBytes(after));
    expect(projected(weave, before).runs.filter(({ lines, edits }) => !lines && edits[0]?.adds)).toEqual([]);
  });
  fc.assert(property, options);
});
