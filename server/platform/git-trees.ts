import path from "node:path";
import { LRUCache } from "lru-cache";
import type { Tree } from "../history/commits.ts";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { memoized } from "../text/maps.ts";
import { entriesOf, treeFileOf } from "./git-index.ts";
import { byCheckout, checkoutOf, readBlobs } from "./git.ts";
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
      const blob = this.textAt(commit, file);
      const checkout = blob && checkoutOf(path.dirname(file));
      return (
        checkout && {
          ...treeFileOf(checkout, blob),
          get isExecutable() {
            return entriesOf(checkout, [file], commit).get(file)?.startsWith("100755") === true;
          },
        }
      );
    };

  /** Runs git once a checkout, where asking one by one would run it for each. */
  fetch(wanted: readonly Wanted[]): void {
    const unknown = wanted.filter((each) => each[0] !== undefined && !this.known.has(keyOf(each)));
    const distinct = [...new Map(unknown.map((each) => [keyOf(each), each])).values()];
    for (const [checkout, own] of byCheckout(distinct, ([, file]) => file)) {
      const paths = own.map(([, file]) => file);
      const filesOf = memoized((commit: string | undefined) => entriesOf(checkout, paths, commit));
      const names = own.map(([commit, file]) =>
        own.length > MOST_BY_NAME
          ? (filesOf(commit).get(file)?.split(" ")[1] ?? "0".repeat(40))
          : `${commit}:${relativeTo(checkout.top, file)}`,
      );
      for (const [i, blob] of readBlobs(checkout, names).entries())
        this.known.set(keyOf(own[i]!), { lines: blob && Lines.ofFile(Buffer.from(blob)) });
    }
  }
}

/** git reads a file's folders again for each name, so beyond this one listing of the commit is quicker. */
const MOST_BY_NAME = 500;

const keyOf = (wanted: Wanted): string => wanted.join(" ");
