import { type FileChange, isRename, type Side } from "../history/operation.ts";
import { digestOfBytes } from "../text/digest.ts";
import { looksBinary } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import { addTo } from "../text/maps.ts";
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
  const sources = renamesAmong(changed);
  const renamed = new Set(sources.values());
  const changes = changed.flatMap((each) => (renamed.has(each) ? [] : changesOf(sources.get(each) ?? each, each)));
  const rank = (change: FileChange): number => (!change.to ? 0 : isRename(change) ? 1 : 2);
  return changes.toSorted((a, b) => rank(a) - rank(b));
}

const isSame = (one: Content | undefined, other: Content | undefined): boolean =>
  one && other
    ? one.mode === other.mode && other.bytes !== undefined && !!one.bytes?.equals(other.bytes)
    : one === other;

function changesOf({ path: oldPath, old }: Difference, { path, now, newFolder }: Difference): FileChange[] {
  const [from, to] = [old && sideOf(oldPath, old), now && sideOf(path, now)];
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

/** A line that more files than this have says nothing about where a file came from. */
const COMMON_LINE = 20;

/** For each new file, the one that went and had its bytes, or else over half of its lines. */
function renamesAmong(differences: readonly Difference[]): Map<Difference, Difference> {
  const isFile = (content: Content | undefined): boolean => !!content?.bytes?.length && !isLink(content);
  const gone = differences.filter(({ old, now }) => !now && isFile(old));
  const come = differences.filter(({ old, now }) => !old && isFile(now));
  const sources = new Map<Difference, Difference>();
  const taken = new Set<Difference>();
  for (const partsOf of gone.length > 0 && come.length > 0 ? [wholeOf, distinctLinesOf] : []) {
    const holders = new Map<string, Difference[]>();
    const sizes = new Map<Difference, number>();
    for (const each of come.length > sources.size ? gone.filter((other) => !taken.has(other)) : []) {
      const parts = partsOf(each.old!.bytes!);
      sizes.set(each, parts.length);
      for (const part of parts) addTo(holders, part, each);
    }
    for (const each of holders.size > 0 ? come.filter((other) => !sources.has(other)) : []) {
      const parts = partsOf(each.now!.bytes!);
      const shared = new Map<Difference, number>();
      for (const part of parts)
        for (const holder of holders.get(part)?.slice(0, COMMON_LINE) ?? [])
          if (!taken.has(holder)) shared.set(holder, (shared.get(holder) ?? 0) + 1);
      const likeness = (holder: Difference): number => shared.get(holder)! / Math.max(parts.length, sizes.get(holder)!);
      const [best] = [...shared.keys()].toSorted((a, b) => likeness(b) - likeness(a));
      if (!best || likeness(best) <= 0.5) continue;
      sources.set(each, best);
      taken.add(best);
    }
  }
  return sources;
}

const wholeOf = (bytes: Buffer): string[] => [digestOfBytes(bytes)];

const distinctLinesOf = (bytes: Buffer): string[] =>
  bytes.includes(0) ? [] : [...new Set(bytes.toString("latin1").match(/\S[^\r\n]*/g))];
