import { LRUCache } from "lru-cache";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import { unifiedDiff } from "../text/unified-diff.ts";
import { type DiskFile, readDiskFile } from "../platform/disk-file.ts";
import { showPath } from "../platform/paths.ts";
import { type ChangedFile, type Editor, exposes } from "../editors/editor.ts";

const FILES_KEPT = 1000;

/** Finds out what an agent host's own edit tool changed, from the disk before and after it. */
export class HostEdits {
  private readonly editor: Editor;
  /** The tool may be refused, and then nothing comes to collect these. */
  private readonly earlier = new LRUCache<string, { file: DiskFile | undefined }>({
    max: FILES_KEPT,
    maxSize: MAX_FILE_BYTES + FILES_KEPT,
    sizeCalculation: ({ file }) => (file?.lines.bytes.length ?? 0) + 1,
  });

  constructor(editor: Editor) {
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
    const files: ChangedFile[] = [];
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
    const diff = files.map(({ path, plan, effect }) => unifiedDiff(plan, name(path), effect)).join("");
    await this.editor.announce({ diff, onDisk, files });
  }
}

/** Nothing for what cannot be read, such as a folder. */
function look(path: string): { file: DiskFile | undefined } | undefined {
  try {
    return { file: readDiskFile(path) };
  } catch {
    return undefined;
  }
}

function changeBetween(path: string, was: DiskFile | undefined, now: DiskFile | undefined): ChangedFile | undefined {
  const change = {
    path,
    target: "disk",
    plan: planBetween(was?.lines ?? Lines.EMPTY, now?.lines ?? Lines.EMPTY),
  } as const;
  if (!was) return now && { ...change, effect: "create" };
  if (!now) return { ...change, effect: "remove", mode: Number(was.stats.mode) & 0o7777 };
  return change.plan.hunks.length > 0 ? change : undefined;
}
