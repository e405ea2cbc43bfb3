import { execFileSync } from "node:child_process";
import { setTimeout as sleep } from "node:timers/promises";
import { commit, git } from "../support/git.js";
import { numbered } from "../support/rows.js";
import { EXECUTABLE } from "../support/sandbox.js";
import { addsAtMost, atMost, atMostTimes, inSandbox, race, shortCount, timed } from "./measure.js";

const nameOf = (i) => `d${i % 50}/e${i % 1000}/f${i}`;
const bareNode = (box) => execFileSync(process.execPath, ["-e", "0"], { env: box.env });

function hook(box, hook_event_name, command = "make") {
  const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: "1", prompt: "Go" };
  const input = JSON.stringify({ hook_event_name, session_id: "one", cwd: box.root, ...call });
  const options = { cwd: box.root, env: box.env, input, encoding: "utf8" };
  const output = execFileSync(process.execPath, [EXECUTABLE, "hook", "claude"], options);
  if (output) throw new Error(`The hook says: ${output}`);
}

/** The time of both hooks. */
async function around(box, work, command) {
  const before = await timed(() => hook(box, "PreToolUse", command));
  work?.();
  return before + (await timed(() => hook(box, "PostToolUse", command)));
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
  const ms = await around(box, () => change(box, 0, 1000));
  const { changes } = await box.cliJson(["changes"]);
  if (changes.length !== 1000) throw new Error(`${changes.length} changes are listed`);
  return atMost(`Both hooks around a command that changes 1,000 of ${shortCount(count)} files`, 3000, ms);
}

export async function* shell() {
  yield* await inSandbox({}, async (box) => {
    await fill(box, 20_000);
    // A first run leaves the compiled code.
    await inSandbox({}, (other) => hook(other, "UserPromptSubmit"));
    const firstPrompt = await timed(() => hook(box, "UserPromptSubmit"));
    await around(box);
    const stored = Number.parseInt(execFileSync("du", ["-sk", box.home], { encoding: "utf8" }), 10) / 1024;
    const { ours, bare, prompt } = await race(
      {
        ours: async () => ({ ms: await around(box) }),
        bare: () => [1, 2].forEach(() => (bareNode(box), git(box, "status", "--porcelain"))),
        prompt: () => hook(box, "UserPromptSubmit"),
      },
      { rounds: 15, warmUp: 2 },
    );
    const thousand = await changeAThousand(box, 20_000);
    commit(box);
    git(box, "checkout", "-qb", "other");
    change(box, 5000, 2000);
    commit(box);
    await around(box);
    const checkout = await around(box, () => git(box, "checkout", "-q", "-"), "git checkout -");
    return [
      atMostTimes("Both hooks around an idle command, 20k files", 1.2, ours, [
        "twice `node -e 0` and `git status`",
        bare,
      ]),
      addsAtMost("The first prompt's hook", 50, firstPrompt, ["a later one", prompt]),
      atMost("Stored by the first snapshot", 5, stored, "MB"),
      addsAtMost("Both hooks around a checkout of 2,000 files", 1000, checkout, ["an idle command", ours]),
      thousand,
    ];
  });
}

/** It takes minutes to make the repository. */
export async function* shellInLargeRepository() {
  yield await inSandbox({}, async (box) => {
    await fill(box, 200_000);
    await around(box);
    return changeAThousand(box, 200_000);
  });
}
