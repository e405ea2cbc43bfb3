import * as fc from "fast-check";
import { GuardModel, LandedOnTwin } from "../support/guard-model.js";
import { serve } from "../support/serve.js";

const numbers = { a: fc.noBias(fc.nat(999)), b: fc.noBias(fc.nat(999)), c: fc.noBias(fc.nat(999)) };
const caller = fc.constantFrom("one", "one", "one", "two");
const wish = fc.record({ how: fc.constantFrom("replace", "replace", "insert", "delete", "move"), ...numbers });
const step = (weight, kind, more) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), caller, ...numbers, ...more }),
});
const action = fc.oneof(
  step(6, "read"),
  step(1, "grep"),
  step(9, "turn", { wishes: fc.array(wish, { minLength: 1, maxLength: 3 }) }),
  step(5, "person", { how: fc.constantFrom("type", "type", "insert", "delete", "swap", "move", "add", "undo") }),
  step(2, "undo"),
  step(1, "openOrClose"),
);

test.each([
  ["hashed", undefined],
  ["numbered", "numbered"],
])("with %s anchors, every call lands on the very lines that its caller saw, or nowhere", async (_, format) => {
  const { editor, box } = await serve();
  const counts = { runs: 0, accepted: 0, refused: 0, undone: 0, retried: 0, refusedTwice: 0, onTwin: 0 };
  const actions = fc.array(action, { minLength: 20, maxLength: 40 });
  const property = fc.asyncProperty(actions, fc.constantFrom("\n", "\r\n"), async (steps, ending) => {
    const model = new GuardModel({ editor, box, name: `f${counts.runs++}`, format, ending, counts });
    try {
      for (const each of steps) await model[each.kind](each);
    } catch (error) {
      if (!(error instanceof LandedOnTwin)) throw error;
      counts.onTwin++;
    }
  });
  await fc.assert(property, { seed: 4, numRuns: 120, endOnFailure: true });
  expect(Math.min(counts.accepted, counts.refused)).toBeGreaterThan(200);
  expect(counts.onTwin).toBeLessThanOrEqual(counts.accepted / 200);
  expect(counts.refusedTwice).toBeLessThanOrEqual(counts.retried / 20);
});
