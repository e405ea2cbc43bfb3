import { execFile } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { inspect, promisify } from "node:util";
import { until } from "../../support/sandbox.js";

const run = promisify(execFile);

const PRESS_AGAIN_MS = 2000;

const TMUX_CONFIG = `
set -s escape-time 0
set -g default-terminal tmux-256color
set -g status off
set -g remain-on-exit on
`;

function shows(screen, wanted) {
  if (typeof wanted === "string") return screen.includes(wanted);
  return wanted instanceof RegExp ? wanted.test(screen) : !shows(screen, wanted.not);
}

/** A program in a real terminal: a tmux server of its own, which ends with the sandbox. */
export class Terminal {
  /** The program's process id. */
  pid;
  #socket;
  #options;

  static async start(box, command, args, { env, width = 100, height = 30 } = {}) {
    const folder = fs.mkdtempSync(path.join(box.base, "tmux-"));
    const config = path.join(folder, "config");
    fs.writeFileSync(config, TMUX_CONFIG);

    const terminal = new Terminal();
    terminal.#socket = path.join(folder, "socket");
    terminal.#options = { cwd: box.root, env: { ...box.env, ...env } };
    box.onDispose(() => terminal.#end());
    const session = ["new-session", "-d", "-x", `${width}`, "-y", `${height}`, "-P", "-F", "#{pane_pid}"];
    // tmux gives a command of one word to a shell; `env` makes it at least two.
    terminal.pid = Number(await terminal.#tmux("-f", config, ...session, "env", command, ...args));
    return terminal;
  }

  /** Presses keys by their tmux names, such as "Escape" or "C-x". */
  async keys(...names) {
    await this.#tmux("send-keys", "--", ...names);
  }

  /** Presses the keys until they take effect: a host may discard what arrives just as it draws a dialog. */
  async answer(names, hasTakenEffect) {
    let pressedAt = 0;
    await until(async () => {
      if (hasTakenEffect()) return true;
      if (Date.now() - pressedAt > PRESS_AGAIN_MS) {
        await this.keys(...names);
        pressedAt = Date.now();
      }
      return false;
    });
  }

  /** Types the text as it is. "\n" presses Enter. */
  async type(text) {
    await this.#tmux("send-keys", "-l", "--", text.replaceAll("\n", "\r"));
  }

  screen({ colour = false } = {}) {
    return this.#tmux("capture-pane", "-p", ...(colour ? ["-e", "-N"] : []));
  }

  /**
   * Waits until one screen shows every text or pattern, and none given as `{ not }`. A capture can catch a half-drawn
   * frame, so name here all that the screen must hold.
   */
  async expectScreen(...wanted) {
    let screen;
    try {
      await until(async () => {
        screen = await this.screen();
        return wanted.every((each) => shows(screen, each));
      });
    } catch (cause) {
      throw new Error(`The screen never showed ${inspect(wanted)}. It shows:\n${screen}`, { cause });
    }
  }

  async #tmux(...args) {
    // tmux takes a semicolon at the end of an argument for the end of the command.
    const literal = args.map((arg) => arg.replace(/;$/, "\\;"));
    return (await run("tmux", ["-u", "-S", this.#socket, ...literal], this.#options)).stdout;
  }

  async #end() {
    const isRunning = (await this.#tmux("display-message", "-p", "#{pane_dead}").catch(() => "")).trim() === "0";
    // Emacs can outlive its terminal. The whole group goes, so that no server writes to a sandbox being removed.
    if (isRunning) process.kill(-this.pid, "SIGKILL");
    await this.#tmux("kill-server").catch(() => {});
  }
}
