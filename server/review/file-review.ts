import type { Entry } from "../changes/change.ts";
import { align } from "../text/align.ts";
import { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import type { Span } from "../text/span.ts";
import { followHunks } from "./follow-hunks.ts";
import { type AgentHunk, type MarkedText, mixesEncodings, originalText, withEdit } from "./hunks.ts";

/** What an agent did to a file as a whole. */
export type FileEvent = Creation | Rename | Deletion;

interface Creation {
  readonly id: number;
  readonly kind: "create";
  readonly typed: boolean;
  readonly newFolder?: string;
  /** The file whose place it took, if new lines alone would not bring that back. */
  readonly over?: Deletion;
}

interface Rename extends Entry {
  readonly id: number;
  readonly kind: "rename";
  readonly from: string;
  readonly newFolder?: string;
}

export interface Deletion extends Entry {
  readonly id: number;
  readonly kind: "delete";
  readonly old: Lines;
}

/** One entry of the list, as the file stands now. */
export interface AgentChange extends AgentHunk {
  readonly path: string;
  /** The text in which `span` counts. */
  readonly text: Lines;
  readonly event?: FileEvent;
}

const TOP: Span = { start: 1, end: 1 };

/**
 * What agents changed in one file. It rests on the text as an agent last left it, and works out the present from that
 * when asked. So typing costs nothing, and a hunk that the person undoes and redoes comes back.
 */
export class FileReview {
  path: string;
  event: FileEvent | undefined;
  marked: MarkedText;
  private view: { of: MarkedText; now: MarkedText } | undefined;
  /** These come back only as the agent wrote them: other text there is the person's own. */
  private readonly undone = new Set<number>();

  constructor(path: string, text: Lines, event?: FileEvent) {
    this.path = path;
    this.marked = { text, hunks: [] };
    this.event = event;
  }

  get ids(): number[] {
    return [...(this.event ? [this.event.id] : []), ...this.marked.hunks.map(({ id }) => id)];
  }

  get bytes(): number {
    const deletion = this.event?.kind === "create" ? this.event.over : this.event;
    const deleted = deletion?.kind === "delete" ? deletion.old.bytes.length : 0;
    return this.marked.hunks.reduce((sum, { old }) => sum + old.bytes.length, this.marked.text.bytes.length + deleted);
  }

  /** `text` is undefined if there is no such file now. */
  changesIn(text: Lines | undefined): AgentChange[] {
    const { path, event } = this;
    const wholeFile = { path, event, span: TOP, old: Lines.EMPTY, typed: false };
    if (event?.kind === "delete")
      return text ? [] : [{ ...wholeFile, id: event.id, text: Lines.EMPTY, old: event.old }];
    if (!text) return [];
    if (event?.kind === "create")
      return [
        {
          ...wholeFile,
          id: event.id,
          text,
          old: event.over?.old ?? Lines.EMPTY,
          span: text.all,
          typed: event.typed || this.differsFrom(text),
        },
      ];
    const hunks = this.followedTo(text).hunks.map((hunk) => ({ ...hunk, path, text }));
    return event ? [{ ...wholeFile, id: event.id, text }, ...hunks] : hunks;
  }

  add(plan: Plan, nextId: () => number): void {
    if (this.event?.kind === "create") {
      this.event = { ...this.event, typed: this.event.typed || this.differsFrom(plan.before) };
      this.marked = { text: plan.after, hunks: [] };
    } else this.marked = withEdit(this.followedTo(plan.before), plan, nextId);
    this.view = undefined;
  }

  remove(isChosen: (id: number) => boolean): void {
    if (this.event && isChosen(this.event.id)) this.event = undefined;
    this.marked = { ...this.marked, hunks: this.marked.hunks.filter(({ id }) => !isChosen(id)) };
  }

  /** The text without the agents' hunks, but for those that the person has typed in. */
  originalOf(text: Lines): Lines {
    const canGoBack = ({ typed, old }: AgentHunk): boolean => !typed && !mixesEncodings([old.bytes, text.bytes]);
    return originalText({ text, hunks: this.followedTo(text).hunks.filter(canGoBack) });
  }

  followedTo(text: Lines): MarkedText {
    if (this.view?.of === this.marked && this.view.now.text === text) return this.view.now;
    const followed = followHunks(this.marked, text).hunks;
    if (followed.length < this.marked.hunks.length) {
      const present = new Set(followed.map(({ id }) => id));
      for (const { id } of this.marked.hunks) if (!present.has(id)) this.undone.add(id);
    }
    if (this.undone.size > 0) for (const { id, typed } of followed) if (!typed) this.undone.delete(id);
    const now = { text, hunks: followed.filter(({ id, typed }) => !typed || !this.undone.has(id)) };
    this.view = { of: this.marked, now };
    return now;
  }

  private differsFrom(text: Lines): boolean {
    return align(this.marked.text, text).length > 0;
  }
}
