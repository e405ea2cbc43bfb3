import type { Diagnostic, Workspace } from "@astral-sh/ruff-wasm-nodejs";
import type { ParseError } from "./messages.ts";

/** Ruff's rules for what Python's compiler rejects: a misplaced future import, break, continue, return or except. */
const COMPILER_RULES = ["F404", "F701", "F702", "F706", "F707"];
const IPYTHON_MAGIC = /^\s*[%!]/;

let workspace: Workspace | undefined;

export async function pythonError(text: string): Promise<ParseError | undefined> {
  const { default: ruff } = await import("@astral-sh/ruff-wasm-nodejs");
  workspace ??= new ruff.Workspace(
    { "target-version": "py315", lint: { select: COMPILER_RULES } },
    ruff.PositionEncoding.Utf16,
  );
  const diagnostics: Diagnostic[] = workspace.check(text);
  const [first] = diagnostics.toSorted((a, b) => a.start_location.row - b.start_location.row);
  if (!first) return undefined;
  const { row, column } = first.start_location;
  const lines = text.split(/[\r\n]/, row);
  const line = lines.pop() ?? "";
  const offset = lines.reduce((sum, { length }) => sum + length + 1, column - 1);
  return { offset, reason: first.message, tolerated: IPYTHON_MAGIC.test(line) };
}
