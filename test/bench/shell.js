import { execFileSync } from "node:child_process";
import { commit, git } from "../support/git.js";
import { numbered } from "../support/rows.js";
import { EXECUTABLE } from "../support/sandbox.js";
import { atMost, atMostTimes, inSandbox, race, shortCount, timed } from "./measure.js";

const nameOf = (i) => `d${i % 200}/f${i}`;

function hook(box, hook_event_name) {
  const call = { tool_name: "Bash", tool_input: { command: "make" }, tool_use_id: "1" };
  const input = JSON.stringify({ hook_event_name, session_id: "one", cwd: box.root, ...call });
  execFileSync(process.execPath, [EXECUTABLE, "hook", "claude"], { cwd: box.root, env: box.env, input });
}

/** Times the hooks around a command in a repository of this many files. */
async function aroundCommands(box, count) {
  for (let i = 0; i < count; i++) box.write(nameOf(i), `${i}\n${numbered(20)}`);
  git(box, "init", "-q");
  git(box, "config", "gc.auto", "0");
  commit(box);
  const command = async (work) => {
    const before = await timed(() => hook(box, "PreToolUse"));
    work?.();
    return [before, await timed(() => hook(box, "PostToolUse"))];
  };
  await command();
  const stored = Number.parseInt(execFileSync("du", ["-sk", box.home], { encoding: "utf8" }), 10) / 1024;
  const { ours, bare } = await race(
    {
      ours: async () => ({ ms: Math.max(...(await command())) }),
      bare: () => (execFileSync(process.execPath, ["-e", "0"]), void git(box, "status", "--porcelain")),
    },
    { rounds: 7, warmUp: 2 },
  );
  const changing = async (first, files) => {
    const [before, after] = await command(() => {
      for (let i = first; i < first + files; i++) box.write(nameOf(i), `changed\n${numbered(20)}`);
    });
    return before + after;
  };
  const [few, many] = [await changing(0, 100), await changing(100, 1000)];
  const { changes } = await box.cliJson(["changes"]);
  if (changes.length !== 1100) throw new Error(`${changes.length} changes are listed`);
  const size = `${shortCount(count)} files`;
  return [
    atMostTimes(`The slower hook around an idle command, ${size}`, 1.5, ours, ["`node -e 0` and `git status`", bare]),
    atMost(`Stored by the first command, ${size}`, 1, stored, "MB"),
    atMostTimes(`A command that changes 1,000 of ${size}`, 12, many, ["100", few]),
  ];
}

export async function* shell() {
  yield* await inSandbox({}, (box) => aroundCommands(box, 20_000));
}

export async function* shellInLargeRepository() {
  yield* await inSandbox({}, (box) => aroundCommands(box, 200_000));
}
