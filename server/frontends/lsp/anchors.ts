import {
  type CodeAction,
  type CodeActionParams,
  type CodeLens,
  type CodeLensParams,
  type InlayHint,
  InlayHintKind,
  type InlayHintParams,
} from "vscode-languageserver";
import { formatAnchor } from "../../text/anchor.ts";
import { Lines } from "../../text/lines.ts";
import { showPath } from "../../platform/paths.ts";
import type { Workspace } from "../../config/workspace.ts";
import type { Buffers } from "../../editors/lsp/buffers.ts";
import type { ClientTraits } from "../../editors/lsp/client-traits.ts";
import type { OpenBuffer } from "../../editors/lsp/open-buffer.ts";

const MAX_LENSES = 5000;

/** Anchors for the person to see. The seen guard knows nothing of these. */
export class Anchors {
  private readonly buffers: Buffers;
  private readonly workspace: Workspace;
  private readonly hintsMoveTabs: boolean;

  constructor(buffers: Buffers, workspace: Workspace, { hintsMoveTabs }: ClientTraits) {
    this.hintsMoveTabs = hintsMoveTabs;
    this.buffers = buffers;
    this.workspace = workspace;
  }

  lenses({ textDocument }: CodeLensParams): CodeLens[] {
    if (!this.workspace.current().settings.codeLens) return [];
    return anchorsOf(this.buffers.atUri(textDocument.uri), 0, MAX_LENSES).map((title, line) => ({
      range: { start: { line, character: 0 }, end: { line, character: 0 } },
      command: { title, command: "" },
    }));
  }

  hints({ textDocument, range: { start, end } }: InlayHintParams): InlayHint[] {
    if (!this.workspace.current().settings.inlayHints) return [];
    const anchors = anchorsOf(this.buffers.atUri(textDocument.uri), start.line, end.line + 1);
    // With its padding a hint fills whole tab stops, so the text keeps its shape.
    const columns = Math.max(8, Math.ceil(((anchors.at(-1)?.length ?? 0) + 1) / 4) * 4);
    return anchors.map((anchor, i) => ({
      position: { line: start.line + i, character: 0 },
      label: this.hintsMoveTabs ? anchor.padStart(columns - 1) : anchor,
      // Without a kind, eglot drops the hint on line 1.
      kind: InlayHintKind.Type,
      paddingRight: true,
    }));
  }

  /** The selection as `path start end`, to hand to an agent. */
  actions({ textDocument, range: { start, end }, context }: CodeActionParams): CodeAction[] {
    const buffer = this.buffers.atUri(textDocument.uri);
    const endsAtLineStart = end.character === 0 && end.line > start.line;
    const anchors = anchorsOf(buffer, start.line, endsAtLineStart ? end.line : end.line + 1);
    // A request for certain kinds, such as fixes on save, is not for us.
    if (!buffer || anchors.length === 0 || context?.only?.length) return [];
    const title = `${showPath(buffer.real, this.workspace.policy.roots[0])} ${anchors[0]} ${anchors.at(-1)}`;
    return [{ title, command: { title, command: "hashline.showSelection", arguments: [title] } }];
  }
}

/** For lines `from` up to `to`, counted from 0. It encodes only those, since it runs at each keystroke. */
function anchorsOf(buffer: OpenBuffer | undefined, from: number, to: number): string[] {
  if (!buffer || buffer.showsNoLines) return [];
  const bytes = Buffer.from(buffer.document.slice(from, to));
  const lines = from === 0 ? Lines.ofFile(bytes) : Lines.ofPiece(bytes);
  return Array.from({ length: lines.count }, (_, i) => formatAnchor(from + i + 1, lines.hash(i + 1)));
}
