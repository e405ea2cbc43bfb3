import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { createService } from "../../requests/service.ts";
import type { Desk } from "../../review/desk.ts";
import { patchOf } from "../../review/patch.ts";
import { forget, PERSONS_REQUESTS } from "../../review/review.ts";
import { counted } from "../../review/labels.ts";
import { describeChange, describeRestore, describeRevert, describeTurn } from "../../review/words.ts";
import { Refusal } from "../../text/refusal.ts";
import { type Flags, type ReviewCommand, UsageError } from "./arguments.ts";
import { rootsOf } from "./roots.ts";
import { print, printDiff, printJson, printRefusal } from "./output.ts";

interface Outcome {
  readonly result: object;
  readonly lines?: readonly string[];
  /** For standard error, so that a pipe gets the list alone. */
  readonly remark?: string;
  readonly patch?: Buffer;
  readonly hasFailed?: boolean;
}

type Command = (desk: Desk, operands: readonly string[], flags: Flags) => Promise<Outcome>;

const COMMANDS: Record<ReviewCommand, Command> = {
  async changes(desk, [path], flags) {
    const turn = idIn(flags, "turn");
    const result = await PERSONS_REQUESTS.changes(desk, { path, turn, diff: flags.diff && flags.json });
    const remark = result.changes.length === 0 && result.warnings.length === 0 ? "No changes to review." : undefined;
    if (!flags.diff) return { result, remark, lines: result.changes.map(describeChange) };
    const lens = desk.lensOf({ turn });
    return {
      result,
      remark,
      patch: Buffer.from(patchOf(await desk.list(lens, path), lens, desk.show, "latin1"), "latin1"),
    };
  },
  async turns(desk) {
    const result = await PERSONS_REQUESTS.turns(desk, {});
    return {
      result,
      lines: result.turns.map(describeTurn),
      remark: result.turns.length === 0 ? "No turns." : undefined,
    };
  },
  async keep(desk, [path], flags) {
    const result = await PERSONS_REQUESTS.keep(desk, choiceIn("keep", path, flags));
    return { result, lines: [`Kept ${counted(result.kept)}.`] };
  },
  async revert(desk, [path], flags) {
    if (flags.typed && flags["skip-typed"]) throw new UsageError("Give --typed or --skip-typed, not both.");
    const typed = flags.typed ? "revert" : flags["skip-typed"] ? "skip" : "refuse";
    const result = await PERSONS_REQUESTS.revert(desk, { ...choiceIn("revert", path, flags), typed });
    const line = describeRevert(result, { restore: '"hashline-lsp restore"', force: "--typed" });
    return { result, lines: [sentence(line)], hasFailed: !result.success };
  },
  async restore(desk) {
    const result = await PERSONS_REQUESTS.restore(desk, {});
    return { result, lines: [sentence(describeRestore(result))], hasFailed: !result.success };
  },
  async comment(desk, [path, text], flags) {
    const result = await PERSONS_REQUESTS.comment(desk, { path, text, lines: linesIn(flags) });
    return { result, lines: ["The agent gets the comment with its next prompt or tool reply."] };
  },
  async forget(desk) {
    const result = forget(desk);
    return { result, lines: [`Deleted ${counted(result.forgotten, "record")} of this workspace.`] };
  },
};

/** Runs one of the person's commands, and returns the exit status. */
export async function runReviewCommand(
  name: ReviewCommand,
  operands: readonly string[],
  flags: Flags,
): Promise<number> {
  const { review } = createService({ workspace: new Workspace(rootsOf(flags)), editors: new Discovery() });
  try {
    return await review.withDesk(new AbortController().signal, async (desk) => {
      const { result, lines = [], remark, patch, hasFailed } = await COMMANDS[name](desk, operands, flags);
      if (flags.json) printJson(result);
      else {
        if (patch) printDiff(patch);
        print(process.stdout, lines.join("\n"));
        const warnings = name === "forget" ? [] : desk.warnings().map(({ code, message }) => `${code}: ${message}`);
        print(process.stderr, [...warnings, ...(remark ? [remark] : [])].join("\n"));
      }
      return hasFailed ? 1 : 0;
    });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    printRefusal(error, flags.json ?? false);
    return 1;
  }
}

const sentence = (line: string): string => `${line[0]!.toUpperCase()}${line.slice(1)}.`;

/** Everything is never the default, since one slip would then take all of an agent's work. */
function choiceIn(command: string, path: string | undefined, flags: Flags): object {
  const [turn, since] = [idIn(flags, "turn"), idIn(flags, "since")];
  const ways = [turn, since, flags.all].filter((way) => way !== undefined).length;
  if (ways > 1 || (path === undefined ? ways === 0 || flags.lines !== undefined : flags.all))
    throw new UsageError(
      `${command} takes PATH [--lines A-B], --turn ID${command === "revert" ? ", --since ID" : ""} or --all.`,
    );
  return { path, lines: linesIn(flags), turn, ...(since !== undefined && { since }) };
}

function idIn(flags: Flags, name: "turn" | "since"): number | undefined {
  const value = flags[name];
  if (value !== undefined && !/^\d+$/.test(value))
    throw new UsageError(`--${name} takes a turn's number, from "turns".`);
  return value === undefined ? undefined : Number(value);
}

function linesIn({ lines }: Flags): [number, number] | undefined {
  if (lines === undefined) return undefined;
  const [, first, last = first] = /^(\d+)(?:-(\d+))?$/.exec(lines) ?? [];
  if (!(Number(first) >= 1 && Number(first) <= Number(last)))
    throw new UsageError("--lines takes a line or a range, such as 12-20.");
  return [Number(first), Number(last)];
}
