import path from "node:path";
import { realPath } from "../../platform/paths.ts";
import { asRefusal } from "../../platform/system-error.ts";
import type { PersonsAnswer } from "../../requests/persons.ts";
import { isPersonsMethod, PERSONS_REQUESTS, type PersonsMethod } from "../../requests/table.ts";
import { LABEL_WIDTH } from "../../review/blame.ts";
import { counted, escaped, escapedLines } from "../../review/labels.ts";
import { describeChange, describeComment, describeSizes, describeTurn } from "../../review/words.ts";
import { forget } from "../../store/forget.ts";
import { Refusal } from "../../text/refusal.ts";
import { linesOf, through } from "../../text/span.ts";
import { type Flags, UsageError } from "./arguments.ts";
import { forStream, page, print, printJson, printRefusal, rowText, styled } from "./output.ts";
import { Person, sentence } from "./person.ts";
import { paramsOf } from "./review-arguments.ts";
import { ReviewLoop } from "./review-loop.ts";
import { rootsOf } from "./roots.ts";

interface Outcome {
  readonly result: object;
  /** They must be inert. */
  readonly lines?: readonly string[];
  /** For standard error, so that a pipe gets the list alone. */
  readonly remark?: string;
  /** A pipe gets these as they are, which is what `git apply` needs. */
  readonly bytes?: Buffer;
  readonly hasFailed?: boolean;
}

type Params = Record<string, unknown>;

const HOW = { restore: '"hashline-lsp restore"', force: "--typed" };

function said({ result, summary }: PersonsAnswer<object>): Outcome {
  const line = summary(HOW);
  const bytes = "diff" in result && typeof result.diff === "string" ? Buffer.from(result.diff) : undefined;
  return { result, bytes, lines: line ? [sentence(line)] : [], hasFailed: "success" in result && !result.success };
}

/** Any other request prints its summary. */
const COMMANDS: Partial<Record<PersonsMethod, (person: Person, params: Params, flags: Flags) => Promise<Outcome>>> = {
  async changes(person, params, flags) {
    const diff = flags["diff"] && (flags.json ? true : "latin1");
    const { result } = await person.ask("changes", { ...params, diff });
    const { changes, markdown } = result;
    const isNarrowed = Object.keys(params).some((name) => CHOOSING.has(name));
    const words = isNarrowed && changes.length === 0 ? "No such changes" : result.remark;
    const remark = words && sentence(words);
    if (diff === "latin1") return { result, remark, bytes: Buffer.from(result.diff!, "latin1") };
    if (markdown) return { result, lines: [markdown.trimEnd()] };
    return { result, remark, lines: flags["stat"] ? describeSizes(changes) : changes.map(describeChange) };
  },
  async view(person, params) {
    const { result } = await person.ask("view", params);
    return { result, lines: result.rows.map(rowText), remark: sentence(result.title) };
  },
  async original(person, params, { json }) {
    const { result } = await person.ask("original", { ...params, latin1: !json });
    return { result, bytes: Buffer.from(result.text, "latin1") };
  },
  async turns(person, params) {
    const { result } = await person.ask("turns", params);
    return {
      result,
      lines: result.turns.map(describeTurn),
      remark: result.turns.length === 0 ? "No turns." : undefined,
    };
  },
  async blame(person, params, { json }) {
    const { result } = await person.ask("blame", { ...params, explain: !json && !!params["lines"], with_text: !json });
    const labels = new Map(
      result.lines.flatMap((each) => linesOf(through(each.start, each.end)).map((n) => [n, each.label])),
    );
    const rows = (result.text ?? []).map((text, i, { length }) => {
      const column = `${(labels.get(i + 1) ?? "").padEnd(LABEL_WIDTH)} ${String(i + 1).padStart(String(length).length)}`;
      return `${styled(column, "2")} ${escapedLines(text)}`;
    });
    return { result, lines: result.explanation ? [result.explanation] : rows };
  },
  async draft(person) {
    const { result } = await person.ask("draft", {});
    return result.message
      ? { result, lines: [result.message] }
      : { result, remark: "Nothing staged is from a prompt." };
  },
  async keep(person, params, flags) {
    const answer = await person.ask("keep", choiceIn("keep", params, flags));
    checkMatched(answer.result.kept, flags);
    return said(answer);
  },
  async stage(person, params, flags) {
    const answer = await person.ask("stage", choiceIn("stage", params, flags));
    const { staged, ignored, uncertain, diff } = answer.result;
    if (!ignored && !uncertain) checkMatched(staged, flags);
    const next =
      staged > 0 &&
      diff === undefined &&
      'To commit with the prompt as a draft: git commit -e -m "$(hashline-lsp draft)"';
    return {
      ...said(answer),
      remark: uncertain ? "Look at those, and add --uncertain to stage them too." : next || undefined,
    };
  },
  async revert(person, given, flags) {
    if (flags["typed"] && flags["skip-typed"]) throw new UsageError("Give --typed or --skip-typed, not both.");
    const typed = flags["typed"] ? "revert" : flags["skip-typed"] ? "skip" : "refuse";
    const chosen = { ...choiceIn("revert", given, flags), typed };
    const isAsked = process.stdin.isTTY && process.stdout.isTTY && !(flags["yes"] ?? flags["dry-run"] ?? flags.json);
    const params = isAsked ? await agreedRevert(person, chosen) : chosen;
    if (!params) return { result: {}, remark: "Nothing was reverted.", hasFailed: true };
    const answer = await person.ask("revert", params);
    const { success, reverted, skipped, uncertain } = answer.result;
    if (success) checkMatched(reverted + skipped, flags);
    return { ...said(answer), remark: uncertain && "Look at those, and add --uncertain to revert them too." };
  },
  async comment(person, { path: first, text, ...params }, flags) {
    // With an id, the only operand is the text.
    const isChange = params["id"] !== undefined;
    if (
      isChange
        ? text !== undefined || (first === undefined) !== !!flags["withdraw"]
        : text === undefined || flags["withdraw"]
    )
      throw new UsageError("comment takes PATH[:A-B] TEXT, or --id N with TEXT or --withdraw.");
    return said(
      await person.ask("comment", { ...params, ...(isChange ? { text: first ?? "" } : { path: first, text }) }),
    );
  },
  async comments(person, params) {
    const { result } = await person.ask("comments", params);
    const remark = result.comments.length === 0 ? "No comments." : undefined;
    return { result, lines: result.comments.map(describeComment), remark };
  },
};

const CHOOSING = new Set(["paths", "path", "ids", "turn", "since", "conversation", "group", "range", "kept"]);

/** Everything is never the default, since one slip would then take all of an agent's work. */
function choiceIn(command: string, params: Params, flags: Flags): Params {
  const ways = ["turn", "since", "ids"].filter((name) => name in params);
  if (ways.length > 1 || Object.keys(params).some((name) => CHOOSING.has(name)) === !!flags["all"])
    throw new UsageError(
      `${command} takes PATH[:A-B]…, or an option that chooses changes, such as --turn ID, or else --all.`,
    );
  return params;
}

/** Naming something that is not on the list is a slip, which a script must be able to notice. */
function checkMatched(count: number, flags: Flags): void {
  if (count === 0 && !flags["all"]) throw new Refusal("E_NOT_FOUND", "No change to review matches that.");
}

/** Asks about what may not be the agent's, and shows what going back would revert. Nothing if the person says no. */
async function agreedRevert(person: Person, given: Params): Promise<Params | undefined> {
  const preview = async (params: Params) => (await person.ask("revert", { ...params, dry_run: true })).result;
  const params = {
    ...given,
    ...((await person.takesUncertain((await preview(given)).uncertain)) && { uncertain: true }),
  };
  if (given["since"] === undefined) return params;
  const { diff = "", reverted, other_turns: others = [] } = await preview(params);
  if (reverted === 0) return params;
  page(`${forStream(process.stdout, diff.trimEnd())}\n`);
  for (const { label } of others) print(process.stdout, `This stays, as another conversation's: ${label}`);
  return (await person.keyboard.confirms(`Revert ${counted(reverted)}?`)) ? params : undefined;
}

async function outcomeOf(person: Person, name: string, operands: readonly string[], flags: Flags): Promise<Outcome> {
  if (isPersonsMethod(name)) {
    const params = await paramsOf(name, operands, flags);
    return COMMANDS[name]?.(person, params, flags) ?? said(await person.ask(name, params));
  }
  if (name === "review") return { result: await new ReviewLoop(person, await paramsOf("view", operands, flags)).run() };
  const forgotten = forget(operands[0] === undefined ? person.roots[0]! : realPath(path.resolve(operands[0])));
  return { result: { forgotten }, lines: [`Deleted the repository's history, of ${counted(forgotten, "operation")}.`] };
}

/** Runs one of the person's commands, and returns the exit status. */
export async function runReviewCommand(name: string, operands: readonly string[], flags: Flags): Promise<number> {
  const { stdout, stderr } = process;
  const person = new Person(rootsOf(flags));
  try {
    if (!(isPersonsMethod(name) && PERSONS_REQUESTS[name].readOnly) && !flags["dry-run"]) person.checkIsPerson(name);
    const { result, lines = [], remark, bytes, hasFailed } = await outcomeOf(person, name, operands, flags);
    if (flags.json) printJson(result);
    else {
      if (bytes && !stdout.isTTY) stdout.write(bytes);
      const text = [
        stdout.isTTY && bytes ? forStream(stdout, bytes.toString()) : "",
        ...lines.map((line) => `${line}\n`),
      ];
      if (flags["no-pager"]) stdout.write(text.join(""));
      else page(text.join(""));
      const notes = person.warnings.map(({ code, message }) => `${code}: ${escaped(message)}`);
      print(stderr, [...notes, ...(remark ? [remark] : [])].join("\n"));
    }
    return hasFailed ? 1 : 0;
  } catch (error) {
    const refusal = asRefusal(error);
    if (!(refusal instanceof Refusal)) throw error;
    printRefusal(refusal, flags.json ?? false);
    return 1;
  }
}
