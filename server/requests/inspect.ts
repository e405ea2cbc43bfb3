import { type Context, recordRows, rowOptions } from "../apply/context.ts";
import { bySeverity, type Diagnostic, diagnosticOf } from "../apply/diagnostics/diagnostics.ts";
import { type Item, listLines } from "../apply/diagnostics/listing.ts";
import { resolveRange } from "../apply/draft/resolve-anchors.ts";
import type { Result } from "../apply/results.ts";
import type { Scope } from "../editors/scope.ts";
import type { Editor } from "../editors/editor.ts";
import { renderRows } from "../anchors/formats/rows.ts";
import {
  FindPlaces,
  fromDeniedFile,
  Hover,
  mayShow,
  type Mention,
  requireEditorFor,
} from "../code/language-servers/calls.ts";
import { findReports, findSelection } from "../code/language-servers/inspection.ts";
import { filesHolding, mentionAt } from "../code/language-servers/mentions.ts";
import { showPath } from "../platform/paths.ts";
import { describeSpans, lengthOf, through } from "../text/span.ts";
import { badShape, parseRange, path as pathField } from "./parse.ts";
import { type Reply, warningLines } from "./reply.ts";
import { defineRequest, type Params, type Parsed } from "./request.ts";
import { anchor, choice, name, unused } from "./slips.ts";
import { someOf } from "../text/some-of.ts";

const fields = {
  action: choice(["selection", "diagnostics", "definition", "references", "hover"]),
  path: unused(pathField),
  start: unused(anchor),
  find: unused(name("a name on the line")),
};

export const request = defineRequest({
  fields,
  run: inspect,
  reply,
  tool: () => ({
    description: "Ask the person's editor: what they have selected, errors, or about the name find on line start.",
    offers: { action: "", path: "", start: "", find: "" },
  }),
  command: { operands: ["action", "[path]"], flags: { start: "", find: "" } },
});

export type InspectParams = Params<typeof fields>;

export type InspectResult = SelectionResult | DiagnosticsResult | PlacesResult | HoverResult;

interface Inspected extends Result {
  content: string;
  /** How many lines, diagnostics or places did not fit. */
  omitted?: number;
}

export interface SelectionResult extends Inspected {
  kind: "selection";
  path: string;
  cursor: number;
  selection?: [first: number, last: number];
  /** The person has left the selection since. */
  past?: true;
  diagnostics?: Diagnostic[];
  open_files: string[];
}

export interface DiagnosticsResult extends Inspected {
  kind: "diagnostics";
  status: "checked" | "pending";
  diagnostics: Diagnostic[];
  /** What was checked. */
  files: string[];
  unchecked?: string[];
}

export interface PlacesResult extends Inspected {
  kind: "places";
  places: { path: string; line: number }[];
  /** How many are outside the workspace, or denied. */
  hidden?: number;
}

export interface HoverResult extends Inspected {
  kind: "hover";
}

type Asked = Parsed<typeof fields>;

const MOST_PLACES = 200;
const MOST_DIAGNOSTICS = 50;
const MOST_NAMED_FILES = 20;

async function inspect(context: Context, params: Asked): Promise<InspectResult> {
  const scope = await context.openScope();
  switch (params.action) {
    case "selection":
      return selection(context, scope);
    case "diagnostics":
      return diagnostics(context, scope, params);
    case "hover":
      return hover(context, scope, params);
    default:
      return places(context, scope, params, params.action);
  }
}

async function selection(context: Context, scope: Scope): Promise<SelectionResult> {
  const { path, cursor, selected, isPast, problems, openFiles } = await findSelection(scope, context.signal);
  const snapshot = await scope.snapshots.text(scope.rules.locate(path), "show");
  const { first, last } = selected ?? { first: cursor, last: cursor };
  const rows = renderRows(snapshot.lines, [through(first, last)], rowOptions(context, scope));
  context.signal.throwIfAborted();
  recordRows(context, snapshot, rows, "asked");
  return {
    kind: "selection",
    path: snapshot.file.shown,
    cursor,
    selection: selected && [first, last],
    past: (selected && isPast) || undefined,
    content: rows.content,
    omitted: rows.omitted[0] && lengthOf(rows.omitted[0]),
    diagnostics: problems?.map((problem) => diagnosticOf(snapshot.file.shown, problem)).toSorted(bySeverity),
    open_files: openFiles.map((real) => shown(scope, real)),
    warnings: [...scope.warnings, ...snapshot.warnings],
  };
}

async function diagnostics(context: Context, scope: Scope, { path }: Asked): Promise<DiagnosticsResult> {
  const snapshot = path === undefined ? undefined : await scope.snapshots.text(scope.rules.locate(path), "show");
  const reports = await findReports(scope, snapshot?.file.real, context.signal);
  const inDoubt = new Set(reports.filter(({ certainFor }) => !certainFor).map((report) => report.path));
  const all = reports
    .flatMap((report) => (report.problems ?? []).map((problem) => diagnosticOf(shown(scope, report.path), problem)))
    .filter(({ severity }) => severity !== "hint")
    .toSorted(bySeverity);
  const { items, ...listing } = await list(context, all, MOST_DIAGNOSTICS);
  const doubts = [...new Set(reports.flatMap(({ doubt }) => doubt ?? []))];
  const checked = new Set(reports.map((report) => report.path).filter((real) => !inDoubt.has(real)));
  return {
    kind: "diagnostics",
    status: inDoubt.size > 0 ? "pending" : "checked",
    diagnostics: items,
    unchecked: doubts.length > 0 ? doubts : undefined,
    files: [...checked].map((real) => shown(scope, real)),
    ...listing,
    warnings: [...scope.warnings],
  };
}

async function places(
  context: Context,
  scope: Scope,
  params: Asked,
  what: "definition" | "references",
): Promise<PlacesResult> {
  const { editor, mention } = await pointedAt(context, scope, params);
  const alsoIn = what === "references" ? await filesHolding(scope, mention.name, mention.path, context.signal) : [];
  const found = await editor.call(FindPlaces, { ...mention, alsoIn, what }, context.signal);
  const all = found.places
    .filter(({ path }) => mayShow(scope, path))
    .map(({ path, line }) => ({ path: shown(scope, path), line }))
    .toSorted((a, b) => Number(a.path > b.path) - Number(a.path < b.path) || a.line - b.line);
  const { items, ...listing } = await list(context, all, MOST_PLACES);
  const hidden = found.hidden + found.places.length - all.length;
  return { kind: "places", places: items, hidden: hidden || undefined, ...listing, warnings: [...scope.warnings] };
}

async function hover(context: Context, scope: Scope, params: Asked): Promise<HoverResult> {
  const { editor, mention } = await pointedAt(context, scope, params);
  const { text, definedIn } = await editor.call(Hover, mention, context.signal);
  if (definedIn.some((real) => scope.rules.denies({ real, given: real }))) throw fromDeniedFile(mention.name);
  return { kind: "hover", content: text, warnings: [...scope.warnings] };
}

async function pointedAt(context: Context, scope: Scope, params: Asked): Promise<{ editor: Editor; mention: Mention }> {
  const { action, path, start, find } = params;
  if (path === undefined || start === undefined || find === undefined)
    throw badShape([], `for ${action} needs "path", the anchor "start", and "find", a name on that line`);
  const snapshot = await scope.snapshots.text(scope.rules.locate(path), "show");
  const editor = await requireEditorFor(scope, snapshot.file.real);
  // The name checks a bare number well enough for a question, and the checksum format has nothing else.
  const line = /^[1-9]\d*$/.test(start)
    ? Number(start)
    : resolveRange(context, scope, snapshot, parseRange(context.format, params, ["start"])!).start;
  return { editor, mention: mentionAt(scope, snapshot, line, find) };
}

/** A server may have taken seconds, so the rows come from fresh snapshots. */
async function list<T extends Item>(
  context: Context,
  all: readonly T[],
  most: number,
): Promise<{ items: T[]; content: string; omitted?: number }> {
  const scope = await context.openScope();
  const { maxBytes } = rowOptions(context, scope);
  const { content, count } = await listLines(context, scope, all.slice(0, most), { maxBytes, isAsked: true });
  return { items: all.slice(0, count), content, omitted: all.length - count || undefined };
}

const shown = ({ rules }: Scope, real: string): string => showPath(real, rules.policy.roots[0]);

function reply(result: InspectResult): Reply {
  const { content, omitted, warnings } = result;
  const remarks = [...remarksOn(result), omitted && `${omitted} more did not fit.`].filter(Boolean);
  const problems = result.kind === "selection" ? (result.diagnostics ?? []) : [];
  return {
    body: result.kind === "selection" ? `${result.path}\n${content}`.trimEnd() : content,
    notes: [
      ...(remarks.length > 0 ? [`[${remarks.join(" ")}]`] : []),
      ...problems.map(({ line, severity, message }) => `Line ${line}, ${severity}: ${message}`),
      ...warningLines(warnings),
    ],
    outcome: content === "" && (result.kind === "places" || result.kind === "hover") ? "empty" : undefined,
  };
}

function remarksOn(result: InspectResult): (string | false)[] {
  switch (result.kind) {
    case "selection": {
      const others = result.open_files.filter((file) => file !== result.path);
      return [
        result.selection
          ? `${result.past ? "Last selected" : "Selected"}: ${describeSpans([through(...result.selection)])}.`
          : `Nothing is selected. The cursor is on line ${result.cursor}.`,
        others.length > 0 && `Also open: ${someOf(others, MOST_NAMED_FILES)}.`,
      ];
    }
    case "diagnostics":
      if (result.status === "pending")
        return [
          "Diagnostics are pending: other errors are not ruled out.",
          !!result.unchecked && `Not checked: ${result.unchecked.join("; ")}.`,
        ];
      return [result.content === "" && `No problems in ${someOf(result.files, MOST_NAMED_FILES)}.`];
    case "places":
      if (result.hidden) return [`${result.hidden} outside the workspace or denied, so not shown.`];
      return [result.content === "" && "The language server found none."];
    default:
      return [result.content === "" && "The language server says nothing of it."];
  }
}
