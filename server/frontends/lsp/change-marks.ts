import { pathToFileURL } from "node:url";
import { type Diagnostic, DiagnosticSeverity, type Range } from "vscode-languageserver";
import { Lines } from "../../text/lines.ts";
import { lengthOf, type Span } from "../../text/span.ts";
import { showPath } from "../../platform/paths.ts";
import type { EditorParts } from "../../editors/lsp/lsp-editor.ts";
import type { AgentChange } from "../../history/changes.ts";
import type { ListedComment } from "../../review/comments.ts";
import type { Listing } from "../../review/context.ts";
import { counted } from "../../review/labels.ts";

const REPLY_SHOWN = 1000;
const OLD_LINES_SHOWN = 10;
const OLD_LINE_LENGTH = 200;

type Marked = AgentChange & { readonly text: Lines };

export const markedIn = (listings: readonly Listing[]): Marked[] =>
  listings.flatMap(({ file, changes }) =>
    changes.map((change) => ({ ...change, text: file.side ? file.weave.text : Lines.EMPTY })),
  );

/** Review for an editor without a plugin: changes and comments are diagnostics. */
export class ChangeMarks {
  private readonly parts: EditorParts;
  /** The URI under which each file has hints now. */
  private readonly published = new Map<string, string>();

  constructor(parts: EditorParts) {
    this.parts = parts;
  }

  /** A plugin draws its own. */
  get areOn(): boolean {
    return this.parts.workspace.settings.changeMarks && !this.parts.traits.plugin.review;
  }

  show(path: string, listings: readonly Listing[], comments: readonly ListedComment[]): void {
    if (!this.areOn && !this.published.has(path)) return;
    const changes = markedIn(listings);
    const earlier = this.published.get(path);
    const buffer = this.parts.buffers.shownAt(path);
    const uri =
      this.areOn && changes.length + comments.length > 0 ? (buffer?.uri ?? pathToFileURL(path).href) : undefined;
    if (earlier !== undefined && earlier !== uri) this.publish(earlier, []);
    if (uri === undefined) this.published.delete(path);
    else {
      this.published.set(path, uri);
      const hints = [...changes.map((change) => this.hint(change)), ...comments.map(noteOf)];
      this.publish(uri, hints, buffer?.document.version);
    }
  }

  private hint(change: Marked): Diagnostic {
    if (change.isClash) {
      const side = change.written.count > 0 ? `is:${quote(change.written)}` : "deletes these lines.";
      const message = `Clash: pick a side among the code actions. The agent's side ${side}`;
      return { range: rangeOf(change), severity: DiagnosticSeverity.Warning, message };
    }
    const message = this.describe(change) + (change.event ? "" : quote(change.old));
    return { range: rangeOf(change), severity: DiagnosticSeverity.Hint, source: "hashline", message };
  }

  private describe({ event, span, old, text }: Marked): string {
    const count = (lines: number): string => counted(lines, "line");
    if (event?.kind === "rename")
      return `The agent renamed this file from ${showPath(event.was!.path, this.parts.workspace.policy.roots[0])}`;
    if (event?.kind === "mode") return "The agent changed this file's mode";
    if (event) return `The agent ${event.kind}d this file`;
    if (old.count === 0) return `The agent added ${count(lengthOf(span))}`;
    if (lengthOf(span) > 0) return `The agent changed ${count(lengthOf(span))}, from:`;
    return `The agent deleted ${count(old.count)} ${span.start > text.count ? "below" : "above"}:`;
  }

  private publish(uri: string, diagnostics: Diagnostic[], version?: number): void {
    this.parts.screen.mark(uri, "changes", diagnostics, version);
  }
}

function noteOf({ start, end, text, state, reply }: ListedComment): Diagnostic {
  const range = { start: { line: start - 1, character: 0 }, end: { line: Math.max(start, end) - 1, character: 1 } };
  const own = `Your comment${state === "sent" ? " (sent)" : ""}: ${text}`;
  const message = reply === undefined ? own : `The agent: ${reply.slice(0, REPLY_SHOWN).toWellFormed()}\n${own}`;
  return { range, severity: DiagnosticSeverity.Information, source: "hashline", message };
}

/** A deletion is marked on the line below it, or at the end of the file on the last. */
export function markedLines({ span, text }: Marked): Span {
  if (lengthOf(span) > 0) return span;
  const line = Math.max(1, Math.min(span.start, text.count));
  return { start: line, end: line + 1 };
}

function rangeOf(change: Marked): Range {
  const { start, end } = markedLines(change);
  // Underlining the whole of a new file would say nothing.
  const last = change.event ? start : end - 1;
  return {
    start: { line: start - 1, character: 0 },
    end: { line: last - 1, character: last > change.text.count ? 0 : change.text.text(last).length },
  };
}

function quote(old: Lines): string {
  const shown = Math.min(old.count, OLD_LINES_SHOWN);
  const lines = Array.from({ length: shown }, (_, i) =>
    old
      .text(i + 1)
      .slice(0, OLD_LINE_LENGTH)
      .toWellFormed(),
  );
  if (old.count > shown) lines.push(`… and ${old.count - shown} more`);
  return lines.map((line) => `\n${line}`).join("");
}
