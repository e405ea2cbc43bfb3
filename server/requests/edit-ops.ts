import type * as z from "zod/mini";
import type { Action, LinesOp, Op, Target } from "../apply/draft/ops.ts";
import type { Format } from "../anchors/formats/format.ts";
import { fingerprint } from "../text/anchor.ts";
import { letterIn } from "../text/find.ts";
import { checkFileSize } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { through } from "../text/span.ts";
import { badShape, type Location, object, parseRange, path } from "./parse.ts";
import { anchor, choice, flag, joinLines, lineRange, lines, name, nullable, text, unused } from "./slips.ts";

const KINDS = [
  "replace",
  "insert_before",
  "insert_after",
  "insert_head",
  "insert_tail",
  "indent",
  "dedent",
  "delete_file",
  "rename_file",
  "rename_symbol",
] as const;

export const opSchema = object({
  op: unused(choice(KINDS, '. To delete, replace with text ""; to move, insert with "from" and move: true')),
  start: unused(anchor),
  end: unused(anchor),
  symbol: unused(name('a name such as "Command.run"')),
  text: nullable(text),
  find: unused(text),
  all: unused(flag),
  word: unused(flag),
  from: unused(anchor),
  from_end: unused(anchor),
  from_path: unused(path),
  move: unused(flag),
  path: unused(path),
  to: unused(path),
  verbatim: unused(flag),
});

export const changeSchema = object({ range: lineRange, content_lines: lines, verbatim: unused(flag) });

export type OpParams = z.output<typeof opSchema>;
export type ChangeParams = z.output<typeof changeSchema>;

type Field = Exclude<keyof OpParams, "op" | "path" | "verbatim">;

const SOURCE: Field[] = ["text", "from", "from_end", "from_path", "move"];

/** The fields that each kind of op takes. A field that it would ignore is refused. */
const TAKES: Record<Exclude<Action["kind"], "change">, readonly Field[]> = {
  replace: ["start", "end", "symbol", ...SOURCE],
  insert_before: ["start", "symbol", ...SOURCE],
  insert_after: ["start", "symbol", ...SOURCE],
  insert_head: SOURCE,
  insert_tail: SOURCE,
  find: ["find", "text", "start", "end", "symbol", "all", "word"],
  indent: ["start", "end", "symbol", "text"],
  dedent: ["start", "end", "symbol", "text"],
  delete_file: [],
  rename_file: ["to"],
  rename_symbol: ["start", "symbol", "find", "text"],
};
const FIELDS = [...new Set(Object.values(TAKES).flat())];

export function toOp(given: OpParams & { path: string }, number: number, format: Format, at: Location): Op {
  const named = given.op ?? "replace";
  const kind = named === "replace" && given.find !== undefined ? "find" : named;
  const stray = FIELDS.find((field) => isUsed(given[field]) && !TAKES[kind].includes(field));
  if (stray) throw badShape([...at, stray], `does not go with ${kind}${adviceOn(stray, kind)}`);
  const gist = [kind, given.find, given.text?.length, given.text?.slice(0, 200)].join("\0");
  // One deletion or copy looks like the next, so nothing tells its retry from another call.
  const retryKey = given.find || isUsed(given.text) ? fingerprint(Buffer.from(gist)) : undefined;
  return { ...toAction(kind, given, format, at), number, path: given.path, retryKey };
}

const isUsed = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));

export function toChange(
  { range: [first, last], content_lines, verbatim = false }: ChangeParams,
  file: string,
  number: number,
  at: Location,
): Op {
  if (first > last)
    throw badShape([...at, "range"], "is reversed. It must be [first, last]; to insert, repeat a line and add to it");
  const source = { kind: "typed", text: toLines(joinLines(content_lines)), verbatim } as const;
  return { kind: "change", span: through(first, last), source, number, path: file };
}

function adviceOn(field: Field, kind: keyof typeof TAKES): string {
  // Leaving the field out would turn an op on some lines into one on the whole file.
  if (kind === "delete_file" && field === "to") return ". To move the file, use rename_file";
  if (kind === "delete_file")
    return ', which deletes the whole file. To delete lines, leave out op and give "text": ""';
  if (kind === "rename_file")
    return ", which renames the whole file. To rename a name in it, use rename_symbol or find";
  if (field === "all" || field === "word") return '. It belongs to "find"';
  if (field === "to") return '. It belongs to rename_file; a range has its last line in "end"';
  if (field === "find") return ". To add to a match, leave out op, and repeat the match in text";
  if (
    (field === "start" || field === "end" || field === "symbol") &&
    (kind === "insert_head" || kind === "insert_tail")
  )
    return ", which takes no anchor. Leave it out, or use insert_before or insert_after";
  return field === "end" && kind.startsWith("insert") ? ". Leave it out, or use replace" : ". Leave it out";
}

function toAction(kind: keyof typeof TAKES, given: OpParams & { path: string }, format: Format, at: Location): Action {
  const missing = (field: Field, what: string): never => {
    throw badShape([...at, field], `is missing. ${what}`);
  };
  const { symbol } = given;
  if (symbol !== undefined && (given.start ?? given.end) !== undefined)
    throw badShape(at, 'has both "symbol" and anchors. Give one');
  const range = (): Target =>
    (symbol === undefined ? undefined : { symbol }) ??
    parseRange(format, given, ["start", "end"], at) ??
    missing("start", `${kind} needs the anchor of a line, such as "${format.words.anchorExample}"`);
  const part = (field: "find" | "text", what: string): string => {
    const value = given[field] ?? missing(field, what);
    return checkEndings(typeof value === "string" ? value : value.join("\n"), [...at, field]).replaceAll("\r\n", "\n");
  };

  switch (kind) {
    case "find": {
      const needle = { text: part("find", ""), letter: given.word ? letterIn(given.path) : undefined };
      if (needle.text === "") missing("find", "Give the text to replace");
      const within = (given.start ?? given.end ?? symbol) === undefined ? undefined : range();
      const { all = false, verbatim = false } = given;
      return {
        kind,
        range: within,
        mayRunOn: (given.end ?? symbol) === undefined,
        needle,
        text: part("text", 'Give what replaces the match, or "" to delete it'),
        all,
        verbatim,
      };
    }
    case "indent":
    case "dedent": {
      const what = `Give the whitespace to ${kind === "indent" ? "add" : "remove"}, such as "  " or "\\t"`;
      const whitespace = part("text", what);
      if (!/^[ \t]+$/.test(whitespace)) throw badShape([...at, "text"], `must be only spaces or tabs. ${what}`);
      return { kind, range: range(), text: whitespace };
    }
    case "rename_symbol":
      return {
        kind,
        range: range(),
        name: (!given.find && symbol?.split(/\.|::|#/).at(-1)) || part("find", "Give the old name"),
        newName: part("text", "Give the new name"),
      };
    case "delete_file":
      return { kind };
    case "rename_file":
      if (/[/\\]$/.test(given.to ?? "") && !/[/\\]$/.test(given.path))
        throw badShape([...at, "to"], "ends in a slash. It must be the whole new name");
      return { kind, to: given.to ?? missing("to", "Give the file's new path") };
    case "insert_head":
    case "insert_tail":
      return { kind, source: toSource(given, true, format, at) };
    default:
      return { kind, source: toSource(given, kind !== "replace", format, at), range: range() };
  }
}

function toSource(
  given: OpParams & { path: string },
  isInsert: boolean,
  format: Format,
  at: Location,
): LinesOp["source"] {
  const typed = given.text === undefined ? undefined : joinLines(given.text);
  const isName = /^\s*[^\d\s]/.test(given.from ?? "") && given.from_end === undefined;
  const from = isName ? { symbol: given.from! } : parseRange(format, given, ["from", "from_end"], at);
  if (from) {
    if (typed) throw badShape(at, 'has both "text" and "from". Give one');
    return { kind: "copied", from, path: given.from_path ?? given.path, move: given.move ?? false };
  }
  if (given.from_end ?? given.from_path ?? given.move)
    throw badShape([...at, "from"], "is missing. It must be the anchor of the first line to copy");
  if (typed === undefined) throw badShape([...at, "text"], 'is missing. Give the new lines, or "" to delete');
  if (typed === "" && isInsert)
    throw badShape([...at, "text"], 'is empty, so there is nothing to insert. For one blank line, use "\\n"');
  return { kind: "typed", text: toLines(checkEndings(typed, [...at, "text"])), verbatim: given.verbatim ?? false };
}

function checkEndings(content: string, at: Location): string {
  if (/\r(?!\n)/.test(content)) throw badShape(at, "has a CR with no LF after it. End lines with \\n");
  return content;
}

function toLines(content: string): Lines {
  checkFileSize(content.length);
  return Lines.ofPiece(Buffer.from(content));
}
