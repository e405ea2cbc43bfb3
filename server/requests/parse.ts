import * as z from "zod/mini";
import type { Format } from "../anchors/formats/format.ts";
import { FORMAT_NAMES } from "../anchors/formats/table.ts";
import type { Anchor, AnchorRange } from "../text/anchor.ts";
import { Refusal } from "../text/refusal.ts";
import { choice, name, object, unused } from "./slips.ts";

export { object };

export const formatField = unused(choice(FORMAT_NAMES));

export const requestFields = <Shape extends z.core.$ZodLooseShape>(shape: Shape) =>
  object({ ...shape, format: formatField, caller: unused(name("a string")) });

const MAX_PATH_LENGTH = 4096;

export const path = name("the path of a file").check(
  z.maxLength(MAX_PATH_LENGTH, `is over ${MAX_PATH_LENGTH} characters long, which no path is`),
);

/** `offered` gives the fields that the caller's tool definition has. No other is advised. */
export function parse<T extends z.ZodMiniType>(schema: T, params: unknown, offered?: () => string[]): z.output<T> {
  const result = schema.safeParse(params ?? {}, {
    error(issue) {
      if (issue.code !== "unrecognized_keys" || !(issue.inst instanceof z.ZodMiniObject)) return undefined;
      const advisable = offered?.();
      // A model that changed its caller would lose what the seen guard knows of it.
      const known = Object.keys(issue.inst.shape).filter((key) => advisable?.includes(key) ?? key !== "caller");
      return explainUnknownKeys(issue.keys, known);
    },
  });
  if (result.success) return result.data;
  // An unknown key explains a missing one, so it is reported first.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
  throw badShape(issue.path, issue.message);
}

/** The range that two fields name, in order. Nothing without the first. */
export function parseRange<Field extends string>(
  format: Format,
  given: Partial<Record<NoInfer<Field>, string>>,
  [first, last]: readonly [Field, Field?],
  at: Location = [],
): AnchorRange | undefined {
  const anchorIn = (field: Field | undefined): Anchor | undefined => {
    const written = field && given[field];
    const anchor = written === undefined ? undefined : format.parseAnchor(written);
    if (anchor || written === undefined) return anchor;
    const { anchorExample, anchor: meaning } = format.words;
    const range = last ? `. A range has its last line in "${last}"` : "";
    throw badShape([...at, field!], `must be one anchor such as "${anchorExample}": ${meaning}${range}`);
  };
  const start = anchorIn(first);
  if (!start) return undefined;
  const end = anchorIn(last) ?? start;
  if (JSON.stringify(start) === JSON.stringify(end)) return { start, end: start };
  return start.line <= end.line ? { start, end } : { start: end, end: start, wasReversed: true };
}

export type Location = readonly PropertyKey[];

const ITEM_NAMES: Record<string, string> = { files: "File", ops: "Op", changes: "Change" };

/** For example, at `["ops", 1, "end"]`: `Op 2: "end" …`. */
export function badShape(location: Location, problem: string): Refusal {
  const parts: string[] = [];
  let op: number | undefined;
  for (const [i, key] of location.entries()) {
    if (typeof key !== "string") continue;
    const [index, item] = [location[i + 1], ITEM_NAMES[key]];
    if (typeof index !== "number" || !item) parts.push(`"${key}"`);
    else {
      parts.push(`${item} ${index + 1}`);
      if (key !== "files") op = index + 1;
    }
  }
  return new Refusal("E_BAD_SHAPE", `${parts.join(": ") || "The request"} ${problem}.`, { op });
}

/** What models call our fields, from the habits of other tools. */
const ALIASES: Record<string, string> = {
  path: "file file_path filename uri directory dir",
  ops: "edits operations op changes",
  op: "type kind action operation",
  start: "anchor pos position line begin first at start_line start_anchor",
  end: "stop to last until end_line end_anchor",
  text: "content contents lines new new_text new_string new_str replace new_content replacement content_lines body value",
  find: "old old_string old_str old_text search pattern match",
  all: "replace_all global",
  word: "whole_word",
  to: "new_path destination",
  symbols: "names name",
  content_lines: "text lines content",
  range: "start end line lines",
  from: "source from_start",
  offset: "start line start_line from",
  limit: "lines count max max_results head_limit",
  pattern: "query regex search text",
  include: "glob globs type",
  literal: "fixed fixed_strings",
  ignore_case: "case_insensitive -i",
  context: "context_lines -C",
  dry_run: "preview",
  edit_id: "id",
};

const plain = (key: string): string => key.replaceAll(/[_-]/g, "").toLowerCase();

const MAX_KEYS_NAMED = 5;

/** Names them all, so that one retry is enough. */
function explainUnknownKeys(keys: readonly string[], known: readonly string[]): string {
  const named = keys
    .slice(0, MAX_KEYS_NAMED)
    .map((key) => ({ key: JSON.stringify(key.slice(0, 40)), hint: hintFor(key, known) }));
  const list = named.map(({ key, hint }) => (hint ? `${key} (${hint})` : key)).join(", ");
  const valid = named.every(({ hint }) => hint) ? "" : `. Its keys are ${known.join(", ")}`;
  return `has the unknown ${keys.length > 1 ? "keys" : "key"} ${list}${valid}`;
}

function hintFor(key: string, known: readonly string[]): string | undefined {
  const spellings = (field: string): string[] => [field, `${field}s`, ...(ALIASES[field]?.split(" ") ?? [])].map(plain);
  const letters = (word: string): string => plain(word).split("").toSorted().join("");
  const meant =
    known.find((field) => spellings(field).includes(plain(key))) ??
    known.find((field) => letters(field) === letters(key));
  if (meant) return `use "${meant}"`;
  const inOp = ["start", "end", "text", "find", "all"].find((field) => spellings(field).includes(plain(key)));
  if (!inOp || !known.includes("ops")) return undefined;
  return `it belongs in an entry of "ops"${inOp === key ? "" : `, as "${inOp}"`}`;
}
