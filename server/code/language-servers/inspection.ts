import type { Editor } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { Refusal } from "../../text/refusal.ts";
import {
  Diagnose,
  editorFor,
  GetSelection,
  mayShow,
  NO_EDITOR,
  type Report,
  requireEditorFor,
  requireReachable,
  type Selection,
} from "./calls.ts";
import { PATIENCE_MS } from "./time-limit.ts";

/** The selection in whichever editor the person has used last in this workspace, and that editor's open files. */
export async function findSelection(scope: Scope, signal: AbortSignal): Promise<Selection & { openFiles: string[] }> {
  const openIn = (editor: Editor): string[] => [...editor.openFiles().keys()].filter((real) => mayShow(scope, real));
  const able = scope.editors.all.filter((editor) => editor.offers(GetSelection));
  const here = able.filter((editor) => openIn(editor).length > 0);
  const asking = (here.length > 0 ? here : able.filter((editor) => editor === scope.editors.own)).map(
    async (editor) => {
      const selection = await (await requireReachable(scope, editor)).call(GetSelection, {}, signal);
      if (mayShow(scope, selection.path)) return { ...selection, openFiles: openIn(editor) };
      throw new Refusal("E_FORBIDDEN", "The person is in a file outside the workspace, or in denyPaths.");
    },
  );
  const answers = await Promise.allSettled(asking);
  const found = answers.flatMap((answer) => (answer.status === "fulfilled" ? [answer.value] : []));
  const latest = found.toSorted((a, b) => b.usedAt - a.usedAt)[0];
  if (latest) return latest;
  throw (
    answers.find((answer) => answer.status === "rejected")?.reason ??
    new Refusal("E_UNSUPPORTED", "No editor with hashline-lsp has a file of this workspace open.")
  );
}

/** What the servers say of one file, or of all the open ones. */
export async function findReports(scope: Scope, real: string | undefined, signal: AbortSignal): Promise<Report[]> {
  const open = scope.editors.all.flatMap((editor) => [...editor.openFiles().keys()]);
  const paths = real ? [real] : [...new Set(open)].filter((each) => mayShow(scope, each) && editorFor(scope, each));
  if (paths.length === 0) throw new Refusal("E_UNSUPPORTED", `No open file has a language server. ${NO_EDITOR}`);
  const groups = new Map<Editor, string[]>();
  for (const path of paths) {
    const editor = await requireEditorFor(scope, path);
    groups.set(editor, [...(groups.get(editor) ?? []), path]);
  }
  const asking = [...groups].map(([editor, own]) =>
    editor.call(Diagnose, { paths: own, withOthers: false, waitMs: PATIENCE_MS, isPatient: true }, signal),
  );
  const diagnoses = await Promise.all(asking);
  const [failure] = diagnoses.flatMap(({ failures = [] }) => failures);
  const reports = diagnoses.flatMap((diagnosis) => diagnosis.reports);
  if (reports.length > 0 && !failure) return reports;
  throw new Refusal("E_UNSUPPORTED", `${failure ?? "None of the editor's language servers gives diagnostics there"}.`);
}
