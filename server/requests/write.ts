import { isUtf8 } from "node:buffer";
import type { Change } from "../apply/change.ts";
import { type Context, withView } from "../apply/context.ts";
import { locateToChange } from "../apply/draft/paths.ts";
import { asSingle, type EditResult } from "../apply/results.ts";
import { checkChecksum } from "../apply/draft/resolve-anchors.ts";
import { newEdit, transact } from "../apply/transaction.ts";
import { checkNoRows, checkRetyping } from "../apply/draft/typed-text.ts";
import type { Scope } from "../editors/scope.ts";
import { exists, requireNotBinary, requireText, type Snapshot } from "../editors/snapshots.ts";
import { statOf } from "../platform/disk-file.ts";
import { about } from "../platform/system-error.ts";
import { checkEncoding } from "../text/encoding.ts";
import { checkFileSize } from "../text/limits.ts";
import { CR, Lines, whole } from "../text/lines.ts";
import { type Plan, planEdit, planSplices } from "../text/plan.ts";
import { findLine } from "../anchors/formats/format.ts";
import { grammarFor } from "../code/syntax/languages.ts";
import { Refusal, type Warning } from "../text/refusal.ts";
import { editReply } from "./edit-reply.ts";
import { badShape, path } from "./parse.ts";
import { defineRequest, type Params, type Parsed } from "./request.ts";
import { flag, joinLines, name, text, unused } from "./slips.ts";

const fields = {
  path,
  text,
  checksum: unused(name("the checksum from a read")),
  verbatim: unused(flag),
  dry_run: unused(flag),
};

export const request = defineRequest({
  fields,
  run: write,
  reply: editReply,
  tool: (format) => ({
    description: "Create a file, or replace one that you have read whole.",
    offers: {
      path: "",
      text: "",
      verbatim: "",
      ...(!format.followsLines && { checksum: 'To overwrite: from a read with format "checksum"' }),
    },
  }),
  command: { operands: ["path"], flags: { checksum: "", verbatim: "", dry_run: "" }, input: "text" },
});

export type WriteParams = Params<typeof fields>;

async function write(context: Context, params: Parsed<typeof fields>): Promise<EditResult> {
  const content = joinLines(params.text);
  checkFileSize(content.length);
  if (/[/\\]$/.test(params.path))
    throw badShape(["path"], "ends in a slash. It must name a file; its folders are created with it");
  const lines = Lines.ofFile(Buffer.from(content));
  const result = await transact(context, {
    action: newEdit(context),
    paths: [params.path],
    dryRun: params.dry_run,
    async draft(scope) {
      const file = locateToChange(scope, params.path);
      const found = await scope.snapshots.of(file, params.dry_run ? "check" : "change");
      return [about(file.shown, () => draftWrite(context, target(context, scope, found, params), lines, params))];
    },
  });
  return asSingle(result);
}

function target(context: Context, scope: Scope, snapshot: Snapshot, { checksum }: Parsed<typeof fields>): Snapshot {
  if (checksum !== undefined) {
    if (!exists(snapshot))
      throw new Refusal("E_NOT_FOUND", "There is no such file now. To create it, leave out the checksum.");
    checkChecksum(context, scope, requireNotBinary(requireText(snapshot)), checksum, [snapshot.lines.all]);
    return snapshot;
  }
  if (!statOf(snapshot.file.real)) {
    if (snapshot.lines.count === 0) return snapshot;
    // A deleted file does not live on in a clean buffer.
    if (snapshot.source === "buffer" && !snapshot.buffer.unsaved) return scope.snapshots.onDisk(snapshot, "");
  }
  const knowledge = context.forModel ? knowledgeOf(context, snapshot) : undefined;
  if (knowledge === "whole") return requireNotBinary(requireText(snapshot));
  if (knowledge === "changed")
    throw new Refusal("E_EXISTS", "The file has changed since you read it. Read it again, and keep that change.");
  const advice =
    context.forModel || context.format.followsLines
      ? `Edit it${context.forModel ? ", or read all of it first" : ": one op can replace all its lines"}.`
      : 'Edit it, or to overwrite it read it with format: "checksum" and pass that checksum.';
  throw new Refusal("E_EXISTS", `The file exists. ${advice}`);
}

function knowledgeOf(context: Context, snapshot: Snapshot): "whole" | "changed" | undefined {
  if (!context.guard.peek(context.caller, snapshot.file.real)?.hasText) return undefined;
  return withView(context, snapshot, ({ isUpToDate, marks, notes, lines }) => {
    if (!isUpToDate) return "changed";
    for (let line = 1; line <= lines.count; line++)
      if (!marks.isSeen(line) || notes.shownPartOf(line) !== undefined) return undefined;
    return "whole";
  });
}

function draftWrite(context: Context, snapshot: Snapshot, lines: Lines, params: Parsed<typeof fields>): Change {
  const { format } = context;
  const { lines: old } = snapshot;
  const { verbatim = false } = params;
  if (!verbatim) checkNoRows(context, { file: old, replaced: old.all }, lines);
  checkEncoding(lines.raw(lines.all), () => isUtf8(old.bytes));
  const plan = planWrite(snapshot, lines);
  const typed = { before: old.all, after: plan.after.all, verbatim, format };
  return {
    snapshot,
    plan,
    effect: exists(snapshot) ? undefined : "create",
    guard: params.checksum !== undefined ? "checksum" : old.count > 0 ? "seen" : "none",
    covered: [{ snapshot, span: old.all }],
    lineage: { copies: [], rewrites: [], retyped: [typed] },
    typed: plan.after.count > 0 ? [plan.after.all] : [],
    rows: format.followsLines ? undefined : { context: format.context.afterEdit },
    givesChecksum: true,
    warnings:
      old.count > 0
        ? withView(context, snapshot, (view) => checkRetyping(view, plan, [typed]))
        : numberingWarnings(snapshot, lines, verbatim),
  };
}

/** A new file has no rows to compare with, and data may be numbered so. Source code is not. */
function numberingWarnings({ file }: Snapshot, lines: Lines, verbatim: boolean): Warning[] {
  let next = 1;
  const isRow = (content: string): boolean => new RegExp(`^${next++}(?:\\t|:[0-9a-f]{3}\\|)`).test(content);
  if (verbatim || lines.count < 2 || !grammarFor(file.real) || findLine(lines, (content) => !isRow(content))) return [];
  return [
    {
      code: "W_RETYPED",
      message: "Each line starts with its number, as rows do. Text is written exactly: undo if that was not meant.",
    },
  ];
}

/**
 * Rows show neither endings nor a BOM, so plain text inherits both from the file that it replaces.
 * Text that brings its own is written exactly, unless an editor owns them.
 */
function planWrite({ lines, source }: Snapshot, written: Lines): Plan {
  const exact = source === "disk" && (lines.count === 0 || written.bomLength > 0 || written.bytes.includes(CR));
  if (exact)
    return planSplices(
      lines,
      [{ span: lines.all, bytes: written.raw(written.all) }],
      written.bomLength + lines.bomLength > 0,
    );
  return planEdit(
    lines,
    [{ span: lines.all, text: whole(written), beside: 1 }],
    written.finalNewline ? "add" : "remove",
  );
}
