import type * as z from "zod/mini";
import type { Anchor } from "../text/anchor.ts";
import { checkFileSize, MAX_OPS } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import type { AnchorRange, LineChange, Op } from "../changes/ops.ts";
import { through } from "../text/span.ts";
import { DEFAULT_CONTEXT, type EditRequest, type FileEdit } from "./requests.ts";
import { badShape, fields, type Location, parse, path, requestFields } from "./parse.ts";
import { anchor, choice, flag, integer, lineRange, lines, list, name, nullable, text, unused } from "./slips.ts";

const opSchema = fields({
  op: unused(
    choice(
      ["replace", "insert_before", "insert_after", "insert_head", "insert_tail"],
      '. To delete, replace with text ""; to move, insert with "from" and delete the source',
    ),
  ),
  start: unused(anchor),
  end: unused(anchor),
  text: nullable(text),
  from: unused(anchor),
  from_end: unused(anchor),
  from_path: unused(path),
  verbatim: unused(flag),
});

const changeSchema = fields({ range: lineRange, content_lines: lines, verbatim: unused(flag) });

const fileShape = {
  path: unused(path),
  ops: unused(list(opSchema, MAX_OPS)),
  checksum: unused(name("the checksum from a read")),
  changes: unused(list(changeSchema, MAX_OPS)),
  final_newline: unused(choice(["add", "remove"])),
  context: unused(integer(0)),
  dry_run: unused(flag),
};
const fileSchema = fields(fileShape);
const editSchema = requestFields({ ...fileShape, files: unused(list(fileSchema, MAX_OPS)) });

export function parseEdit(params: unknown): EditRequest {
  const { files, caller = "", ...top } = parse(editSchema, params);
  if (!files) return { files: [toFileEdit(top, [])], isBatch: false, dryRun: top.dry_run ?? false, caller };

  const stray = (["path", "ops", "checksum", "changes", "final_newline"] as const).find(
    (key) => top[key] !== undefined,
  );
  if (stray) throw badShape([stray], 'cannot stand beside "files". Put it in an entry of "files"');
  const count = files.reduce((sum, { ops, changes }) => sum + (ops ?? changes ?? []).length, 0);
  if (count > MAX_OPS) throw badShape(["files"], "has more than 10,000 ops in all. Split the call");
  return {
    files: files.map((file, i) => toFileEdit({ ...file, context: file.context ?? top.context }, ["files", i])),
    isBatch: true,
    // A batch lands whole or not at all, so a preview of one file is a preview of all.
    dryRun: [top, ...files].some((entry) => entry.dry_run),
    caller,
  };
}

function toFileEdit(entry: z.output<typeof fileSchema>, at: Location): FileEdit {
  const { ops, checksum, changes, context, final_newline: finalNewline } = entry;
  if (entry.path === undefined) throw badShape([...at, "path"], "is missing. It must be the path of a file");
  const base = { path: entry.path, finalNewline };

  if (ops && !changes && !checksum) {
    return {
      ...base,
      format: "anchored",
      context: context ?? DEFAULT_CONTEXT.anchored,
      ops: ops.map((op, i) => toOp(op, [...at, "ops", i])),
    };
  }
  if (changes && checksum && !ops) {
    const parsed = changes.map((change, i) => toChange(change, [...at, "changes", i]));
    return {
      ...base,
      format: "checksum",
      context: context ?? DEFAULT_CONTEXT.checksum,
      checksum: checksum.trim().replace(/^checksum:/, ""),
      changes: parsed,
    };
  }
  if (ops) throw badShape([...at, "ops"], 'cannot stand beside "checksum" or "changes". Use one form');
  if (changes) throw badShape([...at, "checksum"], 'is missing. Get it from a read with format: "checksum"');
  throw badShape(
    [...at, checksum ? "changes" : "ops"],
    `is missing or empty. Give at least one, such as ${checksum ? CHANGE_EXAMPLE : OP_EXAMPLE}`,
  );
}

const OP_EXAMPLE = '[{"start": "12:a3f", "text": "new line"}]';
const CHANGE_EXAMPLE = '[{"range": [12, 12], "content_lines": ["new line"]}]';

function toOp(op: z.output<typeof opSchema>, at: Location): Op {
  const { op: kind = "replace", start, end } = op;
  const source = toSource(op, kind !== "replace", at);
  if (kind === "insert_head" || kind === "insert_tail") {
    if (start ?? end)
      throw badShape(
        [...at, start ? "start" : "end"],
        `does not go with ${kind}, which takes no anchor. Leave it out, or use insert_before or insert_after`,
      );
    return { kind, source };
  }
  if (!start) throw badShape([...at, "start"], `is missing. ${kind} needs the anchor of a line, such as "12:a3f"`);
  if (end && kind !== "replace")
    throw badShape([...at, "end"], `does not go with ${kind}. Leave it out, or use replace`);
  return { kind, range: inOrder(start, end), source };
}

function toSource(op: z.output<typeof opSchema>, isInsert: boolean, at: Location): Op["source"] {
  if (op.from) {
    if (op.text) throw badShape(at, 'has both "text" and "from". Give one');
    return { from: inOrder(op.from, op.from_end), path: op.from_path };
  }
  if (op.from_end ?? op.from_path)
    throw badShape([...at, "from"], "is missing. It must be the anchor of the first line to copy");
  if (op.text === undefined) throw badShape([...at, "text"], 'is missing. Give the new lines, or "" to delete');
  if (op.text === "" && isInsert)
    throw badShape([...at, "text"], 'is empty, so there is nothing to insert. For one blank line, use "\\n"');
  if (/\r(?!\n)/.test(op.text)) throw badShape([...at, "text"], "has a CR with no LF after it. End lines with \\n");
  return { text: toLines(op.text), verbatim: op.verbatim ?? false };
}

function toChange(
  { range: [first, last], content_lines, verbatim = false }: z.output<typeof changeSchema>,
  at: Location,
): LineChange {
  if (first > last)
    throw badShape([...at, "range"], "is reversed. It must be [first, last]; to insert, repeat a line and add to it");
  return { span: through(first, last), text: toLines(content_lines), verbatim };
}

const inOrder = (start: Anchor, end: Anchor = start): AnchorRange =>
  start.line <= end.line ? { start, end } : { start: end, end: start };

function toLines(content: string): Lines {
  checkFileSize(content.length);
  return Lines.ofPiece(Buffer.from(content));
}
