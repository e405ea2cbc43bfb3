import type { Diagnostic, Workspace } from "@astral-sh/ruff-wasm-nodejs";
import { lineAround, type ParseError, startOfRow } from "./messages.ts";

/** Ruff's rules for what Python's compiler rejects: a misplaced future import, break, continue, return or except. */
const COMPILER_RULES = ["F404", "F701", "F702", "F706", "F707"];
/** A misplaced yield or await. IPython and Pyodide take an await outside any function. */
const AWAIT_RULES = ["F704", "PLE1142"];
const IPYTHON_MAGIC = /^\s*[%!]/;
const TAB_WIDTH = 8;

let workspace: Workspace | undefined;

export async function pythonError(text: string): Promise<ParseError | undefined> {
  let first = await firstDiagnostic(text);
  // Python wants indentation to agree for tabs of width 1 and of width 8. Ruff tries only narrow ones.
  if (!first && /^ *\t/m.test(text) && /^\t* /m.test(text)) {
    first = await firstDiagnostic(text.replaceAll(/^[ \t]+/gm, expandTabs));
    first &&= { ...first, message: "Inconsistent use of tabs and spaces in indentation" };
  }
  if (!first) return undefined;
  const offset = startOfRow(text, first.start_location.row, /[\r\n]/);
  const tolerated = isAboutAwait(first) || IPYTHON_MAGIC.test(lineAround(text, offset));
  return { offset, reason: first.message, tolerated };
}

async function firstDiagnostic(text: string): Promise<Diagnostic | undefined> {
  const { default: ruff } = await import("@astral-sh/ruff-wasm-nodejs");
  workspace ??= new ruff.Workspace(
    { "target-version": "py315", lint: { select: [...COMPILER_RULES, ...AWAIT_RULES] } },
    ruff.PositionEncoding.Utf16,
  );
  const diagnostics: Diagnostic[] = workspace.check(text);
  diagnostics.sort((a, b) => a.start_location.row - b.start_location.row);
  return diagnostics.find((diagnostic) => !isAboutAwait(diagnostic)) ?? diagnostics[0];
}

const isAboutAwait = ({ code }: Diagnostic): boolean => AWAIT_RULES.includes(code ?? "");

function expandTabs(indentation: string): string {
  let width = 0;
  for (const blank of indentation) width += blank === "\t" ? TAB_WIDTH - (width % TAB_WIDTH) : 1;
  return " ".repeat(width);
}
