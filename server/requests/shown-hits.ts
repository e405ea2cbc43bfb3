import { type Context, recordRows, rowOptions } from "../apply/context.ts";
import { recordAsked } from "../apply/reply/others-changes.ts";
import type { OthersChanges } from "../apply/results.ts";
import type { Scope } from "../editors/scope.ts";
import { stampOf, statOf } from "../platform/disk-file.ts";
import type { FilePath } from "../platform/paths.ts";
import type { Hit } from "../code/search/ripgrep.ts";
import { MEGABYTE } from "../text/limits.ts";
import { through, union } from "../text/span.ts";
import { type GrepHit, grepHitOf } from "../anchors/grep-hits.ts";
import { swallow } from "../platform/debug-log.ts";

export interface ShownHit extends Hit {
  /** What was shown of the line, if it was cut. */
  readonly part?: string;
}

export type ChangedFile = OthersChanges & { path: string };

const MOST_CHANGED_FILES = 2;
const MAX_FILE_LOADED = MEGABYTE;
const MAX_BYTES_LOADED = 8 * MEGABYTE;

/** Gives the lines that a search shows their identities. Large files are not loaded for that alone. */
export class ShownHits {
  private readonly context: Context;
  private readonly scope: Scope;
  private readonly pending: (() => void)[] = [];
  private readonly changed: ChangedFile[] = [];
  private bytesLeft = MAX_BYTES_LOADED;

  constructor(context: Context, scope: Scope) {
    this.context = context;
    this.scope = scope;
  }

  /** It keeps no hit's content, which can be megabytes. */
  async add(file: FilePath, hits: readonly ShownHit[]): Promise<void> {
    const { context, scope } = this;
    const { guard, caller } = context;
    const stats = statOf(file.real);
    const size = Number(stats?.size ?? 0);
    const isWorthLoading =
      guard.peek(caller, file.real)?.hasText || (size <= MAX_FILE_LOADED && (this.bytesLeft -= size) >= 0);
    const snapshot = isWorthLoading ? await scope.snapshots.of(file, "show").catch(swallow) : undefined;

    const [current, cut, grepHits] = [[] as number[], new Map<number, string>(), new Map<number, GrepHit>()];
    for (const { line, content, part } of hits) {
      if (snapshot && line <= snapshot.lines.count && snapshot.lines.content(line).equals(content)) {
        current.push(line);
        if (part !== undefined) cut.set(line, part);
      } else grepHits.set(line, { ...grepHitOf(content, stats ? stampOf(stats) : ""), part });
    }
    this.pending.push(() => {
      const shown = union(current.map((line) => through(line, line)));
      if (snapshot && this.changed.length < MOST_CHANGED_FILES) {
        const others = recordAsked(context, snapshot, { shown, cut }, rowOptions(context, scope));
        if (others.changed_by_others) this.changed.push({ path: file.shown, ...others });
      } else if (snapshot) recordRows(context, snapshot, { shown, cut }, "asked");
      if (grepHits.size > 0) guard.use(caller, file.real, (view) => view.recordGrepHits(grepHits));
    });
  }

  /** Rows that a cancelled or failed search never delivers must not count as seen, so this comes last. */
  record(): ChangedFile[] {
    this.context.signal.throwIfAborted();
    for (const record of this.pending) record();
    return this.changed;
  }
}
