import { pathToFileURL } from "node:url";
import { isInside, realPathOfUri } from "../../platform/paths.ts";
import { checksumOf } from "../../text/checksum.ts";
import { Refusal } from "../../text/refusal.ts";
import { type TextEdit, workspaceEdit, type WorkspaceEdit } from "./answers.ts";
import {
  changedMeanwhile,
  checkOffered,
  type FileMove,
  type Mention,
  type ProposedEdits,
  type Replacement,
} from "./calls.ts";
import type { Held, Query } from "./query.ts";
import type { LanguageServer } from "./language-server.ts";
import { ServerText } from "./server-text.ts";
import { MOST_LOANS, prepareSymbol, readyFor, serverOffering } from "./symbol.ts";
import { takeInNewFiles } from "./typescript.ts";

export const WILL_RENAME_FILES = "workspace/willRenameFiles";

/** The server's edit, which the editor never applies. */
export async function proposeRename(query: Query, mention: Mention & { newName: string }): Promise<ProposedEdits[]> {
  const { path, name, newName, offsets } = mention;
  const { server, pointers } = await prepareSymbol(query, "textDocument/rename", mention);
  let proposal: ProposedEdits[] = [];
  let objection: Refusal | undefined;
  for (const [i, pointer] of pointers.entries()) {
    const own = proposal.find((file) => file.path === path)?.replacements ?? [];
    if (own.some(({ from, to }) => from <= offsets[i]! + Buffer.byteLength(name) && offsets[i]! <= to)) continue;
    const ask = (): Promise<WorkspaceEdit> =>
      server.ask("textDocument/rename", { ...pointer, newName }, workspaceEdit, query.limit).catch((error) => {
        // The name may stand in a comment or string as well.
        if (!(error instanceof Refusal) || error.code !== "E_EDITOR_REFUSED") throw error;
        objection ??= error;
        return undefined;
      });
    const edits = await propose(query, server, ask, name);
    if (edits.length > 0 && proposal.length > 0)
      throw new Refusal("E_AMBIGUOUS", `${name} names different things on that line. Point at a line with only one.`);
    if (edits.length > 0) proposal = edits;
  }
  if (proposal.length > 0) return proposal;
  throw objection ?? new Refusal("E_EDITOR_REFUSED", `${server.name} cannot rename ${name} there.`);
}

export async function proposeImports(query: Query, { from, to, alsoIn }: FileMove): Promise<ProposedEdits[]> {
  checkOffered(query.editor, to);
  const server = await serverOffering(query, WILL_RENAME_FILES, from);
  if (!server) return [];
  const held = await readyFor(query, server, from, alsoIn);
  const params = { files: [{ oldUri: held.uri, newUri: pathToFileURL(to).href }] };
  return propose(query, server, () => server.ask(WILL_RENAME_FILES, params, workspaceEdit, query.limit));
}

/**
 * An edit does not say which text it is for, and a server's copy of a closed file may be old. So the server is
 * given the files that its answer touches, and asked again. `name` is the text that each range is about, if known.
 */
async function propose(
  query: Query,
  server: LanguageServer,
  ask: () => Promise<WorkspaceEdit>,
  name?: string,
): Promise<ProposedEdits[]> {
  const moves = new Map<string, string>();
  const editsOf = async (): Promise<Map<string, TextEdit[]>> => {
    const edits = editsByFile(await ask(), server, moves);
    for (const path of [...edits.keys(), ...[...moves].flat()])
      checkOffered(query.editor, path, "a file that this would change");
    return edits;
  };
  await takeInNewFiles(server, query.limit);
  const touched = [...(await editsOf()).keys()];
  if (touched.length === 0) return [];
  const closed = touched.filter((path) => !server.documents.has(path) && server.handles(path));
  await query.refresh();
  const held = await query.hold(server, [
    ...touched.filter((path) => server.documents.has(path)),
    ...closed.slice(0, MOST_LOANS),
  ]);
  const proposal: ProposedEdits[] = [];
  for (const [path, edits] of await editsOf()) {
    const text = await currentText(query, server, path, held.get(path));
    const replacements = replacementsIn(text, edits, { name, isServersText: held.has(path) });
    if (!replacements) {
      const message = `The edit from ${server.name} does not fit the text of ${path}, so nothing was changed.`;
      throw new Refusal("E_EDITOR_REFUSED", message);
    }
    proposal.push({ path, checksum: checksumOf(path, text.lines), replacements });
  }
  return [...proposal, ...[...moves].map(([path, moveTo]) => ({ path, moveTo, checksum: "", replacements: [] }))];
}

async function currentText(
  query: Query,
  server: LanguageServer,
  path: string,
  held: Held | undefined,
): Promise<ServerText> {
  const lines = await query.linesOf(path);
  if (!lines || (held && !held.text.lines.sameBytes(lines))) throw changedMeanwhile(server);
  return held?.text ?? new ServerText(lines, server.counting);
}

/** Under the names from before the edit. `moves` gets the files that it renames. */
function editsByFile(edit: WorkspaceEdit, server: LanguageServer, moves: Map<string, string>): Map<string, TextEdit[]> {
  const { name } = server;
  const pathOf = (uri: string): string => {
    const path = realPathOfUri(uri);
    if (path === undefined) throw new Refusal("E_UNSUPPORTED", `${name} would change ${uri}, which is no file.`);
    return path;
  };
  const changes =
    edit?.documentChanges ??
    Object.entries(edit?.changes ?? {}).map(([uri, edits]) => ({ textDocument: { uri }, edits }));
  const byFile = new Map<string, TextEdit[]>();
  moves.clear();
  for (const change of changes) {
    // rust-analyzer lists annotations that no edit carries.
    for (const { annotationId } of "edits" in change ? change.edits : [change]) {
      const { label, needsConfirmation } = edit?.changeAnnotations?.[annotationId ?? ""] ?? {};
      if (needsConfirmation)
        throw new Refusal("E_EDITOR_REFUSED", `${name} warns: ${label!.slice(0, 200)}. Choose another name.`);
    }
    if ("edits" in change) {
      const given = pathOf(change.textDocument.uri);
      const [from, to] = [...moves].find(([, moved]) => isInside(given, moved)) ?? ["", ""];
      const path = from + given.slice(to.length);
      if (change.edits.length > 0) byFile.set(path, [...(byFile.get(path) ?? []), ...change.edits]);
    } else if (change.oldUri && change.newUri) moves.set(pathOf(change.oldUri), pathOf(change.newUri));
    else throw new Refusal("E_UNSUPPORTED", `${name} would also ${change.kind} a file. Ask the person to do this one.`);
  }
  return byFile;
}

export interface Expectation {
  /** The name that is being renamed. Without one, the edits are of import paths. */
  readonly name: string | undefined;
  /** The server had exactly this text, so its ranges may be as narrow or as wide as it likes. */
  readonly isServersText: boolean;
}

/** A server's edits of one file, in bytes. Nothing if they overlap, or if the old text is not what it must be. */
export function replacementsIn(
  text: ServerText,
  edits: readonly TextEdit[],
  expectation: Expectation,
): Replacement[] | undefined {
  const sorted = edits
    .map(({ range, newText }) => ({ from: text.offsetOf(range.start), to: text.offsetOf(range.end), text: newText }))
    .toSorted((a, b) => a.from - b.from || a.to - b.to);
  // A file that is in two projects is listed by both.
  const replacements = sorted.filter((each, i) => !isSame(each, sorted[i - 1]));
  const areSound = replacements.every(
    (each, i) => each.from <= each.to && each.from >= (replacements[i - 1]?.to ?? 0) && fits(text, each, expectation),
  );
  return areSound ? replacements : undefined;
}

const isSame = (a: Replacement, b: Replacement | undefined): boolean =>
  a.from === b?.from && a.to === b.to && a.text === b.text;

function fits(text: ServerText, { from, to }: Replacement, { name, isServersText }: Expectation): boolean {
  const { bytes } = text.lines;
  if (name === undefined) return isServersText || isWholeString(bytes, from, to);
  if (!isServersText) return text.slice(from, to) === name;
  // Some servers insert beside the name, send only the letters that differ, or replace the whole file.
  const reach = Buffer.byteLength(name);
  return text.slice(Math.max(0, from - reach), to + reach).includes(name);
}

function isWholeString(bytes: Buffer, from: number, to: number): boolean {
  return /^(["'`])[^"'`\n]+\1$/.test(bytes.toString("latin1", Math.max(0, from - 1), to + 1));
}
