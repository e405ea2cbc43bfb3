import type { Lines } from "../text/lines.ts";
import { includes, type Span, subtract, union } from "../text/span.ts";
import { follow } from "./follow.ts";
import { isPending } from "./operation.ts";
import { idsWhere, isPresent, type LineEdit, type LineRun, rewrite, splitAt, type Weave } from "./weave.ts";

/** The other text with the edits in it; or else the agent's edit that it lacks, or "typing" for someone else's lines, or "history" for lines that were forgotten. */
export type Carried = { readonly text: Lines } | { readonly needs: LineEdit | "typing" | "history" };

/**
 * Makes some of a file's edits, and nothing else, in another text of it, such as the one in git's index. Edits that are
 * there already stay as they are. `committed` tells a line that was taken out of that text from one that it never had.
 */
export function carry(weave: Weave, ids: readonly Span[], other: Lines, committed: Lines = other): Carried {
  // A hunk's ids run from its old lines to its new ones. With old ones forgotten, the new would stand beside them.
  const replaced = weave.runs.flatMap(({ edits }) =>
    edits.flatMap(({ id, hunk, adds }) => (adds && includes(ids, id) ? { start: hunk, end: id } : [])),
  );
  if (
    subtract(
      replaced,
      idsWhere(weave, () => true),
    ).length > 0
  )
    return { needs: "history" };

  // The other text is likeliest to lack all that is pending. From there, little is left to match by its looks.
  const without = rewrite(weave, { ids: union([...ids, ...idsWhere(weave, isPending)]), typed: [] }, "before").weave;
  const there = splitAt(follow(without, other, Infinity), ids);
  const chosenOf = ({ edits }: LineRun): LineEdit[] => edits.filter(({ id }) => includes(ids, id));
  const lacking = new Set<number>();
  const arrived = new Set<number>();
  for (const run of there.runs)
    for (const { adds, hunk } of chosenOf(run)) if (adds) (isPresent(run) ? arrived : lacking).add(hunk);

  // New lines cannot take the place of lines that the text does not have.
  const missing = there.runs.flatMap((run) => {
    const [first] = chosenOf(run);
    return first?.adds === false && !isPresent(run) && lacking.has(first.hunk) && !arrived.has(first.hunk)
      ? { run, first }
      : [];
  });
  const had = missing.length > 0 ? idsWhere(follow(without, committed, Infinity), (_, run) => isPresent(run)) : [];
  const gap = missing.find(({ first }) => !includes(had, first.id));
  if (!gap) return { text: rewrite(there, { ids, typed: [] }, "after").plan.after };
  return {
    needs: gap.run.edits.findLast(({ id, adds, dormant }) => adds && !dormant && id < gap.first.id) ?? "typing",
  };
}
