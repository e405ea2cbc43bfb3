import path from "node:path";
import { pathToFileURL } from "node:url";
import { type CodeAction, type CodeActionParams, MessageType } from "vscode-languageserver";
import { noteSave } from "../../capture/watch-state.ts";
import type { EditedFile } from "../../editors/editor.ts";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";
import type { History } from "../../history/history.ts";
import { swallow } from "../../platform/debug-log.ts";
import { realPathOfUri, showPath } from "../../platform/paths.ts";
import { tryTo } from "../../platform/system-error.ts";
import type { Reviewer } from "../../requests/persons.ts";
import type { Service } from "../../requests/service.ts";
import { type ListedComment, listComments } from "../../review/comments.ts";
import { type Listing, PENDING, type ReviewContext } from "../../review/context.ts";
import { neighboursOf } from "../../review/elsewhere.ts";
import { counted } from "../../review/labels.ts";
import type { Opening } from "../../review/review.ts";
import { AgentStatus } from "./agent-status.ts";
import { ChangeMarks } from "./change-marks.ts";
import { storeClashes } from "./clashes.ts";
import { HistoryWatch } from "./history-watch.ts";
import { reviewActions } from "./review-actions.ts";

/** Hunks are looked at again when typing pauses for this long, never at a keystroke. */
const PAUSE_MS = 200;
/** A look that takes long waits for a longer pause, so that the next keystroke seldom queues behind it. */
const PAUSE_PER_LOOK = 20;
const LONGEST_PAUSE_MS = 3000;
const NEVER = new AbortController().signal;

/** What the editor was last told of one file that has changes or comments. */
interface Told {
  readonly top: string;
  readonly count: number;
  readonly comments: number;
  readonly summary: string;
}

/** Keeps the editor in step with the histories of all its checkouts, and those in step with the person's undo. */
export class LspReview implements Reviewer {
  readonly marks: ChangeMarks;
  private readonly parts: EditorParts;
  private readonly service: Service;
  private readonly watch = new HistoryWatch((what) => this.refresh(what === "commit" ? "all" : "touched"));
  private readonly agents: AgentStatus;
  private readonly told = new Map<string, Told>();
  /** Those of which the editor has been told everything once, so that what they have touched since is enough. */
  private readonly known = new WeakSet<History>();
  private readonly warned = new Set<string>();
  private readonly typedIn = new Set<string>();
  private greeting = { isDue: false, count: 0 };
  private due: "touched" | "all" | undefined;
  private pause: NodeJS.Timeout | undefined;
  private lookMs = 0;

  constructor(parts: EditorParts, editor: LspEditor, service: Service) {
    const { buffers } = parts;
    this.parts = parts;
    this.service = service;
    this.marks = new ChangeMarks(parts);
    this.agents = new AgentStatus(parts, () => this.refresh("touched"));

    editor.events.on("announce", (files) => this.tellOfEdit(files));
    storeClashes(editor, service, () => this.refresh("touched"));
    buffers.on("activity", (real) => this.lookAfterPause(real));
    // A hook that is watching a command would take the save for the agent's work.
    buffers.on("save", (real) => {
      const { disk, earlierDisk } = buffers.shownAt(real) ?? {};
      if (disk) tryTo(() => noteSave(real, disk, earlierDisk));
    });
  }

  /** Every request of the person's goes through here. */
  open<T>(opening: Opening, work: (review: ReviewContext) => T | Promise<T>): Promise<T> {
    return this.service.review.open(opening, async (review) => {
      try {
        return await work(review);
      } finally {
        this.warn(review);
        const { log, history } = review.stored;
        if (history.touched.size > 0 || log.store.has(history.state.upTo + 1)) this.refresh("touched");
      }
    });
  }

  actions(signal: AbortSignal, real: string, params: CodeActionParams): Promise<CodeAction[]> {
    return this.open({ signal, place: real }, (review) => reviewActions(review, real, params));
  }

  /** The editor has opened, or taken in another project. */
  greet(): void {
    this.greeting.isDue = true;
    this.refresh("all");
  }

  /** Tells the editor what has changed on the list, once for all that comes together. */
  refresh(what: "touched" | "all"): void {
    if (!this.isShown && this.told.size === 0) return;
    const tell = (): Promise<void> => this.service.review.open({ signal: NEVER }, (review) => this.tellOfAll(review));
    if (!this.due) setImmediate(() => void tell().catch(() => (this.due = undefined)));
    this.due = this.due === "all" ? "all" : what;
  }

  private get isShown(): boolean {
    return this.parts.traits.plugin.review === true || this.marks.areOn;
  }

  private async tellOfAll(first: ReviewContext): Promise<void> {
    const isAll = this.due === "all";
    this.due = undefined;
    const { policy } = this.parts.workspace;
    const reviews = [first];
    for (const top of neighboursOf(first).filter((each) => policy.reachesInto(each)))
      reviews.push(await first.other(top));
    const uris: string[] = [];
    for (const review of reviews) {
      this.warn(review);
      this.watch.follow(review.stored.log);
      // An operation that came before the watch began has rung no bell.
      const history = review.stored.catchUp();
      const touched = isAll || !this.known.has(history) ? undefined : [...history.touched];
      history.touched.clear();
      this.known.add(history);
      // A deleted file is listed under the name that it would come back with.
      const names = touched?.flatMap((real) =>
        history.at(real).flatMap(({ entryEdits }) => entryEdits.flatMap(({ from }) => from?.path ?? [])),
      );
      uris.push(...(await this.update(review, touched && [...touched, ...names!], isAll)));
    }
    const left = [...this.told].filter(([, { top }]) => !reviews.some((review) => review.top === top));
    for (const [real] of left) uris.push(...this.note(real, "", [], []));
    this.tell(uris);
    await this.agents.update(reviews);

    const count = [...this.told.values()].reduce((sum, file) => sum + file.count, 0);
    if (!isAll || !this.greeting.isDue) return;
    if (count > this.greeting.count)
      this.parts.screen.report(`${counted(count)} to review: ${this.parts.traits.how.view}`);
    this.greeting = { isDue: false, count };
  }

  private lookAfterPause(real: string): void {
    this.typedIn.add(real);
    clearTimeout(this.pause);
    const ms = Math.min(LONGEST_PAUSE_MS, Math.max(PAUSE_MS, PAUSE_PER_LOOK * this.lookMs));
    this.pause = setTimeout(() => void this.lookAtTyping().catch(swallow), ms).unref();
  }

  /** Other text typed where the person has undone a change is their own, which the history can tell only if it saw the undo. */
  private async lookAtTyping(): Promise<void> {
    const start = performance.now();
    const paths = [...this.typedIn].filter((real) => this.parts.workspace.policy.admits(real, true));
    this.typedIn.clear();
    for (const real of paths) {
      const { store } = this.service.state.histories.of(path.dirname(real)).log;
      if (!store.exists) continue;
      await this.open({ signal: NEVER, place: real }, async (review) =>
        this.tell(await this.update(review, [real], false)),
      );
    }
    this.lookMs = performance.now() - start;
  }

  /** Looks at these files, or at all of a checkout. Gives the URIs of those of which the editor must be told. */
  private async update(
    review: ReviewContext,
    paths: readonly string[] | undefined,
    always: boolean,
  ): Promise<string[]> {
    const [listings, { comments }] = [await review.list(PENDING, paths), await listComments(review)];
    if (!this.isShown && this.told.size === 0) return [];
    const earlier = [...this.told].filter(([, told]) => told.top === review.top && (!paths || told.comments > 0));
    const commented = comments.map(({ uri }) => realPathOfUri(uri)!);
    const more = paths ? [...earlier.map(([real]) => real), ...commented].filter((real) => !paths.includes(real)) : [];
    const byPath = new Map(
      [...(paths ?? []), ...earlier.map(([real]) => real), ...commented].map((real): [string, Listing[]] => [real, []]),
    );
    for (const listing of [...listings, ...(more.length > 0 ? await review.list(PENDING, more) : [])])
      byPath.set(listing.path, [...(byPath.get(listing.path) ?? []), listing]);
    return [...byPath].flatMap(([real, own]) =>
      this.note(
        real,
        review.top,
        own,
        comments.filter((_, i) => commented[i] === real),
        always,
      ),
    );
  }

  /** A plugin's marks follow typing, so it is not told of a shift. */
  private note(
    real: string,
    top: string,
    listings: readonly Listing[],
    comments: readonly ListedComment[],
    always = false,
  ): string[] {
    const changes = listings.flatMap((listing) => listing.changes);
    const summary = [
      ...changes.map(({ id, edits, span, isClash }) => `${id} ${edits.length} ${span.end - span.start} ${isClash}`),
      ...comments.map(({ id, text, state, changed }) => `${id} ${text} ${state} ${changed?.new_text}`),
    ].join();
    const isNews = summary !== (this.told.get(real)?.summary ?? "") || (always && summary !== "");
    if (summary || this.told.has(real)) this.marks.show(real, listings, comments);
    if (summary) this.told.set(real, { top, count: changes.length, comments: comments.length, summary });
    else this.told.delete(real);
    if (summary) this.watch.followCommitsOf(real);
    return isNews ? [this.uriOf(real)] : [];
  }

  private tell(uris: readonly string[]): void {
    if (uris.length === 0) return;
    const counts = new Map<string, number>();
    let [count, comments] = [0, 0];
    for (const told of this.told.values()) {
      counts.set(told.top, (counts.get(told.top) ?? 0) + told.count);
      [count, comments] = [count + told.count, comments + told.comments];
    }
    const checkouts = [...counts].map(([top, own]) => ({ uri: pathToFileURL(top).href, count: own }));
    this.notify("hashline/didChangeChanges", { count, uris, comments: comments || undefined, checkouts });
  }

  private tellOfEdit(edited: readonly EditedFile[]): void {
    const show = (real: string): string => showPath(real, this.parts.workspace.policy.roots[0]);
    const files = edited.map(({ path: real, from, ...file }) => ({
      uri: this.uriOf(real),
      path: show(real),
      from: from && show(from),
      ...file,
    }));
    if (files.length > 0) this.notify("hashline/didEdit", { files });
    this.refresh("touched");
  }

  private warn(review: ReviewContext): void {
    for (const { message } of review.warnings().filter((warning) => !this.warned.has(warning.message))) {
      this.warned.add(message);
      this.parts.screen.say(message, MessageType.Warning);
    }
  }

  private uriOf(real: string): string {
    return this.parts.buffers.shownAt(real)?.uri ?? pathToFileURL(real).href;
  }

  private notify(method: string, params: object): void {
    if (this.parts.traits.plugin.review) this.parts.connection.sendNotification(method, params).catch(swallow);
  }
}
