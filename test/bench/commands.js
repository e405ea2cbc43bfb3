import { spawnSync } from "node:child_process";
import path from "node:path";
import { EXECUTABLE, PROJECT } from "../support/sandbox.js";

const PEAK_MEMORY = path.join(PROJECT, "test/bench/workers/peak-memory.cjs");

/** Runs the command line, which must succeed. Gives its output, its milliseconds and its peak megabytes. */
export function run(box, args, input) {
  const options = { cwd: box.root, env: box.env, input, encoding: "utf8", stdio: Array(4).fill("pipe") };
  const start = performance.now();
  const { status, stdout, stderr, output } = spawnSync(process.execPath, ["-r", PEAK_MEMORY, EXECUTABLE, ...args], {
    ...options,
    maxBuffer: Infinity,
  });
  const ms = performance.now() - start;
  if (status !== 0) throw new Error(`${args.join(" ")} printed: ${stdout}${stderr}`);
  return { stdout, ms, mb: Number(output[3]) / 1024 };
}

let calls = 0;

/** One event of a conversation in Claude Code. A call's end follows its start. */
export function hook(box, hook_event_name, fields) {
  const tool_use_id = String(hook_event_name === "PreToolUse" ? ++calls : calls);
  const event = { hook_event_name, session_id: path.basename(box.base), cwd: box.root, tool_use_id, ...fields };
  return run(box, ["hook", "claude"], JSON.stringify(event));
}
