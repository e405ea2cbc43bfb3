import { count, mark, markShare, resultsFile, saveResults, share, sum, table } from "./formats/output.js";
import { parseRepositoryArguments, readHistory } from "./revisions.js";
import { loadStaleChecks } from "./stale-checks.js";
import { Following, followingReport } from "./stale-following.js";
import { probesOf } from "./stale-probes.js";

const SHAPES = { "One line": 1, "Ten lines": 10 };
const CHECKS = { hash: "Hash alone", checksum: "Checksum", seen: "Seen guard" };

/** Replays a repository's revisions as the change that lands between an agent's read and its edit. */
export default async function stale(args) {
  const options = parseRepositoryArguments(args);
  if (!options.repository) throw new Error("Usage: stale REPO [--revisions N] [--include GLOB]...");
  const { revisions, summary } = readHistory(options);
  const shapes = await measureStaleEdits(revisions);
  const file = resultsFile("stale");
  saveResults(file, { ...options, summary, shapes });
  const closing = `Each edit where the guard and git disagree is in ${file}`;
  console.log([`${summary}.`, staleReport(shapes), followingReport(shapes), closing].join("\n\n"));
}

export async function measureStaleEdits(revisions) {
  const checksOf = await loadStaleChecks();
  const shapes = [];
  for (const [name, length] of Object.entries(SHAPES)) {
    const shape = { name, all: tally(), hash: tally(), checksum: tally(), seen: tally(), disagreements: [] };
    shape.numbered = new Following();
    for (const revision of revisions) {
      const [probes, checks] = [probesOf(revision, length), checksOf(revision)];
      const accepted = await checks.accepted(probes);
      add(shape.all, probes);
      for (const check of Object.keys(CHECKS)) add(shape[check], accepted[check]);
      shape.disagreements.push(...disagreements(revision, probes, new Set(accepted.seen)));
      shape.numbered.add(revision, probes, await checks.landings(probes));
    }
    shapes.push(shape);
  }
  return shapes;
}

const tally = () => ({ valid: 0, stale: 0, textDiffers: 0, staleInCommonPrefix: 0 });

function add(total, probes) {
  for (const { valid, textDiffers, inCommonPrefix } of probes) {
    total[valid ? "valid" : "stale"]++;
    if (textDiffers) total.textDiffers++;
    if (!valid && inCommonPrefix) total.staleInCommonPrefix++;
  }
}

const disagreements = ({ commit, path, before }, probes, accepted) =>
  probes
    .filter((probe) => probe.valid !== accepted.has(probe))
    .map((probe) => ({ commit, path, firstLine: before[probe.start - 1], ...probe }));

export function staleReport(shapes) {
  const outcomes = table(
    ["Edit", "Check", "Stale edits", "Accepted", "Accepted over other text", "Valid edits", "Refused"],
    shapes.flatMap((shape) =>
      Object.entries(CHECKS).map(([check, title]) => [
        shape.name,
        title,
        count(shape.all.stale),
        share(shape[check].stale, shape.all.stale),
        count(shape[check].textDiffers),
        count(shape.all.valid),
        share(shape.all.valid - shape[check].valid, shape.all.valid),
      ]),
    ),
  );
  const row = (target, cellOf) => [target, ...shapes.map(cellOf)];
  const targets = table(
    ["Target for the seen guard", ...shapes.map(({ name }) => name)],
    [
      row("None accepted over other text", ({ seen }) => mark(count(seen.textDiffers), seen.textDiffers === 0)),
      row("Under 1% of what the hash lets through", ({ seen, hash }) =>
        markShare(seen.stale, hash.stale, (part) => part < 0.01),
      ),
      row("Under 0.1% of valid edits refused", ({ seen, all }) =>
        markShare(all.valid - seen.valid, all.valid, (part) => part < 0.001),
      ),
    ],
  );
  const [accepted, inPrefix] = ["stale", "staleInCommonPrefix"].map((key) => sum(shapes, ({ seen }) => seen[key]));
  const note = `Of the ${count(accepted)} stale edits that the guard accepted, ${count(inPrefix)} have no change at or above them: git chose to draw a later change higher up, among identical lines.`;
  return [outcomes, targets, ...(accepted > 0 ? [note] : [])].join("\n\n");
}
