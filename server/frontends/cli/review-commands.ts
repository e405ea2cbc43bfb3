import path from "node:path";
import { openCommands } from "../../capture/watch-state.ts";
import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { realPath } from "../../platform/paths.ts";
import { askAsPerson, type PersonsAnswer, type ResultOf, type Reviewer } from "../../requests/persons.ts";
import { createService, type Service } from "../../requests/service.ts";
import { isPersonsMethod, PERSONS_REQUESTS, type PersonsMethod } from "../../requests/table.ts";
import { describeElsewhere, noChanges } from "../../review/elsewhere.ts";
import { counted } from "../../review/labels.ts";
import { describeChange, describeTurn } from "../../review/words.ts";
import { forget } from "../../store/forget.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import { type Flags, type ReviewCommand, UsageError } from "./arguments.ts";
import { print, printDiff, printJson, printRefusal } from "./output.ts";
import { rootsOf } from "./roots.ts";

interface Outcome {
  readonly result: object;
  readonly lines?: readonly string[];
  /** For standard error, so that a pipe gets the list alone. */
  readonly remark?: string;
  readonly patch?: Buffer;
  readonly hasFailed?: boolean;
}

type Ask = <Name extends PersonsMethod>(name: Name, params: object) => Promise<PersonsAnswer<ResultOf<Name>>>;

type Command = (ask: Ask, operands: readonly string[], flags: Flags) => Promise<Outcome>;

const HOW = { restore: '"hashline-lsp restore"', force: "--typed" };

function said({ result, summary }: PersonsAnswer<object>): Outcome {
  const line = summary(HOW);
  return { result, lines: line ? [sentence(line)] : [], hasFailed: "success" in result && !result.success };
}

/** Naming something that is not on the list is a slip, which a script must be able to notice. */
function checkMatched(count: number, flags: Flags): void {
  if (count === 0 && !flags.all) throw new Refusal("E_NOT_FOUND", "No change to review matches that.");
}

const COMMANDS: Record<ReviewCommand, Command> = {
  async changes(ask, paths, flags) {
    const diff = flags.diff && (flags.json ? true : "latin1");
    const { result } = await ask("changes", { ...chosenBy(paths, flags), diff });
    const { changes, elsewhere, warnings } = result;
    const remarks = [changes.length === 0 && noChanges(elsewhere, warnings), describeElsewhere(elsewhere)];
    const remark = remarks.some(Boolean) ? sentence(remarks.filter(Boolean).join("; ")) : undefined;
    if (diff === "latin1") return { result, remark, patch: Buffer.from(result.diff!, "latin1") };
    return { result, remark, lines: changes.map(describeChange) };
  },
  async turns(ask) {
    const { result } = await ask("turns", {});
    return {
      result,
      lines: result.turns.map(describeTurn),
      remark: result.turns.length === 0 ? "No turns." : undefined,
    };
  },
  async keep(ask, paths, flags) {
    const answer = await ask("keep", choiceIn("keep", paths, flags));
    checkMatched(answer.result.kept, flags);
    return said(answer);
  },
  async revert(ask, paths, flags) {
    if (flags.typed && flags["skip-typed"]) throw new UsageError("Give --typed or --skip-typed, not both.");
    const answer = await ask("revert", {
      ...choiceIn("revert", paths, flags),
      since: turnIn(flags, "since"),
      all_conversations: flags["all-conversations"],
      typed: flags.typed ? "revert" : flags["skip-typed"] ? "skip" : "refuse",
      uncertain: flags.uncertain,
      dry_run: flags["dry-run"],
    });
    const { success, reverted, skipped, diff, uncertain } = answer.result;
    if (success) checkMatched(reverted + skipped, flags);
    const remark = uncertain && "Look at those, and add --uncertain to revert them too.";
    return { ...said(answer), remark, patch: diff === undefined ? undefined : Buffer.from(diff) };
  },
  reapply: async (ask, _, flags) => said(await ask("reapply", { ids: idsIn(flags) ?? [] })),
  restore: async (ask) => said(await ask("restore", {})),
  comment: async (ask, [file, text], flags) => said(await ask("comment", { path: file, text, lines: linesIn(flags) })),
  async forget(_, [folder], flags) {
    const forgotten = forget(folder === undefined ? rootsOf(flags)[0]! : realPath(path.resolve(folder)));
    return {
      result: { forgotten },
      lines: [`Deleted the repository's history, of ${counted(forgotten, "operation")}.`],
    };
  },
};

/** Runs one of the person's commands, and returns the exit status. */
export async function runReviewCommand(
  name: ReviewCommand,
  operands: readonly string[],
  flags: Flags,
): Promise<number> {
  const service = createService({ workspace: new Workspace(rootsOf(flags)), editors: new Discovery() });
  let warnings: Warning[] = [];
  const reviewer: Reviewer = {
    open: (opening, work) =>
      service.review.open(opening, async (review) => {
        const result = await work(review);
        warnings = review.warnings();
        return result;
      }),
  };
  const ask: Ask = (method, params) => askAsPerson(reviewer, method, params, new AbortController().signal);
  try {
    if (!(isPersonsMethod(name) && PERSONS_REQUESTS[name].readOnly) && !flags["dry-run"]) checkIsPerson(service, name);
    const { result, lines = [], remark, patch, hasFailed } = await COMMANDS[name](ask, operands, flags);
    if (flags.json) printJson(result);
    else {
      if (patch) printDiff(patch);
      print(process.stdout, lines.join("\n"));
      const notes = warnings.map(({ code, message }) => `${code}: ${message}`);
      print(process.stderr, [...notes, ...(remark ? [remark] : [])].join("\n"));
    }
    return hasFailed ? 1 : 0;
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    printRefusal(error, flags.json ?? false);
    return 1;
  }
}

/** The hosts set these for the commands that their agents run. */
const AGENTS_VARIABLES = ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "COPILOT_CLI", "PI_CODING_AGENT"];

/** Only the person changes what has been reviewed. */
function checkIsPerson({ state }: Service, name: string): void {
  const isThis = new RegExp(`hashline-lsp\\b[^;&|\\n]*\\s${name}\\b`);
  const commands = state.histories.all.flatMap(({ log }) => openCommands(log.worktree));
  if (AGENTS_VARIABLES.some((each) => process.env[each]) || commands.some(({ command }) => isThis.test(command ?? "")))
    throw new Refusal(
      "E_FORBIDDEN",
      `"${name}" is for the person who reviews, in a terminal or an editor of their own.`,
    );
}

const sentence = (line: string): string => `${line[0]!.toUpperCase()}${line.slice(1)}.`;

function chosenBy(paths: readonly string[], flags: Flags): object {
  if (flags.lines !== undefined && paths.length !== 1) throw new UsageError("--lines takes one PATH.");
  const places = flags.lines === undefined ? paths.length > 0 && { paths } : { path: paths[0], lines: linesIn(flags) };
  return { ...places, ids: idsIn(flags), turn: turnIn(flags, "turn"), conversation: flags.conversation };
}

/** Everything is never the default, since one slip would then take all of an agent's work. */
function choiceIn(command: string, paths: readonly string[], flags: Flags): object {
  const ways = [flags.turn, flags.since, flags.id, flags.all].filter((way) => way !== undefined).length;
  const isNarrowed = paths.length > 0 || flags.conversation !== undefined;
  if (ways > 1 || (isNarrowed ? flags.all : ways === 0))
    throw new UsageError(
      `${command} takes PATH[:A-B]..., --id N, --turn ID, --conversation ID${command === "revert" ? ", --since ID" : ""} or --all.`,
    );
  return chosenBy(paths, flags);
}

function idsIn({ id: ids }: Flags): number[] | undefined {
  if (ids?.some((id) => !/^\d+$/.test(id))) throw new UsageError('--id takes a change\'s id, from "changes --json".');
  return ids?.map(Number);
}

function turnIn(flags: Flags, name: "turn" | "since"): number | "last" | undefined {
  const value = flags[name];
  if (value === undefined || value === "last") return value;
  if (!/^\d+$/.test(value)) throw new UsageError(`--${name} takes "last" or a turn's id, from "turns".`);
  return Number(value);
}

function linesIn({ lines }: Flags): [number, number] | undefined {
  if (lines === undefined) return undefined;
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(lines) ?? [];
  if (!(Number(first) >= 1 && Number(first) <= Number(last)))
    throw new UsageError("--lines takes a line or a range, such as 12-20.");
  return [Number(first), Number(last)];
}
