import { spawn } from "node:child_process";
import { text } from "node:stream/consumers";
import { fileURLToPath } from "node:url";

const SCRIPT = fileURLToPath(new URL("../../dist/hashline-lsp.cjs", import.meta.url));

/** On Windows npm installs no program that can be started without a shell. */
export const commandFor = (args) => [...(process.platform === "win32" ? ["node", SCRIPT] : ["hashline-lsp"]), ...args];

export function spawnProgram(args, options) {
  const [command, ...rest] = commandFor(args);
  return spawn(command, rest, { ...options, windowsHide: true });
}

/** Gives the hook's answer. If it cannot run, that is its message to the person. */
export async function runHook(host, event) {
  try {
    const hook = spawnProgram(["hook", host], { timeout: 30_000, stdio: ["pipe", "pipe", "ignore"] });
    hook.stdin.on("error", () => {}).end(JSON.stringify(event));
    const failure = new Promise((_, reject) =>
      hook.on("error", reject).on("close", (status) => status === 0 || reject(new Error("It failed."))),
    );
    return JSON.parse((await Promise.race([failure, text(hook.stdout)])) || "{}");
  } catch (error) {
    return {
      systemMessage: `hashline: the hook does not run, so ${host}'s own tools are not guarded. ${String(error)}`,
    };
  }
}

/** A host may go through any number of conversations, and does not say when one is over. */
const MOST_WAITERS = 4;

/** Keeps one process for each idle conversation, which ends with a prompt when the person sends something. */
export class Waiters {
  #processes = new Map();

  constructor(host) {
    this.host = host;
  }

  start(session_id, cwd, wake) {
    const env = { ...process.env, HASHLINE_LSP_WAIT: String(process.pid) };
    const waiter = spawnProgram(["hook", this.host], { env, stdio: ["pipe", "ignore", "pipe"] });
    let prompt = "";
    waiter.stdin.on("error", () => {}).end(JSON.stringify({ hook_event_name: "Stop", session_id, cwd }));
    waiter.stderr.on("data", (chunk) => (prompt += chunk));
    // It must not keep a host without a screen from ending.
    for (const handle of [waiter, waiter.stderr]) if ("unref" in handle) handle.unref();
    waiter.on("error", () => {}).on("close", (status) => status === 2 && wake(prompt));
    this.#end(session_id);
    this.#processes.set(session_id, waiter);
    if (this.#processes.size > MOST_WAITERS) this.#end(this.#processes.keys().next().value);
  }

  stop() {
    for (const session of this.#processes.keys()) this.#end(session);
  }

  #end(session) {
    this.#processes.get(session)?.kill();
    this.#processes.delete(session);
  }
}
