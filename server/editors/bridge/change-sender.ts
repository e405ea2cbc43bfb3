import { GAVE_UP, within } from "../../platform/deadline.ts";
import { type FileChange, pathAfter } from "../../history/record.ts";
import type { Editor } from "../editor.ts";
import { pack, RecordChanges } from "./changed-files.ts";
import { swallow } from "../../platform/debug-log.ts";

/** Beyond this much text in one notice, the editor's server reads the files from the disk. */
const INLINE_BYTES = 64 * 1024;
/** A server that runs answers well within this. One that is stopped gets the changes when it wakes. */
const WAIT_MS = 300;
const MAX_BACKLOG = 1000;

/** Takes changes to another process's review list, in order, and never waits twice for one that is stopped. */
export class ChangeSender {
  private readonly editor: Editor;
  private queue: Promise<void> = Promise.resolve();
  private backlog = 0;
  private isLate = false;

  constructor(editor: Editor) {
    this.editor = editor;
  }

  /** `afterwards` runs once the files have arrived. */
  async send(files: readonly FileChange[], afterwards: () => void): Promise<void> {
    if (this.backlog >= MAX_BACKLOG) return;
    this.backlog++;
    this.queue = this.queue
      .then(() => this.deliver(files))
      .catch(swallow)
      .then(() => {
        if (--this.backlog === 0) this.isLate = false;
        afterwards();
      });
    if (files.length > 0 && !this.isLate) this.isLate = (await within(WAIT_MS, this.queue)) === GAVE_UP;
  }

  private async deliver(files: readonly FileChange[]): Promise<void> {
    if (files.length === 0) return;
    const { signal } = new AbortController();
    let room = INLINE_BYTES;
    const packed = files.map((file) => pack(file, { withText: (room -= file.plan.after.bytes.length) >= 0 }));
    const { needText } = await this.editor.call(RecordChanges, { files: packed }, signal);
    for (const file of files.filter((each) => needText.includes(pathAfter(each))))
      await this.editor.call(RecordChanges, { files: [pack(file, { withText: true })] }, signal);
  }
}
