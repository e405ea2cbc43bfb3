import { isUtf8 } from "node:buffer";
import { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import type { Plan } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { describeSpans, lengthOf, through } from "../text/span.ts";
import type { Reversion } from "../changes/undo/revert-for-person.ts";
import type { ChangeList } from "./change-list.ts";
import type { AgentChange, FileReview } from "./file-review.ts";
import { type MarkedText, mixesEncodings, revertHunks } from "./hunks.ts";

/** Takes back some of one file's changes. */
export class FileRevert {
  readonly reversion: Reversion;
  private readonly file: FileReview;
  private readonly ids: ReadonlySet<number>;
  private planned: { from: MarkedText; rest: MarkedText } | undefined;

  /** The changes are the file's, and there is at least one. `shown` names it in refusals. */
  constructor(file: FileReview, changes: readonly AgentChange[], shown: string) {
    this.file = file;
    this.ids = new Set(changes.map(({ id }) => id));
    const { path } = file;
    const { event } = changes[0]!;
    const plan = (current: Lines): Plan => {
      try {
        return this.plan(current);
      } catch (error) {
        throw error instanceof Refusal ? error.about(shown) : error;
      }
    };
    if (event?.kind === "delete") {
      const { old, mode, linkTarget } = event;
      this.reversion = { path, plan: () => planBetween(Lines.EMPTY, old), effect: "create", mode, linkTarget };
    } else if (event?.kind === "create") this.reversion = { path, plan, effect: "remove", newFolder: event.newFolder };
    else
      this.reversion = {
        path,
        plan,
        moveTo: event?.from,
        newFolder: event?.newFolder,
        onDisk: changes.some(({ old }) => !isUtf8(old.bytes)),
      };
  }

  /** Call once the revert has landed. */
  finish(list: ChangeList): void {
    const { file, planned, reversion } = this;
    if (list.at(file.path) !== file) return;
    // Unless an agent has edited since, the place of each other hunk is known exactly.
    if (planned?.from === file.marked) file.marked = planned.rest;
    const { event } = file;
    file.remove((id) => this.ids.has(id));
    list.move(file, reversion.moveTo ?? file.path);
    list.uncover(file.path, event);
  }

  private plan(current: Lines): Plan {
    const { file, ids } = this;
    const changes = file.changesIn(current).filter(({ id }) => ids.has(id));
    if (changes.length < ids.size) throw new Refusal("E_STALE_ANCHOR", "The change is no longer there.");
    checkNotTyped(changes);
    if (changes[0]!.event?.kind === "create") return planBetween(current, Lines.EMPTY);
    if (mixesEncodings([current.bytes, ...changes.map(({ old }) => old.bytes)]))
      throw new Refusal(
        "E_ENCODING",
        "The file is not UTF-8, and the old lines came from its buffer. Open it, and revert them on their own.",
      );
    const { plan, rest } = revertHunks(file.followedTo(current), ({ id }) => ids.has(id));
    this.planned = { from: file.marked, rest };
    return plan;
  }
}

function checkNotTyped(changes: readonly AgentChange[]): void {
  const spans = changes
    .filter(({ typed }) => typed)
    .map(({ span }) => (lengthOf(span) > 0 ? span : through(span.start, span.start)));
  if (spans.length === 0) return;
  throw new Refusal(
    "E_STALE_ANCHOR",
    `Since the agent's edit there was typing at ${describeSpans(spans)}, which a revert could lose. Keep that change, or mend it by hand.`,
  );
}
