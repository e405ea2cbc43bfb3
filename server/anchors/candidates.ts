import { type Anchor, type HashedAnchor, type WordsAnchor, singleSpaced } from "../text/anchor.ts";
import type { Lines } from "../text/lines.ts";
import type { FileView } from "./file-view.ts";
import { HEAD_LENGTH, type Identity, type LineSketch, sketchOf } from "./line-tracker.ts";
import type { ShownLine, Source } from "./shown-lines.ts";

/** A line that an anchor may mean. */
export interface Candidate {
  readonly anchor: Anchor;
  /** Where the line is, or where it was. */
  readonly line: number;
  /** Why an op cannot land there. */
  readonly fault?: Fault;
  /** For a hashed anchor that was shown for several lines: where they are now. */
  readonly rivals?: readonly number[];
  /** Missing for a line that merely has the number now. */
  readonly shown?: Source;
}

export type Fault =
  /** It has changed or gone. */
  | "changed"
  /** Someone else wrote it, and the anchor fits an older text too. */
  | "unseen"
  /** A hashed anchor's line has another number now. */
  | "moved"
  /** A hashed anchor was shown for another line too. */
  | "reused"
  /** Its place is uncertain. */
  | "doubtful"
  /** Its number was shown for a line that is no longer remembered. */
  | "forgotten"
  /** It was shown to another caller or process, for another line or text. */
  | "inherited"
  /** No line fits the anchor. */
  | "mismatch";

export interface Use {
  /** Tells an op's retry from the other calls of its turn. */
  readonly retryKey?: number;
  /** The anchors only bound a search, so the text between them, and the rest of their own, may have changed. */
  readonly onlyBounds?: boolean;
}

/** At least one. A hashed anchor has exactly one. */
export function candidatesOf(view: FileView, anchor: Anchor, use: Use): Candidate[] {
  if (view.shown.isForgotten(anchor.line)) return [{ anchor, line: anchor.line, fault: "forgotten" }];
  const found = anchor.kind === "hash" ? [byHash(view, anchor, use)] : byWords(view, anchor, use);
  return found.map((each) =>
    !each.fault && !use.onlyBounds && hidesUnseenChange(view, each) ? { ...each, fault: "unseen" } : each,
  );
}

/** The lines that were shown at the number, whatever became of them. */
export function shownAt({ grepHits, shown, tracker, lines }: FileView, number: number): LineSketch[] {
  const hit = grepHits.at(number);
  if (hit) return [hit];
  return shown.at(number).flatMap(({ identity }) => {
    const line = tracker.lineOf(identity, number);
    return line === undefined ? (tracker.tombstones.get(identity) ?? []) : sketchOf(lines, line);
  });
}

export function fits(anchor: Anchor, lines: Lines, line: number): boolean {
  if (line < 1 || line > lines.count) return false;
  if (anchor.kind === "hash") return lines.hash(line) === anchor.hash;
  if (lines.head(line, Math.max(1, anchor.words.length)) === anchor.words) return true;
  return (
    /[ \t]/.test(anchor.words) && singleSpaced(lines.head(line, HEAD_LENGTH)).startsWith(singleSpaced(anchor.words))
  );
}

export function resembles(anchor: Anchor, { hash, head }: LineSketch): boolean {
  if (anchor.kind === "hash") return hash === anchor.hash;
  return anchor.words === ""
    ? head === ""
    : singleSpaced(head).startsWith(singleSpaced(anchor.words.slice(0, HEAD_LENGTH)));
}

const wasOffered = ({ reason }: ShownLine, { retryKey }: Use): boolean =>
  reason?.kind === "offered" && retryKey !== undefined && reason.retryKey === retryKey;

function byHash(view: FileView, anchor: HashedAnchor, use: Use): Candidate {
  const { tracker } = view;
  const all = view.shown.at(anchor.line);
  const lastAsked = all.findIndex((shown) => shown.reason?.kind === "asked" || wasOffered(shown, use));
  const isHere = fits(anchor, view.lines, anchor.line);
  const meant = all.slice(0, lastAsked + 1 || undefined).filter(({ identity }) => {
    const line = tracker.lineOf(identity, anchor.line);
    if (line === undefined) return mayHaveFitted(view, anchor, identity);
    return line === anchor.line ? isHere : fits(anchor, view.lines, line);
  });
  const oldest = meant.at(-1);
  if (!oldest) return { anchor, line: anchor.line, fault: isHere ? undefined : "mismatch" };

  const here = tracker.identityAt(anchor.line);
  const rival = meant.findLast(
    ({ identity }) => identity !== here && !(isHere && gaveWay(view, identity, anchor.line)),
  );
  if (!rival) return { anchor, line: anchor.line, shown: oldest.source };
  const elsewhere = meant.flatMap(({ identity }) => (identity === here ? [] : (tracker.lineOf(identity) ?? [])));
  const rivals = [...new Set(elsewhere)];
  if (oldest.identity === here || rivals.length > 1)
    return { anchor, line: anchor.line, fault: "reused", rivals, shown: oldest.source };
  const fault = rivals.length === 0 ? "changed" : "moved";
  return { anchor, line: rivals[0] ?? tracker.placeOf(rival.identity) ?? anchor.line, fault, shown: oldest.source };
}

function byWords(view: FileView, anchor: WordsAnchor, use: Use): Candidate[] {
  const isHere = fits(anchor, view.lines, anchor.line);
  const found: Candidate[] = [];
  let hasUnsettled = false;
  for (const shown of view.shown.at(anchor.line)) {
    if (shown.isSettled && hasUnsettled) continue;
    const candidate = follow(view, anchor, shown, use);
    if (!candidate || (candidate.fault && isHere && gaveWay(view, shown.identity, anchor.line))) continue;
    found.push(candidate);
    hasUnsettled ||= !shown.isSettled;
    if (wasOffered(shown, use)) break;
  }
  if (isHere) found.push({ anchor, line: anchor.line });
  return found.length > 0 ? found : [{ anchor, line: anchor.line, fault: "mismatch" }];
}

/** A line that the caller itself changed is followed as long as the words still fit it. */
function follow(view: FileView, anchor: WordsAnchor, shown: ShownLine, use: Use): Candidate | undefined {
  const { tracker } = view;
  let fitted = false;
  for (
    let identity: Identity | undefined = shown.identity, hops = 0;
    identity && hops <= tracker.tombstones.size;
    hops++
  ) {
    const line = tracker.lineOf(identity, anchor.line);
    if (line !== undefined && fits(anchor, view.lines, line)) return { anchor, line, shown: shown.source };
    if (line !== undefined) break;
    fitted ||= mayHaveFitted(view, anchor, identity);
    const gone = tracker.tombstones.get(identity);
    identity = gone?.isReplacement && (gone.byCaller || use.onlyBounds) ? gone.successor : undefined;
  }
  return fitted
    ? { anchor, line: tracker.placeOf(shown.identity) ?? anchor.line, fault: "changed", shown: shown.source }
    : undefined;
}

function mayHaveFitted({ tracker }: FileView, anchor: Anchor, identity: Identity): boolean {
  const gone = tracker.tombstones.get(identity);
  return !gone || resembles(anchor, gone);
}

/** The caller replaced the old line, and then wrote one that fits the same anchor, so it means the new one. */
function gaveWay({ tracker, marks }: FileView, identity: Identity, line: number): boolean {
  const gone = tracker.tombstones.get(identity);
  return gone?.byCaller === true && marks.isOwn(line) && tracker.bornAt(line) >= gone.time;
}

/** An anchor proves that the caller knows someone else's line only if it fits no older text. */
function hidesUnseenChange({ tracker, marks }: FileView, { anchor, line }: Candidate): boolean {
  if (!marks.isOutdated(line)) return false;
  // After a find, the caller can guess a line's first words without having seen the rest.
  if (anchor.kind === "words" && (marks.isOwn(line) || tracker.lacksTombstones)) return true;
  for (const gone of tracker.tombstones.values()) if (!gone.byCaller && resembles(anchor, gone)) return true;
  return false;
}
