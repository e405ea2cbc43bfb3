import { LRUCache } from "lru-cache";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import { unifiedDiff } from "../text/unified-diff.ts";
import { type DiskFile, readDiskFile } from "../platform/disk-file.ts";
import { showPath } from "../platform/paths.ts";
import type { HostedEditor } from "../editors/bridge/host-connection.ts";
import { exposes } from "../editors/editor.ts";
import { effectOf, type FileChange, pathAfter } from "../history/record.ts";
import { swallow } from "../platform/debug-log.ts";

const FILES_KEPT = 1000;

/** Finds out what an agent host's own edit tool changed, from the disk before and after it. */
export class HostEdits {
  private readonly editor: HostedEditor;
  /** The tool may be refused, and then nothing comes to collect these. */
  private readonly earlier = new LRUCache<string, { file: DiskFile | undefined }>({
    max: FILES_KEPT,
    maxSize: MAX_FILE_BYTES + FILES_KEPT,
    sizeCalculation: ({ file }) => (file?.lines.bytes.length ?? 0) + 1,
  });

  constructor(editor: HostedEditor) {
    this.editor = editor;
  }

  before(paths: readonly string[]): void {
    for (const path of paths.filter((each) => exposes(this.editor, each))) this.earlier.set(path, look(path));
  }

  /** While the host waits for approval the person may save, which is not the agent's doing. */
  personSaved(path: string): void {
    if (this.earlier.has(path)) this.before([path]);
  }

  async after(paths: readonly string[]): Promise<void> {
    const files: FileChange[] = [];
    const onDisk: string[] = [];
    for (const path of new Set(paths.filter((each) => exposes(this.editor, each)))) {
      const [was, now] = [this.earlier.get(path), look(path)];
      this.earlier.delete(path);
      const change = was && now && changeBetween(path, was.file, now.file);
      if (change) files.push(change);
      if (change || !was) onDisk.push(path);
    }
    if (onDisk.length === 0) return;
    const name = (path: string): string => showPath(path, this.editor.policy.roots[0]);
    const diff = files.map((file) => unifiedDiff(file.plan, name(pathAfter(file)), effectOf(file))).join("");
    for (const file of files) this.editor.record(file);
    await this.editor.announce({ diff, onDisk });
  }
}

/** Nothing for what cannot be read, such as a folder. */
function look(path: string): { file: DiskFile | undefined } | undefined {
  try {
    return { file: readDiskFile(path) };
  } catch (error) {
    swallow(error);
    return undefined;
  }
}

function changeBetween(path: string, was: DiskFile | undefined, now: DiskFile | undefined): FileChange | undefined {
  const sideOf = (file: DiskFile | undefined): FileChange["from"] =>
    file && { path, mode: Number(file.stats.mode) & 0o7777 };
  const plan = planBetween(was?.lines ?? Lines.EMPTY, now?.lines ?? Lines.EMPTY);
  return !was !== !now || plan.hunks.length > 0
    ? { from: sideOf(was), to: sideOf(now), plan, target: "disk" }
    : undefined;
}
