import { execFileSync } from "node:child_process";

/** A conversation in Claude Code, as its hooks report it. Its commands really run. */
export class HookedAgent {
  #calls = 0;

  constructor(box, session = "one") {
    Object.assign(this, { box, session });
  }

  /** Gives what the hook tells the model and the person. */
  async event(hook_event_name, fields = {}) {
    const event = { hook_event_name, session_id: this.session, cwd: this.box.root, ...fields };
    const { stdout } = await this.box.cli(["hook", "claude"], JSON.stringify(event));
    const { hookSpecificOutput, systemMessage } = JSON.parse(stdout || "{}");
    return { ...hookSpecificOutput, forModel: hookSpecificOutput?.additionalContext, forPerson: systemMessage };
  }

  prompt = (prompt) => this.event("UserPromptSubmit", { prompt });

  /** Reports a call's start. Gives a function that reports its end. */
  async call(tool_name, tool_input) {
    const call = { tool_name, tool_input, tool_use_id: `${this.session} ${++this.#calls}` };
    await this.event("PreToolUse", call);
    return (name = "PostToolUse", fields = {}) => this.event(name, { ...call, ...fields });
  }

  /** The same for a command, which the host reports as `shown`. */
  async begin(command, shown = command) {
    const end = await this.call("Bash", { command: shown });
    sh(this.box, command);
    return end;
  }

  run = async (command, shown) => (await this.begin(command, shown))();
}

export function sh(box, command) {
  const identity = ["GIT_AUTHOR_", "GIT_COMMITTER_"].flatMap((who) => [
    [`${who}NAME`, "test"],
    [`${who}EMAIL`, "test@example.com"],
  ]);
  const env = { ...box.env, ...Object.fromEntries(identity) };
  return execFileSync("sh", ["-ec", command], { cwd: box.root, env, stdio: "pipe", encoding: "utf8" });
}
