import path from "node:path";
import * as fc from "fast-check";
import { Policy } from "../../server/config/policy.ts";
import { DEFAULT_SETTINGS } from "../../server/config/settings.ts";
import { SeenStore } from "../../server/store/seen-store.ts";
import { Store } from "../../server/store/store.ts";
import { dispatch } from "../../server/requests/dispatch.ts";
import { createService } from "../../server/requests/service.ts";
import { GuardModel, LandedOnTwin } from "../support/guard-model.js";
import { sandbox } from "../support/sandbox.js";

const { MODEL_SEED = 1, MODEL_RUNS = 4 } = process.env;
const CALLS = 500;

const numbers = { a: fc.noBias(fc.nat(999)), b: fc.noBias(fc.nat(999)), c: fc.noBias(fc.nat(999)) };
const caller = fc.constantFrom("one", "one", "one", "two");
const wish = fc.record({
  how: fc.constantFrom("replace", "replace", "insert", "insert", "delete", "move"),
  ...numbers,
});
const step = (weight, kind, more) => ({
  weight,
  arbitrary: fc.record({ kind: fc.constant(kind), caller, ...numbers, ...more }),
});
const action = fc.oneof(
  step(30, "read"),
  step(5, "grep"),
  step(45, "turn", { wishes: fc.array(wish, { minLength: 1, maxLength: 2 }) }),
  step(15, "person", {
    how: fc.constantFrom("type", "type", "insert", "delete", "swap", "move", "add", "add", "undo"),
  }),
  step(5, "undo"),
  step(1, "restart"),
  step(1, "fork"),
);

/** A model's tool calls, to a server that can be restarted over the same store. */
function toolsIn(box) {
  const settings = { ...DEFAULT_SETTINGS, syntaxCheck: "off" };
  const policy = new Policy([box.root], settings);
  const { signal } = new AbortController();
  const tools = {
    batch: 0,
    nextBatch: () => tools.batch++,
    restart() {
      tools.service = createService({
        workspace: { settings, policy, current: () => ({ settings, policy, problems: [] }) },
        editors: { own: undefined, discover: async () => ({ editors: [] }) },
        store: new Store(path.join(box.home, "log")),
      });
      tools.service.state.seen = new SeenStore(() => ({ top: box.root, storeFolder: path.join(box.home, "store") }));
    },
    call: async (method, params) =>
      (
        await dispatch(tools.service, {
          method,
          params,
          signal,
          forModel: true,
          conversation: "c",
          progress: { batch: String(tools.batch) },
        })
      ).result,
    read: (file, more) => tools.call("read", { path: file, ...more }),
    grep: (pattern, more) => tools.call("grep", { pattern, ...more }),
    edit: (file, ops, more) => tools.call("edit", { path: file, ops, ...more }),
    undo: (params) => tools.call("undo", params),
  };
  tools.restart();
  return tools;
}

/** As stated in anchors/file-view.ts and line-tracker.ts. */
function expectInvariants({ tracker, lines }) {
  const identities = Array.from({ length: lines.count }, (_, i) => tracker.identityAt(i + 1));
  expect(new Set(identities).size).toBe(lines.count);
  expect(identities.map((identity) => tracker.replacementOf(identity))).toEqual(identities);
}

test.each([
  ["hashed", undefined],
  ["numbered", "numbered"],
])(
  "with %s anchors, 500 calls across restarts and forks land where they were meant, and few are refused",
  async (_, format) => {
    const counts = { accepted: 0, refused: 0, undone: 0, retried: 0, refusedTwice: 0, onTwin: 0 };
    const [all, late] = [[], []];
    for (const steps of fc.sample(fc.array(action, { minLength: CALLS, maxLength: CALLS }), {
      seed: Number(MODEL_SEED),
      numRuns: Number(MODEL_RUNS),
    })) {
      const box = sandbox();
      const editor = toolsIn(box);
      counts.valid = [];
      const model = new GuardModel({ editor, box, name: "f", format, ending: "\n", counts });
      try {
        for (const [i, each] of steps.entries()) {
          editor.nextBatch();
          await model[each.kind](each);
          const views = i % 10 === 0 ? editor.service.state.guard.recent("c one 0 in f") : [];
          for (const { view } of views) expectInvariants(view);
        }
      } catch (error) {
        if (!(error instanceof LandedOnTwin)) throw error;
        counts.onTwin++;
      }
      all.push(...counts.valid);
      late.push(...counts.valid.slice(-counts.valid.length / 3));
    }
    const refusedShare = (outcomes) => outcomes.filter(Boolean).length / outcomes.length;
    if (process.env.MODEL_TRAIL)
      process.stdout.write(
        `${JSON.stringify({ ...counts, valid: all.length, all: refusedShare(all), late: refusedShare(late) })}\n${all.filter(Boolean).join("\n")}\n`,
      );
    expect(counts.onTwin).toBe(0);
    expect(Math.max(refusedShare(all), refusedShare(late))).toBeLessThan(0.05);
  },
  600_000,
);
