import { type ChildProcess, fork } from "node:child_process";
import { createRequire } from "node:module";
import path from "node:path";
import { KeyedMutex } from "../../platform/keyed-mutex.ts";
import type { ParseResult, ParseRequest } from "./parsers/messages.ts";
import { swallow } from "../../platform/debug-log.ts";

/** It has to cover the process's start on a busy machine. */
const ANSWER_BUDGET_MS = 10_000;
const IDLE_MS = 5 * 60_000;

const mutex = new KeyedMutex();
let running: ParserProcess | undefined;

/**
 * Asks the exact parsers, and never fails. They have a process to themselves because deep nesting overflows a native
 * parser's stack, which no thread survives.
 */
export function askParsers(question: ParseRequest): Promise<ParseResult> {
  return mutex.run(["parsers"], async () => {
    try {
      if (!running?.alive) running = new ParserProcess();
      return await running.ask(question);
    } catch (error) {
      swallow(error);
      return { failed: true };
    }
  });
}

class ParserProcess {
  alive = true;
  private readonly child: ChildProcess;
  private settle: ((answer: ParseResult) => void) | undefined;
  private timer: NodeJS.Timeout | undefined;

  constructor() {
    const program = programPath();
    this.child = fork(program, {
      // The workspace may be deleted while this runs.
      cwd: path.parse(program).root,
      // Optimising Ruff's WebAssembly takes 300 MB, and more time than it saves.
      execArgv: ["--liftoff-only", "--max-semi-space-size=4"],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "ignore", "ipc"],
    });
    this.child.on("message", (answer: ParseResult) => this.settle?.(answer));
    this.child.on("error", () => this.stop()).on("exit", () => this.stop());
    // Only the timer of an open question keeps our own process alive.
    this.child.unref();
    this.child.channel?.unref();
  }

  async ask(question: ParseRequest): Promise<ParseResult> {
    this.stopAfter(ANSWER_BUDGET_MS);
    try {
      return await new Promise<ParseResult>((resolve) => {
        this.settle = resolve;
        this.child.send(question);
      });
    } finally {
      this.stopAfter(IDLE_MS).unref();
    }
  }

  private stopAfter(ms: number): NodeJS.Timeout {
    clearTimeout(this.timer);
    return (this.timer = setTimeout(() => this.stop(), ms));
  }

  private stop(): void {
    this.alive = false;
    // One that never started has no id to signal.
    if (this.child.pid) this.child.kill("SIGKILL");
    this.settle?.({ failed: true });
  }
}

function programPath(): string {
  const require = createRequire(import.meta.url);
  return require.resolve(path.join(require.resolve("hashline-lsp/package.json"), "../dist/parsers.cjs"));
}
