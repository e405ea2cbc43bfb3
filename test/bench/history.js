import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { commit } from "../support/git.js";
import { numbered } from "../support/rows.js";
import { bundle } from "./bundle.js";
import { hook, run } from "./commands.js";
import { atMostTimes, inSandbox, median, race } from "./measure.js";

const NAMES = Array.from({ length: 1000 }, (_, i) => `d${i % 30}/f${i}`);
const FILES = Object.fromEntries(NAMES.map((name) => [name, `${name}\n${numbered(60)}`]));

/** What each piece of work takes, in one round of an agent's turn that the person reverts. */
function round(box) {
  const file_path = box.path(NAMES[0]);
  const edit = { tool_name: "Edit", tool_input: { file_path, old_string: "line 50", new_string: "fifty" } };
  const command = { tool_name: "Bash", tool_input: { command: `sed -i 's/line 55/new/' ${NAMES[1]}` } };
  const change = (name, line, text) => box.write(name, box.text(name).replace(line, text));
  const before = NAMES.slice(0, 2).map(box.text).join();
  const costs = { "The prompt's hook": hook(box, "UserPromptSubmit", { prompt: "Go" }) };
  costs["The hook before an edit"] = hook(box, "PreToolUse", edit);
  change(NAMES[0], "line 50", "fifty");
  costs["The hook after an edit"] = hook(box, "PostToolUse", edit);
  costs["The hook before a command"] = hook(box, "PreToolUse", command);
  change(NAMES[1], "line 55", "new");
  costs["The hook after a command"] = hook(box, "PostToolUse", command);
  costs["The hook at a turn's end"] = hook(box, "Stop");
  costs["The list"] = run(box, ["changes", "--json"]);
  costs["A revert"] = run(box, ["revert", "--all"]);
  if (JSON.parse(costs["The list"].stdout).changes.length !== 2 || NAMES.slice(0, 2).map(box.text).join() !== before)
    throw new Error(`Not listed and reverted: ${costs["The list"].stdout}`);
  return costs;
}

export async function* history() {
  const worker = await bundle("test/bench/workers/reviewed-edits.js");
  yield* await inSandbox(FILES, (none) =>
    inSandbox(FILES, (full) =>
      inSandbox(FILES, async (neighbour) => {
        neighbour.env = full.env;
        for (const box of [none, full, neighbour]) commit(box);
        execFileSync(process.execPath, [worker, "100000", ...NAMES], { cwd: full.root, env: full.env });
        for (const box of [none, full, neighbour]) commit(box);
        // The first request holds the history to its limits.
        run(full, ["changes", "--json"]);
        if (fs.readdirSync(full.home, { recursive: true }).length < 10_000) throw new Error("The history is empty");

        const boxes = { none, full, neighbour };
        const rounds = { none: [], full: [], neighbour: [] };
        const contenders = Object.entries(boxes).map(([name, box]) => [name, () => void rounds[name].push(round(box))]);
        await race(Object.fromEntries(contenders), { rounds: 9, warmUp: 1 });
        return rowsOf(rounds);
      }),
    ),
  );
}

function rowsOf(rounds) {
  const works = Object.keys(rounds.none[0]);
  const ms = (name, work) => median(rounds[name].slice(1).map((costs) => costs[work].ms));
  const total = (name) => works.reduce((sum, work) => sum + ms(name, work), 0);
  const peak = (name) => Math.max(...rounds[name].slice(1).flatMap((costs) => works.map((work) => costs[work].mb)));
  return [
    ...works.map((work) =>
      atMostTimes(`${work}, after 100,000 reviewed edits`, 2, ms("full", work), ["none", ms("none", work)]),
    ),
    atMostTimes("Peak memory of any of those", 2, peak("full"), ["none", peak("none")], "MB"),
    atMostTimes("All of those, in another project", 1.1, total("neighbour"), ["alone", total("none")]),
    atMostTimes("Their peak memory there", 1.1, peak("neighbour"), ["alone", peak("none")], "MB"),
  ];
}
