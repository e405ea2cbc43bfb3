import { follow, type Hunk, through } from "../../text/span.ts";
import type { Problem } from "./calls.ts";

export interface Renaming {
  readonly from: string;
  readonly to: string;
}

/**
 * The problems that an edit brought. An old one is known by its message, and by staying where the edit left its
 * line, or else by its line's text, wherever that has gone.
 */
export function addedProblems(
  before: readonly Problem[],
  after: readonly Problem[],
  hunks: readonly Hunk[],
  renamings: readonly Renaming[] = [],
): Problem[] {
  const oldNames = new Map(renamings.map(({ from, to }) => [to, from]));
  const wording = ({ severity, source, message }: Problem): string =>
    `${severity} ${source} ${message.replaceAll(/[\p{ID_Continue}$]+/gu, (word) => oldNames.get(word) ?? word)}`;
  // A line inside a changed region stands for all of that region.
  const region = (line: number): number =>
    hunks.find((hunk) => hunk.after.start <= line && line < hunk.after.end)?.after.start ?? line;
  const oldRegion = ({ line }: Problem): number => {
    const span = follow(through(line, line), hunks);
    return span.start < span.end ? region(span.start) : 0;
  };
  const text = ({ lineText }: Problem): string => lineText.replaceAll(" ", "");

  const passes: [ofOld: (problem: Problem) => string, ofNew: (problem: Problem) => string][] = [
    [(old) => `${oldRegion(old)} ${text(old)}`, (now) => `${region(now.line)} ${text(now)}`],
    [text, text],
    [(old) => `${oldRegion(old)}`, (now) => `${region(now.line)}`],
  ];
  let [unmatched, added] = [[...before], [...after]];
  for (const [ofOld, ofNew] of passes) {
    const waiting = new Map<string, Problem[]>();
    for (const old of unmatched) {
      const key = `${ofOld(old)}\n${wording(old)}`;
      if (!waiting.get(key)?.push(old)) waiting.set(key, [old]);
    }
    added = added.filter((now) => !waiting.get(`${ofNew(now)}\n${wording(now)}`)?.pop());
    unmatched = [...waiting.values()].flat();
  }
  return added;
}
