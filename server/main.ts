#!/usr/bin/env node
import { existsSync, realpathSync } from "node:fs";
import { constants } from "node:os";
import { commandIn, OTHER_COMMANDS, parse, UsageError, withoutLogFlag } from "./frontends/cli/arguments.ts";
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
  const { name, args } = commandIn(argv);
  const has = (...words: string[]): boolean =>
    args.slice(0, args.includes("--") ? args.indexOf("--") : undefined).some((word) => words.includes(word));
  const isHelp = name === "help" || has("--help", "-h");
  if (!isHelp && !has("--version", "-V")) await importOldState(argv);
  // It runs before each of a host's tools and seldom prints, so it does not even open the output streams.
  if (name === "hook" && !isHelp)
    return (await import("./frontends/hook/hook.ts")).runHook(parse(name, OTHER_COMMANDS.hook, args).operands[0]!);

  // A reader that has had enough, such as head, is not an error.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
  const status = isHelp
    ? await (await import("./frontends/cli/commands.ts")).runHelp(name === "help" ? args[0] : name)
    : await run(has("--version", "-V") ? "--version" : has("--stdio") ? "--stdio" : name, args);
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
async function run(name: string | undefined, args: string[]): Promise<number | "serving"> {
  switch (name) {
    case undefined:
      throw new UsageError("Name a command.");
    case "--version":
      process.stdout.write(`${VERSION}\n`);
      return 0;
    case "--stdio":
      (await import("./frontends/lsp/server.ts")).serveLsp();
      return "serving";
    case "mcp": {
      const { DEFAULT_FORMAT, FORMAT_NAMES, isFormatName, serveMcp } = await import("./frontends/mcp/server.ts");
      const { flags } = parse(name, OTHER_COMMANDS.mcp, args);
      const format = String(flags["format"] ?? DEFAULT_FORMAT);
      if (!isFormatName(format)) throw new UsageError(`--format takes one of ${FORMAT_NAMES.join(", ")}.`);
      serveMcp({ roots: flags.root && (await rootsOf(flags)), format });
      return "serving";
    }
    case "setup": {
      const { operands, flags } = parse(name, OTHER_COMMANDS.setup, args);
      return (await import("./frontends/cli/setup.ts")).runSetup(operands[0]!, operands.slice(1), flags);
    }
    case "doctor": {
      const { flags } = parse(name, OTHER_COMMANDS.doctor, args);
      return (await import("./frontends/cli/doctor.ts")).runDoctor(await rootsOf(flags), flags.json ?? false);
    }
    default:
      return (await import("./frontends/cli/commands.ts")).runCommand(name, args);
  }
}
