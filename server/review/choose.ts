import type { Lens } from "../history/weave/hunks.ts";
import { through } from "../text/span.ts";
import type { Desk } from "./desk.ts";
import type { ParamsOf } from "./params.ts";
import { picked } from "./picks.ts";
import { type Chosen, everyChange, hasMoves, Moves, onLines } from "./selection.ts";

/** The changes that a request names, in groups that go together. */
export async function choose(
  desk: Desk,
  lens: Lens,
  { ids, path, lines, picks }: Omit<ParamsOf<"keep">, "turn">,
  isWanted: (chosen: Chosen) => boolean = () => true,
): Promise<Chosen[][]> {
  const named = await desk.list(lens, path);
  const all = path !== undefined && hasMoves(named) ? await desk.list(lens) : named;
  const files = new Set(named.map(({ file }) => file));
  const listings = all.filter(({ file }) => files.has(file));
  const wanted = ids && new Set(ids);
  const chosen = picks
    ? picked(listings, picks)
    : lines
      ? listings.flatMap((listing) => onLines(listing, through(...lines)))
      : everyChange(listings);
  return new Moves(all).complete(chosen.filter((each) => (wanted?.has(each.change.id) ?? true) && isWanted(each)));
}
