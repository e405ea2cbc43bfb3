import { pathToFileURL } from "node:url";
import { type CodeAction, type CodeActionParams, MessageType } from "vscode-languageserver";
import type { EditedFile } from "../../editors/editor.ts";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";
import { noteSave } from "../../capture/watch-state.ts";
import { tryTo } from "../../platform/system-error.ts";
import { changesOf } from "../../history/changes.ts";
import { realPathOfUri, showPath } from "../../platform/paths.ts";
import type { Service } from "../../requests/service.ts";
import type { Desk } from "../../review/desk.ts";
import { lookAt } from "../../review/keep.ts";
import type { FileListing } from "../../review/present.ts";
import { ChangeMarks } from "./change-marks.ts";
import { LogWatch } from "./log-watch.ts";
import { reviewActions } from "./review-actions.ts";
import { type ListedComment, listComments } from "../../review/comments.ts";
import { counted } from "../../review/labels.ts";
import { swallow } from "../../platform/debug-log.ts";

/** Hunks are looked at again when typing pauses for this long, never at a keystroke. */
const PAUSE_MS = 200;
/** A look that takes long waits for a longer pause, so that the next keystroke seldom queues behind it. */
const PAUSE_PER_LOOK = 20;
const LONGEST_PAUSE_MS = 3000;
const NEVER = new AbortController().signal;

/** Keeps the editor in step with the log, and the log in step with the person's undo. */
export class LspReview {
  readonly marks: ChangeMarks;
  private readonly parts: EditorParts;
  private readonly service: Service;
  private readonly watch: LogWatch;
  /** What the editor was last told of each file that has changes. */
  private readonly told = new Map<string, { count: number; summary: string }>();
  private comments = new Map<string, ListedComment[]>();
  private readonly warned = new Set<string>();
  private readonly typedIn = new Set<string>();
  private greeting = { isDue: false, count: 0 };
  private due: "touched" | "all" | undefined;
  private pause: NodeJS.Timeout | undefined;
  private lookMs = 0;

  constructor(parts: EditorParts, editor: LspEditor, service: Service) {
    const { buffers } = parts;
    const { log } = service.state;
    this.parts = parts;
    this.service = service;
    this.marks = new ChangeMarks(parts);
    this.watch = new LogWatch(log.store!, (what) => this.refresh(what === "commit" ? "all" : "touched"));

    editor.events.on("announce", (files) => this.tellOfEdit(files));
    buffers.on("activity", (path) => this.lookAfterPause(path));
    buffers.on("save", (path) => tryTo(() => this.logSave(path)));
  }

  /** Every request of the person's goes through here. */
  ask<T>(signal: AbortSignal, work: (desk: Desk) => T | Promise<T>): Promise<T> {
    return this.service.review.withDesk(signal, async (desk) => {
      await this.takeInTyping(desk);
      try {
        return await work(desk);
      } finally {
        this.warn(desk);
        if (desk.context.log.records().length !== desk.ledger.count) this.refresh("touched");
      }
    });
  }

  actions(signal: AbortSignal, path: string, params: CodeActionParams): Promise<CodeAction[]> {
    return this.ask(signal, (desk) => reviewActions(desk, path, params));
  }

  /** The editor has opened, or taken in another project. */
  greet(): void {
    this.greeting.isDue = true;
    this.refresh("all");
  }

  /** Tells the editor what has changed on the list, once for all that comes together. */
  refresh(what: "touched" | "all"): void {
    if (!this.isShown && this.told.size === 0) return;
    if (!this.due)
      setImmediate(() => void this.ask(NEVER, (desk) => this.tellOfLog(desk)).catch(() => (this.due = undefined)));
    this.due = this.due === "all" ? "all" : what;
  }

  /** A hook that is watching a command would take the save for the agent's work. */
  private logSave(path: string): void {
    const lines = this.parts.buffers.shownAt(path)?.disk?.lines;
    if (lines) noteSave(path, lines.bytes);
  }

  private get isShown(): boolean {
    return this.parts.traits.plugin.review === true || this.marks.areOn;
  }

  private async tellOfLog(desk: Desk): Promise<void> {
    const { ledger } = desk;
    const isAll = this.due === "all";
    this.due = undefined;
    this.watch.arm();
    // A record that came before the watch was armed has rung no bell.
    ledger.catchUp();
    const touched = ledger.takeTouched();
    const files = isAll || touched === "all" ? ledger.history.files : [...touched];
    const paths = new Set(isAll || touched === "all" ? this.told.keys() : files.flatMap((file) => file.names));
    const commented = [...this.comments.keys()];
    await this.takeInComments(desk);
    for (const path of [...commented, ...this.comments.keys()]) paths.add(path);
    const bearers = new Set([...files, ...[...paths].flatMap((path) => ledger.history.named(path))]);
    this.tell(paths, await desk.listFiles([...bearers], "pending"), isAll);
    if (!isAll || !this.greeting.isDue) return;
    if (this.count > this.greeting.count)
      this.parts.screen.report(`${counted(this.count)} to review: ${this.parts.traits.how.view}`);
    this.greeting = { isDue: false, count: this.count };
  }

  private async takeInComments(desk: Desk): Promise<void> {
    this.comments = new Map();
    for (const comment of (await listComments(desk)).comments) {
      const path = realPathOfUri(comment.uri)!;
      this.comments.set(path, [...(this.comments.get(path) ?? []), comment]);
    }
  }

  private get count(): number {
    return [...this.told.values()].reduce((sum, file) => sum + file.count, 0);
  }

  private lookAfterPause(path: string): void {
    this.typedIn.add(path);
    clearTimeout(this.pause);
    const ms = Math.min(LONGEST_PAUSE_MS, Math.max(PAUSE_MS, PAUSE_PER_LOOK * this.lookMs));
    this.pause = setTimeout(() => void this.ask(NEVER, () => {}).catch(swallow), ms).unref();
  }

  /** Other text typed where the person has undone a change is their own, which the log can tell only if it saw the undo. */
  private async takeInTyping(desk: Desk): Promise<void> {
    const paths = new Set([...this.typedIn].filter((path) => desk.ledger.history.named(path).length > 0));
    this.typedIn.clear();
    if (paths.size === 0) return;
    const start = performance.now();
    const listings = await desk.listFiles(
      [...new Set([...paths].flatMap((path) => desk.ledger.history.named(path)))],
      "pending",
    );
    const undone = listings.filter(
      ({ file, state, changes }) =>
        state.weave !== file.state.weave && changesOf(file.state, "pending").length !== changes.length,
    );
    if (this.comments.size > 0) await this.takeInComments(desk);
    this.tell(paths, listings, false);
    this.lookMs = performance.now() - start;
    if (undone.length === 0) return;
    desk.context.log.append(
      { kind: "look" },
      undone.map((listing) => lookAt(listing)),
    );
    desk.ledger.catchUp();
  }

  /** The listings are all that there is for the paths. A plugin's marks follow typing, so it is not told of a shift. */
  private tell(paths: ReadonlySet<string>, listings: readonly FileListing[], always: boolean): void {
    if (!this.isShown && this.told.size === 0) return;
    const byPath = new Map([...paths].map((path): [string, FileListing[]] => [path, []]));
    for (const listing of listings) byPath.set(listing.path, [...(byPath.get(listing.path) ?? []), listing]);
    const uris: string[] = [];
    for (const [path, own] of byPath) {
      const changes = own.flatMap((listing) => listing.changes);
      const comments = this.comments.get(path) ?? [];
      const summary = [
        ...changes.map(({ id, marks, span }) => `${id} ${marks.length} ${span.end - span.start}`),
        ...comments.map(({ id, text }) => `${id} ${text}`),
      ].join();
      if (summary || this.told.has(path)) this.marks.show(path, own, comments);
      if (summary !== (this.told.get(path)?.summary ?? "") || (always && summary)) uris.push(this.uriOf(path));
      if (summary) this.told.set(path, { count: changes.length, summary });
      else this.told.delete(path);
    }
    this.watch.followCommitsOf(this.told.keys());
    const comments = [...this.comments.values()].flat().length || undefined;
    if (uris.length > 0) this.notify("hashline/didChangeChanges", { count: this.count, uris, comments });
  }

  private tellOfEdit(edited: readonly EditedFile[]): void {
    const show = (path: string): string => showPath(path, this.parts.workspace.policy.roots[0]);
    const files = edited.map(({ path, from, ...file }) => ({
      uri: this.uriOf(path),
      path: show(path),
      from: from && show(from),
      ...file,
    }));
    if (files.length > 0) this.notify("hashline/didEdit", { files });
    this.refresh("touched");
  }

  private warn(desk: Desk): void {
    for (const { message } of desk.warnings().filter((warning) => !this.warned.has(warning.message))) {
      this.warned.add(message);
      this.parts.screen.say(message, MessageType.Warning);
    }
  }

  private uriOf(path: string): string {
    return this.parts.buffers.shownAt(path)?.uri ?? pathToFileURL(path).href;
  }

  private notify(method: string, params: object): void {
    if (this.parts.traits.plugin.review) this.parts.connection.sendNotification(method, params).catch(swallow);
  }
}
