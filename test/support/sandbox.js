import { spawn } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath, pathToFileURL } from "node:url";

export const PROJECT = fileURLToPath(new URL("../..", import.meta.url));
export const EXECUTABLE = path.join(PROJECT, "dist/hashline-lsp.cjs");

/** A scratch workspace with a home folder of its own, and the processes started in it. */
export class Sandbox {
  #cleanups = [];

  constructor(files = {}, { homeName = "home", parent = os.tmpdir() } = {}) {
    this.base = fs.realpathSync(fs.mkdtempSync(path.join(parent, "hashline-")));
    this.root = path.join(this.base, "work");
    this.home = path.join(this.base, homeName);
    this.env = { PATH: process.env.PATH, HOME: this.home, LANG: "C.UTF-8" };
    if (process.platform === "win32") this.env.USERPROFILE = this.home;
    for (const folder of [path.join(this.root, ".git"), this.home]) fs.mkdirSync(folder, { recursive: true });
    for (const [name, content] of Object.entries(files)) this.write(name, content);
  }

  path = (name) => path.resolve(this.root, name);
  uri = (name) => pathToFileURL(this.path(name)).href;
  bytes = (name) => fs.readFileSync(this.path(name));
  text = (name) => this.bytes(name).toString();
  exists = (name) => fs.existsSync(this.path(name));
  list = (folder = ".") =>
    fs
      .readdirSync(this.path(folder))
      .filter((name) => name !== ".git")
      .toSorted();

  write(name, content) {
    fs.mkdirSync(path.dirname(this.path(name)), { recursive: true });
    fs.writeFileSync(this.path(name), content);
  }

  /** Starts any program in the workspace. It is killed on `dispose`. */
  spawn(command, args, { env, ...options } = {}) {
    const child = spawn(command, args, { cwd: this.root, env: { ...this.env, ...env }, ...options });
    child.stdin?.on("error", () => {});
    child.exited = new Promise((resolve) => child.on("exit", (status, signal) => resolve(status ?? signal)));
    this.onDispose(() => child.kill("SIGKILL"));
    return child;
  }

  /** Runs the command line to its end. */
  cli(args, input = "", options = {}) {
    const child = this.spawn(process.execPath, [EXECUTABLE, ...args], options);
    const output = { stdout: "", stderr: "" };
    for (const name of ["stdout", "stderr"])
      child[name].setEncoding("utf8").on("data", (text) => (output[name] += text));
    child.stdin.end(input);
    return new Promise((resolve) => child.on("close", (status) => resolve({ status, ...output })));
  }

  /** Runs the command line with `--json`, and gives its result. */
  async cliJson(args, input) {
    return JSON.parse((await this.cli([...args, "--json"], input)).stdout);
  }

  onDispose(cleanup) {
    this.#cleanups.push(cleanup);
  }

  async stop() {
    for (const cleanup of this.#cleanups.splice(0).toReversed()) await cleanup();
  }

  async dispose() {
    await this.stop();
    // A host's last hook may outlive the host, and write again while the folder is being removed.
    const remove = async () => (fs.rmSync(this.base, { recursive: true, force: true, maxRetries: 5 }), true);
    await until(() => remove().catch(() => false));
  }
}

const inUse = [];
globalThis.afterEach?.(async () => {
  for (const each of inUse.splice(0)) await each.dispose();
});

/** A sandbox that lasts until the end of the running test. */
export function sandbox(files, options) {
  inUse.push(new Sandbox(files, options));
  return inUse.at(-1);
}

/** Waits for a condition, and gives its value. */
export async function until(condition, ms = 15_000) {
  const deadline = Date.now() + ms;
  for (;;) {
    const value = await condition();
    if (value) return value;
    if (Date.now() > deadline) throw new Error(`Still false after ${ms} ms: ${String(condition)}`);
    await sleep(5);
  }
}
