import { takeBack } from "../history/weave/choose.ts";
import type { Lens } from "../history/weave/hunks.ts";
import { Lines } from "../text/lines.ts";
import { type Plan, planWhole } from "../text/plan.ts";
import { unifiedDiff } from "../text/unified-diff.ts";
import type { FileListing } from "./present.ts";

/** From the file without the listed changes, to the file as it is. */
export function planOf({ state, changes }: FileListing, lens: Lens): Plan {
  const [first] = changes;
  const { text } = state.weave;
  if (first?.event?.kind === "delete") return planWhole(first.old, Lines.EMPTY);
  if (first?.event?.kind === "create") return planWhole(Lines.EMPTY, text);
  const hunks = changes.flatMap((change) => change.hunks);
  const back = takeBack(state.weave, lens, hunks).plan;
  return {
    before: back.after,
    after: text,
    hunks: back.hunks.map(({ before, after }) => ({ before: after, after: before })),
  };
}

/** A patch that `git apply` takes. As Latin-1, each character of it is one byte of the files. */
export function patchOf(
  listings: readonly FileListing[],
  lens: Lens,
  show: (path: string) => string,
  encoding: "utf8" | "latin1" = "utf8",
): string {
  const patches = listings.map((listing) => {
    const [{ event, isBinary } = {}] = listing.changes;
    const path = show(listing.path);
    // git passes over such a line between two files, and would refuse a binary patch without its bytes.
    if (event?.kind === "mode" && listing.changes.length === 1) return `# ${asciiName(path)} has another mode.\n`;
    if (isBinary) return `# ${asciiName(path)} is binary or a link, and is left out.\n`;
    const effect = event?.kind === "delete" ? "remove" : event?.kind === "create" ? "create" : undefined;
    const [oldPath, newPath] = event?.kind === "rename" ? [show(event.was!.path), path] : [path];
    const mode = (event?.was ?? listing.state.naming.side)?.mode;
    return unifiedDiff(planOf(listing, lens), oldPath, effect, newPath, { encoding, git: { mode } });
  });
  return patches.filter((_, i) => listings[i]!.changes.length > 0).join("");
}

const asciiName = (path: string): string =>
  JSON.stringify(path).replaceAll(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
