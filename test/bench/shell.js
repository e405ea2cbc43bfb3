import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { commit, git } from "../support/git.js";
import { numbered } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { hook } from "./commands.js";
import { addsAtMost, atMost, atMostTimes, inSandbox, race, shortCount } from "./measure.js";

const nameOf = (i) => `d${i % 50}/e${i % 1000}/f${i}`;
const bareNode = (box) => execFileSync(process.execPath, ["-e", "0"], { env: box.env });

const prompt = (box) => hook(box, "UserPromptSubmit", { prompt: "Go" });

/** The time of both hooks, and the peak memory of the greater. */
function around(box, work, command = "make") {
  const call = { tool_name: "Bash", tool_input: { command } };
  const before = hook(box, "PreToolUse", call);
  work?.();
  const after = hook(box, "PostToolUse", call);
  if (before.stdout || after.stdout) throw new Error(`The hook says: ${before.stdout}${after.stdout}`);
  return { ms: before.ms + after.ms, mb: Math.max(before.mb, after.mb) };
}

function change(box, first, count) {
  for (let i = first; i < first + count; i++) box.write(nameOf(i), `changed\n${numbered(20)}`);
}

async function fill(box, count) {
  for (let i = 0; i < count; i++) box.write(nameOf(i), `${i}\n${numbered(20)}`);
  git(box, "init", "-q");
  git(box, "config", "gc.auto", "0");
  // Git trusts the times of files that are older than its index.
  await sleep(1100);
  commit(box);
  git(box, "gc", "-q");
}

async function changeAThousand(box, count) {
  const { ms } = around(box, () => change(box, 0, 1000));
  const { changes } = await box.cliJson(["changes"]);
  if (changes.length !== 1000) throw new Error(`${changes.length} changes are listed`);
  return atMost(`Both hooks around a command that changes 1,000 of ${shortCount(count)} files`, 3000, ms);
}

export async function* shell() {
  yield* await inSandbox({}, async (box) => {
    await fill(box, 20_000);
    // A first run leaves the compiled code.
    await inSandbox({}, prompt);
    const firstPrompt = prompt(box).ms;
    around(box);
    const stored = Number.parseInt(execFileSync("du", ["-sk", box.home], { encoding: "utf8" }), 10) / 1024;
    const { ours, bare, later } = await race(
      {
        ours: () => around(box),
        bare: () => [1, 2].forEach(() => (bareNode(box), git(box, "status", "--porcelain"))),
        later: () => prompt(box),
      },
      { rounds: 15, warmUp: 2 },
    );
    git(box, "checkout", "-qb", "other");
    change(box, 5000, 2000);
    commit(box);
    around(box);
    const checkout = around(box, () => git(box, "checkout", "-q", "-"), "git checkout -");
    change(box, 9000, 1);
    commit(box);
    const idle = around(box);
    const rebase = around(box, () => git(box, "rebase", "-q", "other"), "git rebase other");
    const { changes } = await box.cliJson(["changes"]);
    if (changes.length > 0) throw new Error(`A checkout and a rebase left ${changes.length} changes`);
    const thousand = await changeAThousand(box, 20_000);
    return [
      atMostTimes("Both hooks around an idle command, 20k files", 1.2, ours, [
        "twice `node -e 0` and `git status`",
        bare,
      ]),
      addsAtMost("The first prompt's hook", 50, firstPrompt, ["a later one", later]),
      atMost("Stored by the first snapshot", 5, stored, "MB"),
      addsAtMost("Both hooks around a checkout of 2,000 files", 1000, checkout.ms, ["an idle command", ours]),
      addsAtMost("Both hooks around a rebase over 2,000 files", 1000, rebase.ms, ["an idle command", ours]),
      atMostTimes("Their peak memory", 2, Math.max(checkout.mb, rebase.mb), ["an idle command", idle.mb], "MB"),
      thousand,
    ];
  });
}

/** It takes minutes to make the repository. */
export async function* shellInLargeRepository() {
  yield await inSandbox({}, async (box) => {
    await fill(box, 200_000);
    // The prompt starts the first snapshot, which is too long for a hook to take.
    prompt(box);
    const hasSnapshot = () =>
      fs.readdirSync(box.home, { recursive: true }).some((name) => name.endsWith("watch/state"));
    await until(hasSnapshot, 300_000);
    around(box);
    return changeAThousand(box, 200_000);
  });
}
