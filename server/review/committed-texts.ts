import path from "node:path";
import { LRUCache } from "lru-cache";
import { type Checkout, checkoutOf, readBlobs } from "../platform/git.ts";
import { relativeTo } from "../platform/paths.ts";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";

export type Wanted = readonly [commit: string, path: string];

/** Files as commits have them. A commit never changes, so neither does an answer. */
export class CommittedTexts {
  private readonly known = new LRUCache<string, { lines: Lines | undefined }>({
    maxSize: MAX_FILE_BYTES + 200,
    sizeCalculation: ({ lines }) => (lines?.bytes.length ?? 0) + 200,
  });

  at = (commit: string, file: string): Lines | undefined => {
    this.fetch([[commit, file]]);
    return this.known.get(keyOf([commit, file]))?.lines;
  };

  /** Runs git once a repository, where asking one by one would run it for each. */
  fetch(wanted: readonly Wanted[]): void {
    const byCheckout = new Map<string, { checkout: Checkout; wanted: Map<string, Wanted> }>();
    for (const each of wanted.filter((one) => !this.known.has(keyOf(one)))) {
      const checkout = checkoutOf(path.dirname(each[1]));
      if (!checkout) continue;
      if (!byCheckout.has(checkout.top)) byCheckout.set(checkout.top, { checkout, wanted: new Map() });
      byCheckout.get(checkout.top)!.wanted.set(keyOf(each), each);
    }
    for (const { checkout, wanted: own } of byCheckout.values()) {
      const names = [...own.values()].map(([commit, file]) => `${commit}:${relativeTo(checkout.top, file)}`);
      const blobs = readBlobs(checkout, names);
      for (const [i, key] of [...own.keys()].entries())
        this.known.set(key, { lines: blobs[i] && Lines.ofFile(Buffer.from(blobs[i])) });
    }
  }
}

const keyOf = (wanted: Wanted): string => wanted.join(" ");
