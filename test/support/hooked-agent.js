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

  /** Gives a function that reports the command's end. */
  async begin(command) {
    const call = { tool_name: "Bash", tool_input: { command }, tool_use_id: `${this.session} ${++this.#calls}` };
    await this.event("PreToolUse", call);
    const identity = ["AUTHOR", "COMMITTER"].flatMap((who) => [
      [`GIT_${who}_NAME`, "test"],
      [`GIT_${who}_EMAIL`, "test@example.com"],
    ]);
    execFileSync("sh", ["-ec", command], {
      cwd: this.box.root,
      env: { ...this.box.env, ...Object.fromEntries(identity) },
      stdio: "pipe",
    });
    return (name = "PostToolUse") => this.event(name, call);
  }

  run = async (command) => (await this.begin(command))();
}
