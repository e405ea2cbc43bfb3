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
export function explainUnknownKeys(keys: readonly string[], known: readonly string[]): string {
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
