import { pathToFileURL } from "node:url";
import { realPathOfUri } from "../platform/paths.ts";
import { checksumOf } from "../text/checksum.ts";
import { Refusal } from "../text/refusal.ts";
import { type TextEdit, workspaceEdit, type WorkspaceEdit } from "./answers.ts";
import { changedMeanwhile, type FileMove, type Mention, type ProposedEdits } from "./calls.ts";
import type { Consultation, Held } from "./consultation.ts";
import { checkOffered } from "./path-checks.ts";
import type { LanguageServer } from "./language-server.ts";
import { replacementsIn } from "./replacements.ts";
import { ServerText } from "./server-text.ts";
import { MOST_LOANS, prepareSymbol, readyFor, serverOffering } from "./symbol.ts";
import { takeInNewFiles } from "./typescript.ts";

export const WILL_RENAME_FILES = "workspace/willRenameFiles";

/** The server's edit, which the editor never applies. */
export async function proposeRename(
  consultation: Consultation,
  mention: Mention & { newName: string },
): Promise<ProposedEdits[]> {
  const { path, name, newName, offsets } = mention;
  const { server, pointers } = await prepareSymbol(consultation, "textDocument/rename", mention);
  let proposal: ProposedEdits[] = [];
  let objection: Refusal | undefined;
  for (const [i, pointer] of pointers.entries()) {
    const own = proposal.find((file) => file.path === path)?.replacements ?? [];
    if (own.some(({ from, to }) => from <= offsets[i]! + Buffer.byteLength(name) && offsets[i]! <= to)) continue;
    const ask = (): Promise<WorkspaceEdit> =>
      server.ask("textDocument/rename", { ...pointer, newName }, workspaceEdit, consultation.limit).catch((error) => {
        // The name may stand in a comment or string as well.
        if (!(error instanceof Refusal) || error.code !== "E_EDITOR_REFUSED") throw error;
        objection ??= error;
        return undefined;
      });
    const edits = await propose(consultation, server, ask, name);
    if (edits.length > 0 && proposal.length > 0)
      throw new Refusal("E_AMBIGUOUS", `${name} names different things on that line. Point at a line with only one.`);
    if (edits.length > 0) proposal = edits;
  }
  if (proposal.length > 0) return proposal;
  throw objection ?? new Refusal("E_EDITOR_REFUSED", `${server.name} cannot rename ${name} there.`);
}

export async function proposeImports(
  consultation: Consultation,
  { from, to, alsoIn }: FileMove,
): Promise<ProposedEdits[]> {
  checkOffered(consultation.editor, to);
  const server = await serverOffering(consultation, WILL_RENAME_FILES, from);
  if (!server) return [];
  const held = await readyFor(consultation, server, from, alsoIn);
  const params = { files: [{ oldUri: held.uri, newUri: pathToFileURL(to).href }] };
  return propose(consultation, server, () => server.ask(WILL_RENAME_FILES, params, workspaceEdit, consultation.limit));
}

/**
 * An edit does not say which text it is for, and a server's copy of a closed file may be old. So the server is
 * given the files that its answer touches, and asked again. `name` is the text that each range is about, if known.
 */
async function propose(
  consultation: Consultation,
  server: LanguageServer,
  ask: () => Promise<WorkspaceEdit>,
  name?: string,
): Promise<ProposedEdits[]> {
  const editsOf = async (): Promise<Map<string, TextEdit[]>> => {
    const edits = editsByFile(await ask(), server);
    for (const path of edits.keys()) checkOffered(consultation.editor, path, "a file that this would change");
    return edits;
  };
  await takeInNewFiles(server, consultation.limit);
  const touched = [...(await editsOf()).keys()];
  if (touched.length === 0) return [];
  const closed = touched.filter((path) => !server.documents.has(path) && server.handles(path));
  await consultation.refresh();
  const held = await consultation.hold(server, [
    ...touched.filter((path) => server.documents.has(path)),
    ...closed.slice(0, MOST_LOANS),
  ]);
  const proposal = [];
  for (const [path, edits] of await editsOf()) {
    const text = await currentText(consultation, server, path, held.get(path));
    const replacements = replacementsIn(text, edits, { name, isServersText: held.has(path) });
    if (!replacements) {
      const message = `The edit from ${server.name} does not fit the text of ${path}, so nothing was changed.`;
      throw new Refusal("E_EDITOR_REFUSED", message);
    }
    proposal.push({ path, checksum: checksumOf(path, text.lines), replacements });
  }
  return proposal;
}

async function currentText(
  consultation: Consultation,
  server: LanguageServer,
  path: string,
  held: Held | undefined,
): Promise<ServerText> {
  const lines = await consultation.linesOf(path);
  if (!lines || (held && !held.text.lines.sameBytes(lines))) throw changedMeanwhile(server);
  return held?.text ?? new ServerText(lines, server.counting);
}

function editsByFile(edit: WorkspaceEdit, { name }: LanguageServer): Map<string, TextEdit[]> {
  const listed = edit?.documentChanges?.map((change) => {
    if ("edits" in change) return [change.textDocument.uri, change.edits] as const;
    throw new Refusal("E_UNSUPPORTED", `${name} would also ${change.kind} a file. Ask the person to do this one.`);
  });
  const byFile = new Map<string, TextEdit[]>();
  for (const [uri, edits] of listed ?? Object.entries(edit?.changes ?? {})) {
    const path = realPathOfUri(uri);
    if (path === undefined) throw new Refusal("E_UNSUPPORTED", `${name} would change ${uri}, which is no file.`);
    if (edits.length > 0) byFile.set(path, [...(byFile.get(path) ?? []), ...edits]);
  }
  return byFile;
}
