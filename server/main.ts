#!/usr/bin/env node
import { existsSync, realpathSync } from "node:fs";
import { constants } from "node:os";
import { type Invocation, parseArguments, UsageError, withoutLogFlag } from "./frontends/cli/arguments.ts";
import { HELP } from "./frontends/cli/help.ts";
import { LOG_VARIABLE } from "./platform/debug-log.ts";
import { NAME, VERSION } from "./platform/version.ts";
import { isImportDue } from "./store/migrations/due.ts";

// By default a signal would skip the exit handlers that release locks and sockets.
for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"] as const)
  process.on(signal, () => process.exit(128 + constants.signals[signal]));

main().catch((error: unknown) => {
  // By name, since each command's file has its own copy of the class.
  if (!(error instanceof Error) || error.name !== "UsageError") throw error;
  process.stderr.write(`${NAME}: ${error.message} See ${NAME} --help.\n`);
  process.exitCode = 2;
});

async function main(): Promise<void> {
  const { argv, logFile } = withoutLogFlag(process.argv.slice(2));
  if (logFile !== undefined) process.env[LOG_VARIABLE] = logFile;
  const invocation = parseArguments(argv);
  if (invocation.command !== "help" && invocation.command !== "version") await importOldState(argv);
  // It runs before each of a host's tools and seldom prints, so it does not even open the output streams.
  if (invocation.command === "hook") return (await import("./frontends/hook/hook.ts")).runHook(invocation.operand);

  // A reader that has had enough, such as head, is not an error.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const status = await run(invocation);
  if (status === "serving") return;
  process.exitCode = status;
  process.stdout.write("", () => process.stderr.write("", () => setImmediate(exitOnceSent)));
}

/** If it fails, nothing is lost, and the next process tries again. */
async function importOldState(argv: readonly string[]): Promise<void> {
  const roots = argv.flatMap((word, i) => (argv[i - 1] === "--root" ? word : (/^--root=(.*)/s.exec(word)?.[1] ?? [])));
  try {
    const here = [".", ...roots].filter(existsSync).map((folder) => realpathSync.native(folder));
    if (isImportDue(here)) await (await import("./store/migrations/import.ts")).importOldState(here);
  } catch (error) {
    process.stderr.write(`${NAME}: changes that an earlier release recorded are not listed yet. ${String(error)}\n`);
  }
}

/** Connections to editors would keep the process alive. A long last notice to one gets a moment to go out. */
function exitOnceSent(): void {
  const isSending = process.getActiveResourcesInfo().some((name) => name.endsWith("WriteWrap"));
  if (isSending) setTimeout(() => process.exit(), 100).unref();
  else process.exit();
}

const rootsOf = async (flags: { root?: readonly string[] }): Promise<string[]> =>
  (await import("./frontends/cli/roots.ts")).rootsOf(flags);

/** Each front end is loaded only when it is asked for. */
async function run(invocation: Exclude<Invocation, { command: "hook" }>): Promise<number | "serving"> {
  switch (invocation.command) {
    case "help":
    case "version":
      process.stdout.write(invocation.command === "help" ? HELP : `${VERSION}\n`);
      return 0;
    case "stdio":
      (await import("./frontends/lsp/server.ts")).serveLsp();
      return "serving";
    case "mcp": {
      const { DEFAULT_FORMAT, FORMAT_NAMES, isFormatName, serveMcp } = await import("./frontends/mcp/server.ts");
      const { root, format = DEFAULT_FORMAT } = invocation.flags;
      if (!isFormatName(format)) throw new UsageError(`--format takes one of ${FORMAT_NAMES.join(", ")}.`);
      serveMcp({ roots: root && (await rootsOf({ root })), format });
      return "serving";
    }
    case "setup":
      return (await import("./frontends/cli/setup.ts")).runSetup(invocation.operand, invocation.rest, invocation.flags);
    case "doctor": {
      const { flags } = invocation;
      return (await import("./frontends/cli/doctor.ts")).runDoctor(await rootsOf(flags), flags.json ?? false);
    }
    case "review": {
      const { name, operands, flags } = invocation;
      return (await import("./frontends/cli/review-commands.ts")).runReviewCommand(name, operands, flags);
    }
    case "request":
      return (await import("./frontends/cli/request-commands.ts")).runRequestCommand(invocation.argv);
  }
}
