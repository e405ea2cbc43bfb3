import path from "node:path";
import type { FileChange } from "../history/record.ts";
import { checkoutOf } from "../platform/git.ts";
import { digestOf } from "../text/digest.ts";
import { looksBinary } from "../text/encoding.ts";
import { Lines } from "../text/lines.ts";
import { mergeInto } from "../text/merge.ts";
import { planBetween } from "../text/plan-between.ts";
import { planNothing, planWhole } from "../text/plan.ts";
import { Committed } from "./committed.ts";
import { type Content, type Copies, isSameFound } from "./copies.ts";
import type { Look } from "./look.ts";
import { PrivateGit } from "./private-git.ts";
import { journeyBetween } from "./reflog.ts";

/** One name, before and after. Undefined where there was no such file. */
export interface Difference {
  readonly path: string;
  readonly old: Content | undefined;
  readonly now: Content | undefined;
  /** The commit that the change was made on top of. */
  readonly head?: string;
}

export interface Comparison {
  /** In order. All but the last were committed before the command moved to other commits. */
  readonly stages: readonly (readonly Difference[])[];
  readonly commits: readonly string[];
}

export interface Comparing {
  readonly gitFolder: string;
  readonly copies: Copies;
  readonly allows: (real: string) => boolean;
}

/** What a command did to a checkout, leaving out what came with commits that it only moved to. */
export async function compare(
  before: Look,
  after: Look,
  { gitFolder, copies, allows }: Comparing,
): Promise<Comparison> {
  const { top } = after;
  const checkout = after.isRepository ? checkoutOf(top) : undefined;
  const committed = new Committed(new PrivateGit(gitFolder, top, checkout));
  const { steps, made } = journeyBetween(before, after, checkout);
  const [found, foundNow, modes] = [new Map(before.differing), new Map(after.differing), new Map(before.modes)];
  const isIgnored = ignoredIn([before, after]);
  const unmerged = new Set(after.unmerged);
  const isWatched = (name: string): boolean => !isIgnored(name) && !unmerged.has(name) && allows(path.join(top, name));

  /** What the files that differ from `base` would hold, had the command only moved between commits. */
  const expected = new Map<string, () => Content | undefined>(
    [...found].map(([name, each]) => [name, () => copies.contentOf(each)]),
  );
  const contentsAt = async (
    commit: string | undefined,
    names: readonly string[],
  ): Promise<(name: string) => Content | undefined> => {
    const clean = await committed.contents(
      commit,
      names.filter((name) => !expected.has(name)),
      modes,
    );
    return (name) => (expected.has(name) ? expected.get(name)!() : clean.get(name));
  };
  const stages: Difference[][] = [];
  let base = before.head;
  const moved = new Set<string>();
  for (const { from, to, isWritten } of steps.slice(0, steps.findLastIndex((step) => !step.isWritten) + 1)) {
    const changed = (await committed.differences(from, to)).filter(isWatched);
    const names = isWritten ? changed : changed.filter((name) => expected.has(name));
    const [old, arrived] = [await contentsAt(from, names), await committed.contents(to, names, modes)];
    if (isWritten)
      stages.push(
        names.map((name) => ({ path: path.join(top, name), old: old(name), now: arrived.get(name), head: from })),
      );
    const left = isWritten ? undefined : await committed.contents(from, names, modes);
    for (const name of names) {
      const carried = left && carriedOver(old(name), left.get(name), arrived.get(name));
      if (left) expected.set(name, () => carried);
      else expected.delete(name);
    }
    for (const name of changed) moved.add(name);
    base = to;
  }

  const modesNow = new Map(after.modes);
  const remoded = [...modes.keys(), ...modesNow.keys()].filter((name) => modes.get(name) !== modesNow.get(name));
  const isUntouched = (name: string): boolean =>
    stages.length === 0 && found.has(name) && isSameFound(found.get(name), foundNow.get(name));
  const candidates = new Set([
    ...found.keys(),
    ...foundNow.keys(),
    ...remoded,
    ...(await committed.differences(base, after.head)),
  ]);
  const names = [...candidates].filter((name) => isWatched(name) && !isUntouched(name));
  const old = await contentsAt(base, names);
  // A soft reset moves to another commit and leaves the files as they were.
  const atFirst = await committed.contents(
    before.head,
    stages.length > 0 ? [] : names.filter((name) => moved.has(name) && !found.has(name)),
    modes,
  );
  const last = names.flatMap((name): Difference | [] => {
    const real = path.join(top, name);
    const now = copies.contentAt(real);
    const isAsItWas = stages.length === 0 && moved.has(name) && !found.has(name) && isSame(atFirst.get(name), now);
    return isAsItWas
      ? []
      : { path: real, old: withKnownMode(old(name), now, found.has(name) || remoded.includes(name)), now, head: base };
  });
  return { stages: [...stages, last], commits: made };
}

function ignoredIn(looks: readonly Look[]): (name: string) => boolean {
  const ignored = new Set(looks.flatMap((look) => look.ignored));
  return (name) =>
    ignored.has(name) || [...name.matchAll(/\//g)].some(({ index }) => ignored.has(name.slice(0, index + 1)));
}

/** Uncommitted work goes along to another commit, as with a stash around a rebase. */
function carriedOver(
  own: Content | undefined,
  left: Content | undefined,
  arrived: Content | undefined,
): Content | undefined {
  if (isSame(own, left) || isSame(own, arrived)) return arrived;
  const merged = own?.lines && left?.lines && arrived?.lines && mergeInto(own.lines, left.lines, arrived.lines);
  return merged ? { ...own, lines: merged.after } : own;
}

/** A clean file's mode is git's guess, which is no reason to list a change of it. */
function withKnownMode(old: Content | undefined, now: Content | undefined, isKnown: boolean): Content | undefined {
  if (isKnown || old?.mode === undefined || now?.mode === undefined) return old;
  return (old.mode ^ now.mode) & 0o100 ? old : { ...old, mode: now.mode };
}

const isSame = (one: Content | undefined, other: Content | undefined): boolean =>
  one && other
    ? one.linkTarget === other.linkTarget && other.lines !== undefined && one.lines?.sameBytes(other.lines) === true
    : one === other;

/** As the log has them, in order. A file that went and one that came with the same bytes are a rename. */
export function fileChangesOf(
  differences: readonly Difference[],
  newFolderOf: (real: string) => string | undefined,
): FileChange[] {
  const changed = differences.filter(({ old, now }) => !isSame(old, now) || old?.mode !== now?.mode);
  const keyOf = (content: Content | undefined): string | undefined =>
    content?.lines?.count ? `${digestOf(content.lines)} ${content.mode}` : undefined;
  const gone = new Map(changed.filter(({ old, now }) => !now && keyOf(old)).map((each) => [keyOf(each.old), each]));
  const sources = new Map<Difference, Difference>();
  for (const each of changed.filter(({ old, now }) => !old && gone.has(keyOf(now)))) {
    if (gone.has(keyOf(each.now))) sources.set(each, gone.get(keyOf(each.now))!);
    gone.delete(keyOf(each.now));
  }
  const renamed = new Set(sources.values());

  const changes = changed.flatMap((difference): FileChange[] => {
    const { path: real, now, head } = difference;
    const { path: oldPath, old } = sources.get(difference) ?? difference;
    const from = old && { path: oldPath, mode: old.mode, linkTarget: old.linkTarget };
    const to = now && { path: real, mode: now.mode, linkTarget: now.linkTarget };
    const common = { target: "disk", head, newFolder: now && !difference.old ? newFolderOf(real) : undefined } as const;
    if (renamed.has(difference)) return [];
    if ((old && !old.lines) || (now && !now.lines))
      return [{ ...common, from, to, plan: planNothing(Lines.EMPTY), irreversible: true }];
    const [before, after] = [old?.lines ?? Lines.EMPTY, now?.lines ?? Lines.EMPTY];
    if (from && to && from.linkTarget !== to.linkTarget)
      return [
        { ...common, from, plan: planWhole(before, Lines.EMPTY) },
        { ...common, to, plan: planWhole(Lines.EMPTY, after) },
      ];
    const isWhole = !from || !to || looksBinary(before) || looksBinary(after) || before.bomLength !== after.bomLength;
    return [
      {
        ...common,
        from,
        to,
        plan:
          from && to && before.sameBytes(after)
            ? planNothing(before)
            : isWhole
              ? planWhole(before, after)
              : planBetween(before, after),
      },
    ];
  });
  return changes.toSorted((a, b) => Number(a.to !== undefined) - Number(b.to !== undefined));
}
