import { isUtf8 } from "node:buffer";
import type { Lines } from "../../text/lines.ts";
import type { Plan } from "../../text/plan.ts";
import { follow, through } from "../../text/span.ts";
import { askParsers } from "./parser-process.ts";
import type { Dialect } from "./parsers/messages.ts";
import { sourceOf } from "./languages.ts";

/** Each costs a parse. */
const MAX_OLD_ERRORS = 3;
const MAX_REASON_LENGTH = 160;

export class ParserFailed extends Error {}

interface Fault {
  readonly line: number;
  readonly reason: string;
  readonly certain: boolean;
}

/** The first error that the plan adds, by the language's exact parser. */
export async function newExactError(dialect: Dialect, plan: Plan): Promise<Fault | undefined> {
  const fault = await firstFault(dialect, plan.after);
  if (!fault) return undefined;
  const isNewFile = plan.before.count === 0;
  const oldFault = isNewFile ? undefined : await firstFault(dialect, plan.before);
  if (!oldFault) return isNewFile && fault.inTemplate ? undefined : reported(fault);
  if (oldFault.inTemplate) return undefined;
  // A file that has comments or trailing commas shows that its reader takes them.
  if (dialect === "json" && !(await firstFault("jsonc", plan.before))) return newExactError("jsonc", plan);
  return besideOldErrors(dialect, plan, oldFault);
}

/**
 * A parser stops at its first error. To see past old ones, their lines are left out of both texts. That proves something
 * only if the old text then parses, and if the edit stays clear of them: next to one, it may be half of a repair.
 */
async function besideOldErrors(dialect: Dialect, plan: Plan, first: Fault): Promise<Fault | undefined> {
  const broken: number[] = [];
  for (let old: Fault | undefined = first; old; old = await firstFault(dialect, plan.before, broken)) {
    const { line } = old;
    const touched = plan.hunks.some(({ before }) => before.start <= line + 1 && before.end >= line);
    // Errors on lines in a row are one error's echoes.
    const echoes = broken.some((other) => Math.abs(other - line) <= 1);
    if (touched || echoes || broken.length === MAX_OLD_ERRORS) return undefined;
    broken.push(line);
  }
  const moved = broken.map((line) => follow(through(line, line), plan.hunks).start);
  const fault = await firstFault(dialect, plan.after, moved);
  // With several old errors, the edit may have repaired one from afar, and a line left out is then missed.
  return fault && reported({ ...fault, certain: fault.certain && broken.length === 1 });
}

const reported = ({ line, reason, certain }: Fault): Fault => ({ line, reason, certain });

async function firstFault(
  dialect: Dialect,
  lines: Lines,
  leftOut: readonly number[] = [],
): Promise<(Fault & { inTemplate: boolean }) | undefined> {
  const text = blanked(sourceOf(lines), leftOut);
  const { error, failed } = await askParsers({ dialect, text });
  if (failed) throw new ParserFailed();
  if (!error) return undefined;
  const line = Math.min(lines.count, text.slice(0, error.offset).split("\n").length);
  const inTemplate = mayBeTemplate(dialect, text, lines.text(line));
  // Bytes of another encoding reach the parser as U+FFFD.
  const misread = !isUtf8(lines.content(line));
  const reason = error.reason.split("\n", 1)[0]!.slice(0, MAX_REASON_LENGTH).toWellFormed().replace(/\.$/, "");
  return { line, reason, certain: !error.tolerated && !inTemplate && !misread, inTemplate };
}

function blanked(text: string, lines: readonly number[]): string {
  if (lines.length === 0) return text;
  return text
    .split("\n")
    .map((line, i) => (lines.includes(i + 1) ? "" : line))
    .join("\n");
}

const QUOTED = /"(?:[^"\\\n]|\\.){0,500}"|'[^'\n]{0,500}'|`[^`\n]{0,500}`/g;
/** Go, Jinja, Liquid, ERB, Maven and their kin. JSX's `={{` and a workflow's `${{` are not among them. */
const PLACEHOLDER = /(?<![=$])\{\{|\{%|<%|<\?(?:php|=)|(?<=[:=] )@[\w.-]{1,80}@/;
const FRONT_MATTER = /^---\n(?:.*\n){0,50}?---\n/;
const CODE: ReadonlySet<Dialect> = new Set(["javascript", "typescript", "tsx", "typescript-declarations", "python"]);

/** Whether the text may be a template for its language, so that the error on a line could be the template's doing. */
function mayBeTemplate(dialect: Dialect, text: string, errorLine: string): boolean {
  if (dialect !== "yaml" && FRONT_MATTER.test(text)) return true;
  // Code has braces of its own, so there only the line at fault is telling.
  return PLACEHOLDER.test((CODE.has(dialect) ? errorLine : text).replaceAll(QUOTED, ""));
}
