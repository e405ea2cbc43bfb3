import { type FileChange, isRename, type Side } from "../history/operation.ts";
import { looksBinary } from "../text/encoding.ts";
import { pairByLikeness } from "../text/likeness.ts";
import { Lines } from "../text/lines.ts";
import { mergeInto } from "../text/merge.ts";
import { planBetween } from "../text/plan-between.ts";
import { planNothing, planWhole } from "../text/plan.ts";
import type { Content } from "./copies.ts";
import type { Difference } from "./differences.ts";
import { isLink } from "./file-index.ts";

/** A write whose author is known: one of our tools, a revert, a host's edit tool, or a save in an editor. */
export interface KnownWrite {
  readonly path: string;
  readonly time: number;
  /** What it found there, if that is known. */
  readonly before?: Buffer;
  /** Nothing if it removed the file. Without a mode, it left that as it was. */
  readonly after: { readonly bytes: Buffer | undefined; readonly mode?: number } | undefined;
}

/** What is left of the difference once these writes, oldest first, are taken as given. */
export function withoutWrites(difference: Difference, writes: readonly KnownWrite[]): Difference {
  let { old } = difference;
  for (const { before, after } of writes.filter(({ path }) => path === difference.path)) {
    // The command may have changed other lines before this write.
    const texts = before && old?.bytes && after?.bytes && !before.equals(old.bytes) && [old.bytes, before, after.bytes];
    const [ours, base, theirs] =
      texts && !texts.some((bytes) => bytes.includes(0)) ? texts.map((bytes) => Lines.ofFile(bytes)) : [];
    const merged = ours && !ours.sameBytes(theirs!) ? mergeInto(ours, base!, theirs!)?.after.bytes : undefined;
    old = after && { mode: after.mode ?? (old ?? difference.now)?.mode ?? 0o100644, bytes: merged ?? after.bytes };
  }
  return { ...difference, old };
}

/** Deletions come first, since a new file may need the name of a folder that went. */
export function fileChangesOf(differences: readonly Difference[]): FileChange[] {
  const changed = differences.filter(({ old, now }) => !isSame(old, now));
  const sources = pairByLikeness(onlyOn("now", changed), onlyOn("old", changed));
  const renamed = new Set(sources.values());
  const changes = changed.flatMap((each) => (renamed.has(each) ? [] : changesOf(sources.get(each) ?? each, each)));
  const rank = (change: FileChange): number => (!change.to ? 0 : isRename(change) ? 1 : 2);
  return changes.toSorted((a, b) => rank(a) - rank(b));
}

const isSame = (one: Content | undefined, other: Content | undefined): boolean =>
  one && other
    ? one.mode === other.mode && other.bytes !== undefined && !!one.bytes?.equals(other.bytes)
    : one === other;

function changesOf(
  { path: oldPath, old, privateFolder }: Difference,
  { path, now, newFolder }: Difference,
): FileChange[] {
  const [from, to] = [old && { ...sideOf(oldPath, old), privateFolder }, now && sideOf(path, now)];
  const common = { target: "disk", newFolder } as const;
  if ((old && !old.bytes) || (now && !now.bytes))
    return [{ ...common, from, to, plan: planNothing(Lines.EMPTY), irreversible: true }];
  const [before, after] = [linesOf(old), linesOf(now)];
  if (from && to && from.linkTarget !== to.linkTarget)
    return [
      { ...common, from, plan: planWhole(before, Lines.EMPTY) },
      { ...common, to, plan: planWhole(Lines.EMPTY, after) },
    ];
  if (from && to && before.sameBytes(after)) return [{ ...common, from, to, plan: planNothing(before) }];
  const isWhole = !from || !to || looksBinary(before) || looksBinary(after) || before.bomLength !== after.bomLength;
  return [{ ...common, from, to, plan: isWhole ? planWhole(before, after) : planBetween(before, after) }];
}

const sideOf = (path: string, content: Content): Side =>
  isLink(content) ? { path, linkTarget: content.bytes?.toString() } : { path, mode: content.mode & 0o7777 };

const linesOf = (content: Content | undefined): Lines =>
  content?.bytes && !isLink(content) ? Lines.ofFile(content.bytes) : Lines.EMPTY;

/** The bytes on one side of the plain files that have no other side. */
const onlyOn = (side: "old" | "now", differences: readonly Difference[]): Map<Difference, Buffer> =>
  new Map(
    differences.flatMap((each) => {
      const content = each.old && each.now ? undefined : each[side];
      return content?.bytes && !isLink(content) ? [[each, content.bytes]] : [];
    }),
  );
