import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { text } from "node:stream/consumers";
import { Terminal } from "../../editors/support/terminal.js";
import { findProgram } from "../../support/programs.js";
import { EXECUTABLE, Sandbox, until } from "../../support/sandbox.js";
import { PINNED } from "./pinned.js";
import { ScriptedModel } from "./scripted-model.js";

const START_MS = 120_000;

/** A pinned host in a Git repository, with a scratch home and a scripted model. */
export class HostSession {
  static async start(host, files) {
    if (Object.keys(os.networkInterfaces()).join() !== "lo")
      throw new Error("Run these tests with npm run test:hosts, which leaves the hosts only loopback.");
    const box = new Sandbox(files);
    const session = Object.assign(new HostSession(), { host, box, model: await ScriptedModel.start(box) });
    const programs = {
      [host.name]: PINNED[host.name].program,
      "hashline-lsp": EXECUTABLE,
      node: host.node ?? process.execPath,
    };
    const bin = path.join(box.base, "bin");
    fs.mkdirSync(bin);
    for (const [name, program] of Object.entries({ ...programs, nvim: findProgram("nvim"), tmux: findProgram("tmux") }))
      if (program) fs.symlinkSync(program, path.join(bin, name));
    box.env.PATH = `${bin}:/usr/bin:/bin`;
    await session.shell(
      "git init -q . && git add . && git -c user.name=test -c user.email=t@example.invalid commit -qm Start",
    );
    host.prepare(box, session.model.url);
    return session;
  }

  /** Takes the steps that `setup` prints, and says yes to what they ask. */
  async setUp() {
    const script = await this.shell(`hashline-lsp setup ${this.host.name}`);
    await (this.host.runSetUp?.(this, script) ?? this.shell(script));
  }

  shell = (script) => this.#run("sh", ["-ec", script]);

  /** Runs the host until the model has made these calls, and gives the conversation. */
  async converse(calls, flags = []) {
    const conversation = this.model.script(calls);
    const output = await this.#run(this.host.name, [...this.host.headless(conversation.prompt, flags), ...flags]);
    return Object.assign(conversation, { output });
  }

  /** The same in a new process that resumes the last conversation, whose results the model is given again. */
  async resume(earlier, calls) {
    const conversation = this.model.script([...earlier.calls, ...calls]);
    await this.#run(this.host.name, this.host.resume(conversation.prompt));
    return { ...conversation, results: conversation.results.slice(earlier.calls.length) };
  }

  /** Starts the host on a screen, with the prompt as its last argument, and waits until it has asked the model. */
  async converseOnScreen(calls, flags, env) {
    const conversation = this.model.script(calls);
    const terminal = await Terminal.start(this.box, this.host.name, [...flags, conversation.prompt], {
      env,
      height: 50,
    });
    await until(() => conversation.tools, START_MS);
    return terminal;
  }

  async #run(command, args) {
    const child = this.box.spawn(command, args, { cwd: this.box.path(this.cwd ?? ".") });
    child.stdin.end();
    const [status, ...output] = await Promise.all([child.exited, text(child.stdout), text(child.stderr)]);
    if (status !== 0) throw new Error(`${command} ${args.join(" ")} ended with ${status}:\n${output.join("\n")}`);
    return output.join("\n");
  }
}
