import path from "node:path";
import { LRUCache } from "lru-cache";
import type { Tree } from "../history/commits.ts";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { type Checkout, checkoutOf, git, readBlobs } from "./git.ts";
import { relativeTo } from "./paths.ts";

export type Wanted = readonly [commit: string | undefined, path: string];

/** Files as commits have them. A commit never changes, so neither does an answer. */
export class GitTrees {
  private readonly known = new LRUCache<string, { lines: Lines | undefined }>({
    maxSize: MAX_FILE_BYTES + 200,
    sizeCalculation: ({ lines }) => (lines?.bytes.length ?? 0) + 200,
  });

  /** Nothing if the file is not in the commit, or if that cannot be known. */
  textAt = (commit: string | undefined, file: string): Lines | undefined => {
    this.fetch([[commit, file]]);
    return this.known.get(keyOf([commit, file]))?.lines;
  };

  treeOf =
    (commit: string | undefined): Tree =>
    (file) => {
      const text = this.textAt(commit, file);
      return (
        text && {
          text,
          get isExecutable() {
            const checkout = checkoutOf(path.dirname(file))!;
            const entry = git(checkout, ["ls-tree", commit!, "--", relativeTo(checkout.top, file)]);
            return entry?.toString().startsWith("100755") === true;
          },
        }
      );
    };

  /** Runs git once a checkout, where asking one by one would run it for each. */
  fetch(wanted: readonly Wanted[]): void {
    const checkouts = new Map<string, Checkout | undefined>();
    const byTop = new Map<string, { checkout: Checkout; wanted: Map<string, Wanted> }>();
    for (const each of wanted.filter((one) => one[0] !== undefined && !this.known.has(keyOf(one)))) {
      const folder = path.dirname(each[1]);
      const checkout = checkouts.get(folder) ?? checkouts.set(folder, checkoutOf(folder)).get(folder);
      if (!checkout) continue;
      if (!byTop.has(checkout.top)) byTop.set(checkout.top, { checkout, wanted: new Map() });
      byTop.get(checkout.top)!.wanted.set(keyOf(each), each);
    }
    for (const { checkout, wanted: own } of byTop.values()) {
      const names = [...own.values()].map(([commit, file]) => `${commit}:${relativeTo(checkout.top, file)}`);
      const blobs = readBlobs(checkout, names);
      for (const [i, key] of [...own.keys()].entries())
        this.known.set(key, { lines: blobs[i] && Lines.ofFile(Buffer.from(blobs[i])) });
    }
  }
}

const keyOf = (wanted: Wanted): string => wanted.join(" ");
