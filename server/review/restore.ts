import type { BatchResult } from "../apply/results.ts";
import { workOf } from "../apply/undo/own-work.ts";
import { blockedAmong, takeBack } from "../apply/undo/take-back.ts";
import type { ChangeRecord } from "../history/record.ts";
import { type Reversion, reversionOf } from "../history/reversion.ts";
import { digestOf } from "../text/digest.ts";
import { Refusal } from "../text/refusal.ts";
import type { Desk } from "./desk.ts";
import { withdrawRevert } from "./mail.ts";

export type RestoreResult = BatchResult & { restored: number };

/** Takes back the person's last revert or keep in this workspace that has not been taken back yet. */
export async function restore(desk: Desk): Promise<RestoreResult> {
  const { records } = desk.ledger;
  const last = lastRestorable(desk)?.act;
  if (last?.kind !== "keep" && last?.kind !== "revert")
    throw new Refusal("E_NOTHING_TO_UNDO", "There is no revert or keep left to take back.");

  const act = { kind: "restore", action: last.action } as const;
  const own = records.filter((each) => actionOf(each) === last.action);
  const reversions = last.kind === "revert" ? await reversionsOf(desk, own) : [];
  const result = await takeBack(desk.context, act, reversions);
  const problem = result.files.some(({ status }) => status !== "unchanged")
    ? undefined
    : desk.context.log.append(act, []);
  if (problem && !desk.scope.editors.own) throw new Refusal("E_IO", `The change log cannot be written: ${problem}`);
  if (result.success) withdrawRevert(desk, last.action);
  return { ...result, restored: result.success ? last.count : 0 };
}

const actionOf = ({ act }: ChangeRecord): string | undefined =>
  act.kind === "keep" || act.kind === "revert" ? act.action : undefined;

export const lastRestorable = ({ ledger, concerns }: Desk): ChangeRecord | undefined =>
  ledger.records.findLast((each) => actionOf(each) && !ledger.restored.has(actionOf(each)!) && concerns(each));

/** What the person has taken back already, by their editor's undo, needs nothing more. */
async function reversionsOf(desk: Desk, own: readonly ChangeRecord[]): Promise<Reversion[]> {
  const { lens, history, files } = workOf(own, desk.ledger.records);
  const listings = await desk.listFiles(
    files.map(({ file }) => file),
    lens,
    history,
  );
  const earlier = new Set(own.flatMap((record) => record.files.map(({ digests }) => digests.before)));
  const reversions = files.flatMap(({ file, changes: [first] }): Reversion | [] => {
    const listing = listings.find((each) => each.file === file);
    const name = desk.show(file.state.path);
    const lostEvent = first!.event && !listing?.changes[0]?.event;
    if (!listing || (lostEvent && !earlier.has(digestOf(listing.state.weave.text)))) throw overtaken().about(name);
    if (listing.changes.some(({ isTyped }) => isTyped)) throw overtaken().about(name);
    const selected = listing.changes.map((change) => ({ change }));
    if (selected.length === 0) return [];
    return reversionOf({ ...listing, selected }, lens, (now) => {
      if (!now || now.some(({ change }) => change.isTyped)) throw overtaken();
    });
  });
  const [blocked] = blockedAmong(reversions);
  if (blocked) throw overtaken().about(desk.show(blocked.to!.path));
  return reversions;
}

const overtaken = (): Refusal =>
  new Refusal("E_STALE_ANCHOR", "It has been changed since the revert, and restoring would go over that work.");
