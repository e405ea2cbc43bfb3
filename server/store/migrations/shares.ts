import { type Author, pathAfter, type Side } from "../../history/operation.ts";
import { addTo, getOrMake } from "../../text/maps.ts";
import type { OldChange, OldRecord } from "./old-log.ts";
import { isProject, type Place, type Places } from "./places.ts";

/** The records that go to one worktree, with their paths as they are now, or those of a project that is not found. */
export interface Share extends Pick<Place, "root" | "worktree"> {
  readonly records: OldRecord[];
}

const PAUSE_MS = 2 * 60_000;

/** Deals the records out. One with no files goes where the records that it belongs to went. */
export function sharesOf(records: readonly OldRecord[], places: Places): Share[] {
  const shares = new Map<string, Share>();
  const shareOf = ({ root, worktree }: Place): Share => {
    return getOrMake(shares, worktree?.top ?? root.id, () => ({ root, worktree, records: [] }));
  };
  const prompts = new Map<string | undefined, OldRecord>();
  /** By caller, the records of its turn, where no prompt began that. */
  const unprompted = new Map<string, OldRecord[]>();
  const given = new Set<string>();
  /** A turn has the id of its first record, which may be another project's. A repository's worktrees share their turns. */
  const addTurnSoFar = ({ worktree, root, records: own }: Share, turn: readonly OldRecord[]): void => {
    const keyOf = ({ id }: OldRecord): string => `${id} ${worktree?.storeFolder ?? root.id}`;
    for (const record of turn.slice(turn.findLastIndex((each) => given.has(keyOf(each))) + 1)) {
      given.add(keyOf(record));
      own.push({ ...record, files: [] });
    }
  };
  const turnUpTo = (record: OldRecord, { caller, conversation }: Author): OldRecord[] => {
    if (prompts.has(conversation)) return [prompts.get(conversation)!];
    const turn = unprompted.get(caller);
    if (turn && record.time - turn.at(-1)!.time <= PAUSE_MS) turn.push(record);
    else unprompted.set(caller, [record]);
    return unprompted.get(caller)!;
  };
  const byAction = new Map<string, Share[]>();

  for (const record of inForce(records)) {
    const { act, files, roots } = record;
    if (act.kind === "prompt") prompts.set(act.by.conversation, record);
    const parts = new Map((act.kind === "restore" ? (byAction.get(act.action) ?? []) : []).map(withNoFiles));
    for (const change of files) {
      const share = shareOf(places.of(pathAfter(change), roots));
      const own = share.worktree ? translated(change, (file) => places.of(file, roots).real) : change;
      addTo(parts, share, own);
    }
    const turn = "by" in act && record.id < Infinity ? turnUpTo(record, act.by) : [];
    for (const [share, own] of parts) {
      addTurnSoFar(share, turn);
      if (turn.length > 0 && share.records.at(-1)?.id === record.id) share.records.pop();
      share.records.push({ ...record, files: own });
    }
    if ("count" in act) byAction.set(act.action, [...(byAction.get(act.action) ?? []), ...parts.keys()]);
  }
  // A turn that has changed nothing so far may yet do so.
  for (const prompt of prompts.values()) {
    const place = prompt.act.kind === "prompt" ? places.of(`${prompt.act.project}/.`) : undefined;
    if (place?.worktree && (shares.has(place.worktree.top) || isProject(place.worktree)))
      addTurnSoFar(shareOf(place), [prompt]);
  }
  return [...shares.values()];
}

const withNoFiles = (share: Share): [Share, OldChange[]] => [share, []];

/** Without those that were dropped or that tell nothing, and with what later records say about earlier ones. */
function inForce(records: readonly OldRecord[]): OldRecord[] {
  const namedBy = (kind: "drop" | "confirm"): Set<number> =>
    new Set(records.flatMap(({ act }) => (act.kind === kind ? act.records : [])));
  const [dropped, confirmed] = [namedBy("drop"), namedBy("confirm")];
  /** How often each editor has relayed each change, and under no name the most that any has. */
  const relayed = new Map<string, number>();
  const isNews = (relay: string, { from, to, before, delta }: OldChange): boolean => {
    const key = [from?.path, to?.path, before, delta.digest].join("\0");
    const [most, own] = [relayed.get(key) ?? 0, (relayed.get(`${relay}\0${key}`) ?? 0) + 1];
    relayed.set(`${relay}\0${key}`, own).set(key, Math.max(most, own));
    return own > most;
  };
  return records.flatMap((record): OldRecord | [] => {
    const { id, act, files } = record;
    if (dropped.has(id) || "isSave" in act) return [];
    if (act.kind !== "edit") return record;
    const { relay, ...by } = act.by;
    return {
      ...record,
      act: { ...act, by, isUncertain: confirmed.has(id) ? undefined : act.isUncertain },
      files: files.filter((change) => relay === undefined || isNews(relay, change)),
    };
  });
}

function translated(change: OldChange, realOf: (file: string) => string): OldChange {
  const { from, to, newFolder, donors } = change;
  const sideOf = (side: Side | undefined): Side | undefined => side && { ...side, path: realOf(side.path) };
  return {
    ...change,
    from: sideOf(from),
    to: sideOf(to),
    newFolder: newFolder && realOf(newFolder),
    donors: donors?.map(realOf),
  };
}
