import { isDeepStrictEqual } from "node:util";
import { count, mark, markShare, share, sum, table } from "./formats/output.js";
import { startsAlike } from "./words-anchor.js";

const KINDS = { inPlace: "Left in place", shifted: "Only shifted", changed: "Changed" };

const tally = () => ({ all: 0, followed: 0, misplaced: 0, overOtherText: 0, twins: 0 });

/** What the numbered format did with each range, by what git says that the revision did to it. */
export class Following {
  inPlace = tally();
  shifted = tally();
  changed = tally();
  disagreements = [];

  add({ commit, path, before, after }, probes, landings) {
    for (const probe of probes) {
      const { start, end, keptAt, valid } = probe;
      const total = this[valid ? "inPlace" : keptAt ? "shifted" : "changed"];
      const landing = landings.get(probe);
      total.all++;
      if (!landing) {
        if (!valid && [start, end].every((line) => startsAlike(before[line - 1], after[line - 1]))) total.twins++;
        continue;
      }
      const replaced = after.slice(landing.start - 1, landing.start - 1 + landing.count);
      const overOtherText = !isDeepStrictEqual(replaced, before.slice(start - 1, end));
      if (overOtherText) total.overOtherText++;
      if (landing.start === keptAt && !overOtherText) total.followed++;
      else {
        total.misplaced++;
        const firstLine = before[start - 1];
        this.disagreements.push({
          commit,
          path,
          firstLine,
          start,
          end,
          keptAt,
          landedAt: landing.start,
          overOtherText,
        });
      }
    }
  }
}

export function followingReport(shapes) {
  const outcomes = table(
    ["Numbered edit", "Its lines were", "Edits", "Landed where git says", "Elsewhere", "Over other text", "Refused"],
    shapes.flatMap(({ name, numbered }) =>
      Object.entries(KINDS).map(([kind, title]) => {
        const { all, followed, misplaced, overOtherText } = numbered[kind];
        const shares = [followed, misplaced].map((part) => share(part, all));
        return [name, title, count(all), ...shares, count(overOtherText), share(all - followed - misplaced, all)];
      }),
    ),
  );
  const row = (target, cellOf) => [target, ...shapes.map(({ numbered }) => cellOf(numbered))];
  const targets = table(
    ["Target for the numbered format", ...shapes.map(({ name }) => name)],
    [
      row("At least 90% of shifted ranges followed", ({ shifted }) =>
        markShare(shifted.followed, shifted.all, (part) => part >= 0.9),
      ),
      row("Under 0.2% of them misplaced", ({ shifted }) =>
        markShare(shifted.misplaced, shifted.all, (part) => part < 0.002),
      ),
      row("None accepted over other text, shifted or not", (numbered) => {
        const total = sum(Object.keys(KINDS), (kind) => numbered[kind].overOtherText);
        return mark(count(total), total === 0);
      }),
    ],
  );
  const twins = shapes.map(({ name, numbered }) => `${count(numbered.shifted.twins)} (${name.toLowerCase()})`);
  const note = `Refused shifted edits whose anchors also fit the lines that have those numbers now: ${twins.join(", ")}.`;
  return [outcomes, targets, note].join("\n\n");
}
