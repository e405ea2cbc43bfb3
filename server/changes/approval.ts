import { align } from "../text/align.ts";
import type { Lines } from "../text/lines.ts";
import { Refusal } from "../text/refusal.ts";
import { describeSpans, type Hunk, lengthOf, staysInPlace } from "../text/span.ts";
import { type Change, changesAnything, diffOf, pathOf } from "./change.ts";
import type { Editor } from "../editors/editor.ts";
import type { Scope } from "../editors/scope.ts";

export function needsApproval(scope: Scope, changes: readonly Change[]): boolean {
  const asks = (change: Change): boolean => scope.editors.of(pathOf(change)).some(({ policy }) => policy.rules.confirm);
  return changes.some((change) => scope.settings.confirm || asks(change));
}

export async function askApproval(scope: Scope, proposed: readonly Change[], signal: AbortSignal): Promise<void> {
  const changes = proposed.filter(changesAnything);
  const question = { paths: changes.map(pathOf), diff: changes.map(diffOf).join("") };
  for (const editor of await editorsToAsk(scope, changes)) {
    const approved = await editor.approve(question, signal);
    signal.throwIfAborted();
    if (!approved)
      throw new Refusal(
        "E_DENIED",
        "The person did not approve the edit. Ask them what they want instead of sending it again.",
      );
  }
}

/** One editor is enough, except that each lets an edit into its own buffers only on its own approval. */
async function editorsToAsk(scope: Scope, changes: readonly Change[]): Promise<Editor[]> {
  const asks = (editor: Editor): boolean => editor.policy.rules.confirm;
  const targets = changes.flatMap(({ snapshot }) => (snapshot.source === "buffer" ? [snapshot.editor] : []));
  if (targets.some(asks)) return [...new Set(targets.filter(asks))];

  const holders = [...new Set([...targets, ...changes.flatMap((change) => scope.editors.of(pathOf(change)))])];
  const reasons: string[] = [];
  for (const editor of holders.some(asks) ? holders.filter(asks) : holders) {
    const reason = await scope.editors.whyUnreachable(editor);
    if (reason === undefined) return [editor];
    reasons.push(`${editor.name} ${reason}`);
  }
  const why = reasons.join("; ") || "no editor has this workspace open";
  throw new Refusal(
    "E_DENIED",
    `The "confirm" setting requires the person's approval, but nobody can be asked: ${why}.`,
  );
}

/** The person approved a diff of these very lines, which the hash check alone would not ensure. */
export function checkAsApproved(approved: readonly Change[], current: readonly Change[]): void {
  const alignments = new Map<Lines, Hunk[]>();
  for (const [i, change] of current.entries()) {
    const earlier = approved[i]!;
    if (pathOf(earlier) !== pathOf(change) || (!changesAnything(earlier) && changesAnything(change)))
      throw overtaken("the file", change.snapshot.file.shown);
    for (const [k, { snapshot, span }] of change.covered.entries()) {
      const before = earlier.covered[k]!.snapshot.lines;
      const hunks = alignments.get(before) ?? align(before, snapshot.lines);
      alignments.set(before, hunks);
      if (lengthOf(span) > 0 && !staysInPlace(span, hunks)) throw overtaken(describeSpans([span]), snapshot.file.shown);
    }
  }
}

const overtaken = (what: string, path: string): Refusal =>
  new Refusal(
    "E_STALE_ANCHOR",
    `While the person was approving, ${what} changed. Read that part again, then send a new edit.`,
  ).about(path);
