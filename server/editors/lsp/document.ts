import type { Position, TextDocumentContentChangeEvent } from "vscode-languageserver";
import { TextDocument } from "vscode-languageserver-textdocument";
import { LineGap } from "./line-gap.ts";

/** Half a surrogate pair: one UTF-16 unit like the CR that it stands for, and never part of real text. */
const CR_MASK = "\udc0d";
/** `TextDocument` copies the whole text for each change. Past this many, splitting it into lines is cheaper. */
const MANY_CHANGES = 32;

/**
 * A `TextDocument` that breaks lines where editors do: at LF only. Left alone it also breaks at a lone CR,
 * and will not put a position between CR and LF, which Neovim does in a file of mixed endings.
 * Either would make it drift from the buffer, so it never gets to see a CR.
 */
export class Document {
  private readonly inner: TextDocument;
  private hasMasks = false;

  constructor(uri: string, version: number, text: string) {
    this.inner = TextDocument.create(uri, "", version, this.mask(text));
  }

  get version(): number {
    return this.inner.version;
  }

  /** Equal for two states exactly if their texts are, and free to get. */
  get state(): string {
    return this.inner.getText();
  }

  get text(): string {
    return this.unmask(this.inner.getText());
  }

  stateOf(text: string): string {
    return this.mask(text);
  }

  /** Lines `from` up to `to`, counted from 0, with their endings. */
  slice(from: number, to: number): string {
    return this.unmask(this.inner.getText({ start: { line: from, character: 0 }, end: { line: to, character: 0 } }));
  }

  update(changes: readonly TextDocumentContentChangeEvent[], version: number): void {
    for (const change of changes.length > MANY_CHANGES ? [{ text: applyAll(this.text, changes) }] : changes) {
      const text = this.mask(change.text);
      const range = "range" in change &&
        change.range && { start: this.clamp(change.range.start), end: this.clamp(change.range.end) };
      TextDocument.update(this.inner, [range ? { range, text } : { text }], version);
    }
    TextDocument.update(this.inner, [], version);
  }

  /** A position past the end of a CRLF line means the end of its text, and one past the last line the end of all. */
  private clamp(position: Position): Position {
    const offset = this.inner.offsetAt(position);
    const actual = this.inner.positionAt(offset);
    const overshootsCrlf =
      actual.character < position.character &&
      this.unmask(this.state.slice(Math.max(0, offset - 2), offset + 1)).endsWith("\r\n");
    return overshootsCrlf ? { line: actual.line, character: actual.character - 1 } : actual;
  }

  private mask(text: string): string {
    if (!text.includes("\r")) return text;
    this.hasMasks = true;
    return text.replaceAll("\r", CR_MASK);
  }

  private unmask(text: string): string {
    // With the u flag this does not match the second half of a real pair.
    return this.hasMasks ? text.replaceAll(/\udc0d/gu, "\r") : text;
  }
}

function applyAll(text: string, changes: readonly TextDocumentContentChangeEvent[]): string {
  let lines = new LineGap(text);
  for (const change of changes) {
    if (!("range" in change && change.range)) {
      lines = new LineGap(change.text);
      continue;
    }
    const { start, end } = change.range;
    const first = Math.min(start.line, end.line, lines.lastLine);
    const inPiece = ({ line, character }: Position): Position => ({ line: line - first, character });
    lines.replace(first, Math.max(start.line, end.line), (piece) => {
      const document = new Document("", 0, piece);
      document.update([{ range: { start: inPiece(start), end: inPiece(end) }, text: change.text }], 0);
      return document.text;
    });
  }
  return lines.text;
}
