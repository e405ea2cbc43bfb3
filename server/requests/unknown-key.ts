/** What models call our fields, from the habits of other tools. */
const ALIASES: Record<string, string> = {
  path: "file file_path filename uri directory dir",
  ops: "edits operations op changes",
  op: "type kind action operation",
  start: "anchor pos position line begin first at start_line start_anchor",
  end: "stop to last until end_line end_anchor",
  text: "content contents lines new_text new_string new_content replacement content_lines body value",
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
  // A model that changed its caller would lose what the seen guard knows of it.
  const valid = named.every(({ hint }) => hint)
    ? ""
    : `. Its keys are ${known.filter((key) => key !== "caller").join(", ")}`;
  return `has the unknown ${keys.length > 1 ? "keys" : "key"} ${list}${valid}`;
}

function hintFor(key: string, known: readonly string[]): string | undefined {
  const spellings = (field: string): string[] => [field, `${field}s`, ...(ALIASES[field]?.split(" ") ?? [])].map(plain);
  const letters = (word: string): string => plain(word).split("").toSorted().join("");
  const meant =
    known.find((field) => spellings(field).includes(plain(key))) ??
    known.find((field) => letters(field) === letters(key));
  if (meant) return `use "${meant}"`;
  if (known.includes("ops") && ["start", "end", "text"].includes(key)) return 'it belongs in an entry of "ops"';
  return /^old/i.test(key)
    ? 'lines are picked by the anchors "start" and "end" of an op, not by their old text'
    : undefined;
}
