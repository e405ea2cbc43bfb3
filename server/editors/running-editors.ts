import { existsSync } from "node:fs";
import { Refusal, type Warning } from "../text/refusal.ts";
import { GAVE_UP, within } from "../platform/deadline.ts";
import type { BufferState, Editor } from "./editor.ts";
import { swallow } from "../platform/debug-log.ts";

/** An editor that takes this long may be stopped. */
const SLOW_MS = 50;

export interface Holder {
  readonly editor: Editor;
  readonly buffer: BufferState;
}

/** The editors that one request found, and which of them speaks for a file. */
export class RunningEditors {
  /** The editor that started this process. */
  readonly own: Editor | undefined;
  readonly all: readonly Editor[];
  private readonly reachability = new Map<Editor, Promise<string | undefined>>();
  private renamesFollowed: Promise<unknown> | undefined;

  constructor(own: Editor | undefined, others: readonly Editor[]) {
    this.own = own;
    this.all = own ? [own, ...others] : others;
  }

  /** The editors whose rules apply to the file, open or not. */
  of(real: string): Editor[] {
    return this.all.filter((editor) => editor.policy.admits(real, editor.openFiles().has(real)));
  }

  /** Once one editor is slow all are asked, so that the waits for those that are stopped run side by side. */
  async whyUnreachable(editor: Editor): Promise<string | undefined> {
    const reason = this.ask(editor);
    if (this.all.length > 1 && (await within(SLOW_MS, reason)) === GAVE_UP)
      for (const other of this.all) this.ask(other).catch(swallow);
    return reason;
  }

  /** Unsaved changes win, then a buffer that is up to date, then the most recent use. */
  async holderOf(real: string, warnings: Warning[]): Promise<Holder | undefined> {
    await (this.renamesFollowed ??= this.followRenames());
    const holders: Holder[] = [];
    for (const editor of this.all.filter((each) => each.openFiles().has(real))) {
      const reason = editor.policy.admits(real, true)
        ? await this.whyUnreachable(editor)
        : "has it outside its own workspace";
      if (reason === undefined) {
        const buffer = await editor.buffer(real);
        if (buffer) holders.push({ editor, buffer });
      } else if (editor.isBusy && editor.policy.admits(real, true)) {
        throw new Refusal("E_EDITOR_BUSY", `The file is open in ${editor.name}, which ${reason}. Retry in a moment.`);
      } else if (editor.openFiles().get(real)?.unsaved) {
        throw new Refusal(
          "E_UNSAVED_BUFFER",
          `The file has unsaved changes in ${editor.name}, which ${reason}. Ask the person to save it there.`,
        );
      } else if (editor.openFiles().has(real)) {
        const message = `The file is open in ${editor.name}, which ${reason}. It has no unsaved changes there, so the disk is used.`;
        warnings.push({ code: "W_EDITOR_UNREACHABLE", message });
      }
    }
    const unsaved = holders.filter(({ buffer }) => buffer.unsaved);
    if (unsaved.length > 1) {
      const names = unsaved.map(({ editor }) => editor.name).join(" and ");
      throw new Refusal(
        "E_UNSAVED_BUFFER",
        `The file has unsaved changes in both ${names}. Ask the person to save or close one.`,
      );
    }
    return (
      unsaved[0] ??
      holders.toSorted(({ buffer: a }, { buffer: b }) => Number(a.behind) - Number(b.behind) || b.usedAt - a.usedAt)[0]
    );
  }

  /** Unsaved text may be listed under a name that its file has just left. An editor puts that right before it answers. */
  private followRenames(): Promise<unknown> {
    const hasStaleName = (editor: Editor): boolean =>
      [...editor.openFiles()].some(([path, { unsaved, hasFile }]) => unsaved && hasFile && !existsSync(path));
    return Promise.all(this.all.filter(hasStaleName).map((editor) => this.ask(editor)));
  }

  private ask(editor: Editor): Promise<string | undefined> {
    const reason = this.reachability.get(editor) ?? editor.whyUnreachable();
    this.reachability.set(editor, reason);
    return reason;
  }
}
