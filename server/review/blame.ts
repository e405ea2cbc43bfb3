import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { type FileHistory, formerNamesOf, originOf } from "../history/file.ts";
import { operationOf, type Status } from "../history/operation.ts";
import { isPresent, type LineEdit, type LineRun, startsOf } from "../history/weave.ts";
import { checkoutOf, renamesIn } from "../platform/git.ts";
import { relativeTo } from "../platform/paths.ts";
import type { Lines } from "../text/lines.ts";
import { Refusal } from "../text/refusal.ts";
import { clamp, describeSpans, lengthOf, linesOf, type Span, subtract, through } from "../text/span.ts";
import { CHOICE, pathField } from "./choose.ts";
import { optional, personsRequest, type ReviewContext } from "./context.ts";
import { brief, escaped, escapedLines, localTime, STATE_NAMES } from "./labels.ts";
import { baseOf, renamesByText, seenAt } from "./renames.ts";

export interface BlamedLines {
  readonly start: number;
  /** Inclusive. */
  readonly end: number;
  readonly turn: number;
  readonly time: string;
  readonly host?: string;
  readonly prompt?: string;
  readonly command?: string;
  readonly reply?: string;
  readonly state: Status["review"];
  readonly uncertain?: true;
  /** For a column beside the text. */
  readonly label: string;
}

export const LABEL_WIDTH = 28;
const MARKS = { pending: "?", committed: "c", merged: "m", kept: "✓" };

/** Why each line that an agent wrote is there. */
export const blame = personsRequest({
  fields: { path: pathField, lines: CHOICE.lines, explain: optional(z.boolean()), with_text: optional(z.boolean()) },
  operands: ["path"],
  usage: '"path", with optional "lines": [first, last]',
  async run(review, params): Promise<{ lines: BlamedLines[]; explanation?: string; text?: string[] }> {
    const { snapshots, rules } = review.scope;
    const located = rules.locate(params.path);
    const own = await review.fileAt(located.real);
    const text = own?.weave.text ?? (await snapshots.text(located, "show")).lines;
    if (params.lines && params.lines[0] > Math.max(1, text.count))
      throw new Refusal("E_BAD_RANGE", `Line ${params.lines[0]} is past the end: the file has ${text.count}.`);
    const wanted = params.lines ? through(...params.lines) : text.all;

    let found = own ? authoredIn(own) : [];
    for (const file of formerHistories(review, located.real, text, own)) {
      const taken = found.map(({ span }) => span);
      const more = authoredIn(file).flatMap((each) => subtract([each.span], taken).map((span) => ({ ...each, span })));
      found = [...found, ...more].toSorted((a, b) => a.span.start - b.span.start);
    }

    const lines: BlamedLines[] = [];
    for (const [i, { file, edit, span: whole }] of found.entries()) {
      const [span, last] = [clamp(whole, wanted), lines.at(-1)];
      if (lengthOf(span) <= 0) continue;
      const isSame = last?.end === span.start - 1 && operationOf(found[i - 1]!.edit.id) === operationOf(edit.id);
      if (isSame && last.state === edit.review) lines[lines.length - 1] = { ...last, end: span.end - 1 };
      else lines.push(blamed(review, file, edit, span));
    }
    return {
      lines,
      explanation: params.explain ? lines.map(explained).join("\n\n") || "No agent wrote that." : undefined,
      text: params.with_text ? linesOf(text.all).map((line) => text.text(line)) : undefined,
    };
  },
});

function blamed({ history }: ReviewContext, file: FileHistory, edit: LineEdit, { start, end }: Span): BlamedLines {
  const { turn: id, isUncertain } = originOf(file, edit);
  const { time = 0, by, prompt, reply, operations } = history.turns.get(id) ?? {};
  const command = operations?.find((each) => each.id === operationOf(edit.id))?.command;
  const facts = { turn: id, time: new Date(time).toISOString(), host: by?.host, prompt, command, reply };
  const label = `${MARKS[edit.review]} ${brief(escaped(brief(prompt ?? command ?? by?.host ?? "an agent", 100)), LABEL_WIDTH - 3)}`;
  return { start, end: end - 1, ...facts, state: edit.review, uncertain: isUncertain || undefined, label };
}

function explained({ start, end, turn, time, host, prompt, command, reply, state, uncertain }: BlamedLines): string {
  const facts = [`turn ${turn}`, localTime(time), host, STATE_NAMES[state], uncertain && "perhaps not the agent's"];
  const texts = Object.entries({ Prompt: prompt, Command: command, Reply: reply }).flatMap(([name, text]) =>
    text ? `${name}: ${escapedLines(text.trim()).replaceAll("\n", "\n  ")}` : [],
  );
  const heading = `${describeSpans([through(start, end)])}: ${facts.filter(Boolean).join(", ")}`;
  return [escaped(heading.replace("l", "L")), ...texts].join("\n");
}

export function authoredIn(file: FileHistory): { file: FileHistory; edit: LineEdit; span: Span }[] {
  const starts = startsOf(file.weave.runs);
  return file.weave.runs.flatMap((run, i) => {
    const edit = isPresent(run) ? authorOf(run) : undefined;
    return edit ? { file, edit, span: { start: starts[i]!, end: starts[i + 1]! } } : [];
  });
}

/** An edit that only brought back a line which an earlier one had removed is not its author. */
const authorOf = ({ edits }: LineRun): LineEdit | undefined =>
  edits.filter(({ dormant }) => !dormant).findLast(({ adds }, i, all) => adds && all[i - 1]?.adds !== false);

/** After the person's rename, what is known of a reviewed file is still under the name that it had, or has on another branch. */
function formerHistories(review: ReviewContext, real: string, text: Lines, own?: FileHistory): FileHistory[] {
  const { history, stored } = review;
  const gone = review.knownPaths().filter((each) => !fs.existsSync(each));
  if (own && gone.length === 0) return [];
  const [alike] = renamesByText(
    review,
    gone,
    () => [real],
    () => () => ({ text }),
  ).keys();
  // A file that was there beside the other is no more than its like.
  const lately = alike && !stored.trees.textAt(baseOf(review, alike), real) ? [alike] : [];
  const names = [real, ...lately].flatMap((name) => formerNames(review, name)).filter((name) => name !== real);
  const later = gone.filter((name) => history.at(name).some((file) => formerNamesOf(file).includes(real)));
  return [...new Set([...lately, ...names, ...later])]
    .flatMap((name) => history.at(name).slice(-1))
    .filter(({ isOpaque }) => !isOpaque)
    .map((file) => seenAt(review, file, real, text));
}

function formerNames({ history }: ReviewContext, real: string): string[] {
  const checkout = checkoutOf(path.dirname(real));
  const first = [...history.turns.newestFirst()].at(-1);
  if (!checkout || !first) return [];
  // Older commits can have renamed nothing that an agent wrote, and a large repository has many.
  const since = `--since=${new Date(first.time - 60_000).toISOString()}`;
  return renamesIn(checkout, ["--follow", since, "--", relativeTo(checkout.top, real)]).map(([from]) => from);
}
