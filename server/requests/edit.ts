import type { Context } from "../apply/context.ts";
import { draftEdit } from "../apply/draft/draft-edit.ts";
import { copiedBy, type Edit, type EditEntry } from "../apply/draft/ops.ts";
import { asSingle, type BatchResult, type EditResult } from "../apply/results.ts";
import { newEdit, transact } from "../apply/transaction.ts";
import type { Format } from "../anchors/formats/format.ts";
import { MAX_OPS } from "../text/limits.ts";
import { changeSchema, opSchema, toChange, toOp } from "./edit-ops.ts";
import { editReply } from "./edit-reply.ts";
import { badShape, type Location, object, path } from "./parse.ts";
import { defineRequest, type Offers, type Params, type Parsed, type Tool } from "./request.ts";
import { choice, flag, integer, list, name, unused } from "./slips.ts";

const fileFields = {
  path: unused(path),
  ops: unused(list(opSchema, MAX_OPS)),
  checksum: unused(name("the checksum from a read")),
  changes: unused(list(changeSchema, MAX_OPS)),
  final_newline: unused(choice(["add", "remove"])),
  context: unused(integer(0)),
  dry_run: unused(flag),
};
const fields = { ...fileFields, files: unused(list(object(fileFields), MAX_OPS)) };

export const request = defineRequest({
  fields,
  run: edit,
  reply: editReply,
  tool: (format) => (format.addressing === "anchors" ? opsTool(format) : changesTool(format)),
  impliedFormat: (params) => ((params.files ?? [params]).every(({ changes }) => changes) ? "checksum" : undefined),
  command: { operands: [], flags: { dry_run: "" }, input: "request" },
});

export type FileEditParams = Parsed<typeof fileFields>;
export type EditParams = Params<typeof fileFields> & { files?: undefined };
export type BatchParams = Params<typeof fields> & { files: FileEditParams[] };

async function edit(context: Context, params: Parsed<typeof fields>): Promise<EditResult | BatchResult> {
  const parsed = toEdit(params, context.format);
  const paths = parsed.entries.flatMap(({ ops }) =>
    ops.flatMap((op) => [op.path, ...(copiedBy(op)?.move ? [copiedBy(op)!.path] : [])]),
  );
  const result = await transact(context, {
    action: newEdit(context),
    paths,
    dryRun: parsed.dryRun,
    draft: (scope) => draftEdit(context, scope, parsed),
  });
  if (params.files) return result;
  if (result.files.length === 1) return asSingle(result);
  const matches = result.files.flatMap((file) => file.matches ?? []).toSorted((a, b) => a.op - b.op);
  return { ...result, matches: matches.length > 0 ? matches : undefined };
}

function toEdit({ files, ...top }: Parsed<typeof fields>, format: Format): Edit {
  if (!files) return { entries: [toEntry(top, format, [])], dryRun: top.dry_run ?? false };

  const stray = (["path", "ops", "checksum", "changes", "final_newline"] as const).find(
    (key) => top[key] !== undefined,
  );
  if (stray) throw badShape([stray], 'cannot stand beside "files". Put it in an entry of "files"');
  const count = files.reduce((sum, { ops, changes }) => sum + (ops ?? changes ?? []).length, 0);
  if (count > MAX_OPS) throw badShape(["files"], "has more than 10,000 ops in all. Split the call");
  return {
    entries: files.map((file, i) => toEntry({ ...file, context: file.context ?? top.context }, format, ["files", i])),
    // A batch lands whole or not at all, so a preview of one file is a preview of all.
    dryRun: [top, ...files].some((entry) => entry.dry_run),
  };
}

function toEntry(entry: FileEditParams, format: Format, at: Location): EditEntry {
  const { path: file, ops, checksum, changes, context, final_newline: finalNewline } = entry;
  if (file === undefined && !ops?.every((op) => op.path))
    throw badShape([...at, "path"], "is missing. It must be the path of a file");
  const base = { path: file, checksum, context, finalNewline };
  if (ops && !changes && !checksum)
    return {
      ...base,
      ops: ops.map((op, i) => toOp({ ...op, path: op.path ?? file! }, i + 1, format, [...at, "ops", i])),
    };
  if (changes && checksum && !ops)
    return { ...base, ops: changes.map((change, i) => toChange(change, file!, i + 1, [...at, "changes", i])) };

  if (ops) throw badShape([...at, "ops"], 'cannot stand beside "checksum" or "changes". Use one form');
  if (changes) throw badShape([...at, "checksum"], 'is missing. Get it from a read with format: "checksum"');
  const example = checksum
    ? '[{"range": [12, 12], "content_lines": ["new line"]}]'
    : `[{"start": "${format.words.anchorExample}", "text": "new line"}]`;
  throw badShape([...at, checksum ? "changes" : "ops"], `is missing or empty. Give at least one, such as ${example}`);
}

function opsTool({ words, followsLines }: Format): Tool {
  const ops = {
    op: "Default replace. indent/dedent: text is the whitespace. rename_symbol: find the old name, text the new",
    start: followsLines ? "Anchor" : `Anchor, such as ${words.anchorExample}`,
    end: "Last line's anchor",
    symbol:
      "Instead of anchors, for inserts too: a declaration with its comments, such as Class.method. Spacing is kept",
    text: 'Whole lines, written exactly; last newline optional. "" deletes, "\\n" is a blank line',
    find: "Replace just this literal text. Must match once unless all",
    all: "",
    word: "",
    from: "Instead of text, copy a symbol, or anchors from..from_end",
    from_end: "",
    from_path: "",
    move: "",
    path: "",
    to: "For rename_file",
    verbatim: "Only if a refusal says so",
  };
  return {
    description: `Put all edits in one call: ops address the text before it, inserts keep their order, and all apply or none. ${words.edit}`,
    offers: { path: "", ops, ...(!followsLines && { dry_run: "Only show the diff" }) },
  };
}

function changesTool({ words }: Format): Tool {
  const bare: Offers = { path: "", checksum: "", changes: { range: "", content_lines: "" } };
  return {
    description: `Replace line ranges. To insert, repeat a line and add to it. Put all edits to a file in one call: every range refers to the file before the call, and all apply or none. ${words.edit}`,
    offers: {
      path: "",
      checksum: "From the last read or edit",
      changes: {
        range: "[first, last], inclusive",
        content_lines: "Whole lines, without row prefixes. [] deletes",
        verbatim: "",
      },
      files: bare,
      dry_run: "Only show the diff",
    },
  };
}
