import path from "node:path";
import { readDiskFile } from "../platform/disk-file.ts";
import type { Checkout } from "../platform/git.ts";
import type { Look } from "./look.ts";

/** How `HEAD` went from one commit to another. */
export interface HeadStep {
  readonly from: string | undefined;
  readonly to: string | undefined;
  /** The command wrote what these commits hold. Otherwise it only moved there. */
  readonly isWritten: boolean;
}

export interface HeadJourney {
  /** Those of one kind in a row are one step. */
  readonly steps: readonly HeadStep[];
  /** The commits that the command made, by a rebase or a merge too. */
  readonly made: readonly string[];
}

/** With no log of `HEAD`, any change of it counts as a move. */
export function journeyBetween(before: Look, after: Look, checkout: Checkout | undefined): HeadJourney {
  const log =
    checkout && after.reflogBytes > before.reflogBytes
      ? readDiskFile(path.join(checkout.gitFolder, "logs/HEAD"))
      : undefined;
  const text = log?.lines.bytes.toString("utf8", before.reflogBytes, after.reflogBytes) ?? "";
  const entries = [...text.matchAll(/^\w+ ([0-9a-f]{40,64}) [^\t\n]*\t(.*)/gm)].map(([, to, message]) => ({
    to: to!,
    message: message!,
  }));
  const steps: HeadStep[] = [];
  const go = (to: string | undefined, isWritten: boolean): void => {
    const last = steps.at(-1);
    const from = last ? last.to : before.head;
    if (last?.isWritten === isWritten) steps[steps.length - 1] = { ...last, to };
    else if (from !== to) steps.push({ from, to, isWritten });
  };
  for (const { to, message } of entries) go(to, /^(?:commit(?: \((?:amend|initial)\))?|revert):/.test(message));
  if ((steps.at(-1)?.to ?? before.head) !== after.head) go(after.head, false);
  const makesCommit = (message: string): boolean =>
    /^(?:commit|revert|cherry-pick|am)\b|^[^:]*\((?:pick|squash|fixup|reword|edit|continue)\):|: Merge made/.test(
      message,
    );
  return { steps, made: entries.filter(({ message }) => makesCommit(message)).map(({ to }) => to) };
}
