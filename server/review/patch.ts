import { allOf } from "../history/changes.ts";
import { joinParts } from "../history/hunks.ts";
import type { Inverse } from "../history/inverse.ts";
import { changesMode, effectOf, type FileChange, isRename, pathAfter, pathBefore } from "../history/operation.ts";
import { rewrite } from "../history/weave.ts";
import { Lines } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import { planWhole } from "../text/plan.ts";
import { unifiedDiff } from "../text/unified-diff.ts";
import type { Chosen } from "./choose.ts";
import type { Listing } from "./context.ts";

export type Patched = Pick<FileChange, "from" | "to" | "plan"> & { readonly isBinary: boolean };

/** From the file without the listed changes, to the file with them. */
export function patchedOf({ file, changes, path }: Listing, { asWritten = false } = {}): Patched {
  const [{ event, old }, isBinary] = [changes[0]!, changes.some((change) => change.isBinary)];
  const choice = joinParts(changes.map(allOf));
  const textAt = (to: "before" | "after"): Lines => rewrite(file.weave, choice, to).plan.after;
  const [from, after] = [event ? event.was : { ...file.side, path }, asWritten ? textAt("after") : file.weave.text];
  if (event?.kind === "delete") return { from, plan: planWhole(old, Lines.EMPTY), isBinary };
  const plan = from ? planBetween(textAt("before"), after) : planWhole(Lines.EMPTY, after);
  return { from, to: { ...file.side, path }, plan, isBinary };
}

/** What these inverses would do. */
export function patchOfInverses(
  inverses: ReadonlyMap<Inverse, readonly Chosen[]>,
  show: (path: string) => string,
): string {
  const files = [...inverses].map(([{ from, to, plan }, selected]): Patched => {
    const text = from ? selected[0]!.listing.file.weave.text : Lines.EMPTY;
    return { from, to, plan: plan(text), isBinary: selected.some(({ change }) => change.isBinary) };
  });
  return patchOf(files, show);
}

/** A patch that `git apply` takes. As Latin-1, each character of it is one byte of the files. */
export function patchOf(
  files: readonly Patched[],
  show: (path: string) => string,
  encoding: "utf8" | "latin1" = "utf8",
): string {
  const patches = files.map((file) => {
    const { from, to, plan, isBinary } = file;
    const name = asciiName(show(pathAfter(file)));
    // git passes over such a line between two files, and would refuse a binary patch without its bytes.
    if (changesMode(file) && !isRename(file) && plan.hunks.length === 0) return `# ${name} has another mode.\n`;
    if (isBinary) return `# ${name} is binary or a link, and is left out.\n`;
    const newPath = isRename(file) ? show(to!.path) : undefined;
    return unifiedDiff(plan, show(pathBefore(file)), effectOf(file), newPath, {
      encoding,
      git: { mode: (from ?? to)!.mode },
    });
  });
  return patches.join("");
}

const asciiName = (path: string): string =>
  JSON.stringify(path).replaceAll(/[^ -~]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`);
