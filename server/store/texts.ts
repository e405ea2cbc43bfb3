import { LRUCache } from "lru-cache";
import { digestOf, withDigest } from "../text/digest.ts";
import { MEGABYTE } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import type { Plan } from "../text/plan.ts";
import { applyDelta, type Delta, hunksIn, type Source, type StoredFile } from "./format.ts";
import type { Store } from "./store.ts";

const EMPTY = digestOf(Lines.EMPTY);

/** Puts texts together from the copies and deltas of the records that it has been shown, in the log's order. */
export class Texts {
  private readonly store: Store;
  /** A delta always starts from a text that had a recipe earlier, so following them ends. */
  private readonly recipes = new Map<string, Source>([[EMPTY, { text: "" }]]);
  private readonly recent = new LRUCache<string, Lines>({
    max: 1000,
    maxSize: 32 * MEGABYTE,
    sizeCalculation: ({ bytes }) => bytes.length + 1,
  });

  constructor(store: Store) {
    this.store = store;
  }

  learn({ before, source, delta }: StoredFile): void {
    const { recipes } = this;
    const offer = (digest: string, recipe: Source): void => {
      const isWhole = !("delta" in recipe) || recipe.delta.added === undefined;
      if (!isWhole && !recipes.has(recipe.since)) recipes.set(recipe.since, { copy: true });
      if (!recipes.has(digest) || (isWhole && digest !== EMPTY))
        recipes.set(digest, isWhole && "delta" in recipe ? { copy: true } : recipe);
    };
    if (source) offer(before, source);
    offer(delta.digest, { since: before, delta });
  }

  planOf({ before: digest, source, delta }: StoredFile, likely?: Lines): Plan | undefined {
    const known = likely && digestOf(likely);
    const before =
      known === digest
        ? likely
        : source && "delta" in source && source.since === known
          ? this.after(likely!, source.delta)
          : this.text(digest);
    const after = before && this.after(before, delta);
    return before && after && { before, after, hunks: hunksIn(delta) };
  }

  /** Nothing if a part of it is missing or damaged. */
  text(digest: string): Lines | undefined {
    const deltas: Delta[] = [];
    let lines: Lines | undefined;
    for (let wanted = digest; !(lines = this.recent.get(wanted));) {
      const recipe = this.recipes.get(wanted) ?? { copy: true };
      if ("delta" in recipe) {
        deltas.push(recipe.delta);
        wanted = recipe.since;
        continue;
      }
      lines =
        "text" in recipe
          ? withDigest(Lines.ofFile(Buffer.from(recipe.text, "base64")), wanted)
          : this.store.text(wanted);
      break;
    }
    // Where a chain is broken, a later text of it may still have a copy.
    for (const delta of deltas.toReversed()) lines = lines ? this.after(lines, delta) : this.store.text(delta.digest);
    if (lines) this.recent.set(digest, lines);
    return lines;
  }

  private after(before: Lines, delta: Delta): Lines | undefined {
    const { added } = delta;
    return added === undefined ? this.store.text(delta.digest) : applyDelta(before, { ...delta, added });
  }
}
