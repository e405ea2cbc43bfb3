import { diffWordsWithSpace } from "diff";

/** A line in pieces. Those at odd places are the words that changed. */
export type Pieces = string[];

const MOST_CHARACTERS = 4000;
const MOST_EDITS = 100;

/** Each side's lines in pieces. Where the two have little in common, marking words would only be noise. */
export function changedWords(
  oldLines: readonly string[],
  newLines: readonly string[],
): { old: Pieces[]; new: Pieces[] } {
  const [before, after] = [oldLines.join("\n"), newLines.join("\n")];
  const isWorthIt = before !== "" && after !== "" && before.length + after.length <= MOST_CHARACTERS;
  const parts = (isWorthIt && diffWordsWithSpace(before, after, { maxEditLength: MOST_EDITS })) || [];
  const shared = parts.reduce(
    (sum, { added, removed, value }) => sum + (added || removed ? 0 : value.trim().length),
    0,
  );
  if (shared === 0 || 4 * shared < Math.min(before.length, after.length))
    return { old: oldLines.map((line) => [line]), new: newLines.map((line) => [line]) };

  const side = (own: "added" | "removed", other: "added" | "removed"): Pieces[] => {
    const lines: Pieces[] = [[""]];
    for (const part of parts.filter((each) => !each[other])) {
      for (const [i, text] of part.value.split("\n").entries()) {
        if (i > 0) lines.push([""]);
        const line = lines.at(-1)!;
        if ((line.length % 2 === 0) === part[own]) line[line.length - 1] += text;
        else line.push(text);
      }
    }
    return lines;
  };
  return { old: side("removed", "added"), new: side("added", "removed") };
}
