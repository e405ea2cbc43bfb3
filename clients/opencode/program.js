import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const SCRIPT = fileURLToPath(new URL("../../dist/hashline-lsp.cjs", import.meta.url));

/** On Windows npm installs no program that can be started without a shell. */
export const spawnProgram = (args, options) =>
  process.platform === "win32"
    ? spawn("node", [SCRIPT, ...args], { ...options, windowsHide: true })
    : spawn("hashline-lsp", args, options);

/** Gives the hook's answer. If it cannot run, that is its message to the person. */
export async function runHook(event) {
  try {
    const hook = spawnProgram(["hook", "opencode"], { timeout: 30_000, stdio: ["pipe", "pipe", "ignore"] });
    hook.stdin.on("error", () => {}).end(JSON.stringify(event));
    const failure = new Promise((_, reject) =>
      hook.on("error", reject).on("close", (status) => status === 0 || reject(new Error("It failed."))),
    );
    return JSON.parse((await Promise.race([failure, text(hook.stdout)])) || "{}");
  } catch (error) {
    return {
      systemMessage: `hashline: the hook does not run, so opencode's own tools are not guarded. ${String(error)}`,
    };
  }
}
