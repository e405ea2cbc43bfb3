import { originOf } from "../history/file.ts";
import type { Turn } from "../history/turns.ts";
import { headOf } from "../platform/git.ts";
import { addTo } from "../text/maps.ts";
import { byFile, type Chosen, everyChange } from "./choose.ts";
import { type Listing, personsRequest, type ReviewContext, stateOf } from "./context.ts";
import { counted, escaped, escapedLines, placeName, STATE_NAMES } from "./labels.ts";
import { changesBetween, gitCheckoutOf, STATES } from "./range.ts";

// Drafts of a commit's message and a pull request's description, from the prompts behind their lines.

/** The prompts that wrote what is staged, however it got there. */
export const draft = personsRequest({
  fields: {},
  usage: "{}",
  async run(review): Promise<{ message: string }> {
    const checkout = gitCheckoutOf(review);
    const listings = await changesBetween(review, checkout, { base: headOf(checkout), tip: "index" });
    const prompts = byTurn(review, listings).flatMap(([{ prompt }]) => prompt?.trim() || []);
    // Git would drop a line that starts with "#".
    return { message: escapedLines([...new Set(prompts)].join("\n\n")).replaceAll(/^#/gm, " #") };
  },
});

/** Oldest first. A change that several turns made is under each. */
function byTurn(review: ReviewContext, listings: readonly Listing[]): [Turn, Chosen[]][] {
  const found = new Map<number, Chosen[]>();
  for (const each of everyChange(listings))
    for (const id of new Set(each.change.edits.map((edit) => originOf(each.listing.file, edit).turn)))
      addTo(found, id, each);
  return [...found]
    .toSorted(([a], [b]) => a - b)
    .flatMap(([id, own]): [Turn, Chosen[]][] => {
      const turn = review.history.turns.get(id);
      return turn ? [[turn, own]] : [];
    });
}

const MOST_PLACES = 50;

/** Every prompt, reply and name is in a fence or a code span, so none can become a link, a mention or HTML. */
export function markdownOf(review: ReviewContext, listings: readonly Listing[]): string {
  const all = everyChange(listings);
  if (all.length === 0) return "No changes by agents.\n";
  const tally = (some: readonly Chosen[]): string =>
    STATES.map((state) => [state, some.filter(({ change }) => stateOf(change) === state).length] as const)
      .flatMap(([state, count]) => (count > 0 ? `${count} ${STATE_NAMES[state]}` : []))
      .join(", ");
  const list = (items: readonly string[]): string =>
    [...items.slice(0, MOST_PLACES), ...(items.length > MOST_PLACES ? [`and ${items.length - MOST_PLACES} more`] : [])]
      .map((item) => `- ${item}`)
      .join("\n");

  const blocks = [
    "## Changes by agents",
    `${counted(all.length)} in ${counted(listings.length, "file")}: ${tally(all)}.`,
  ];
  for (const [i, [turn, own]] of byTurn(review, listings).entries()) {
    blocks.push(`### Prompt ${i + 1}`, turn.prompt ? fenced(turn.prompt) : "Its text was not recorded.");
    if (turn.reply) blocks.push("The agent's reply:", fenced(turn.reply));
    blocks.push(
      list(byFile(own).map(({ listing, selected }) => `${span(review.showFromTop(listing.path))}: ${tally(selected)}`)),
    );
  }
  const unread = all.filter(({ change }) => stateOf(change) === "pending");
  const places = unread.map(({ listing, change: { span: lines, event, isBinary } }) =>
    span(placeName(review.showFromTop(listing.path), event || isBinary ? undefined : [lines.start, lines.end - 1])),
  );
  if (unread.length > 0) blocks.push("### Still unread", list(places));
  return `${blocks.join("\n\n")}\n`;
}

/** More backticks than any run of them in the text. */
const ticksAround = (text: string, least: number): string =>
  "`".repeat((text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length + 1), least));

const fenced = (text: string): string =>
  `${ticksAround(text, 3)}text\n${escapedLines(text.trim())}\n${ticksAround(text, 3)}`;

function span(text: string): string {
  const padding = text.includes("`") ? " " : "";
  return [ticksAround(text, 1), escaped(text), ticksAround(text, 1)].join(padding);
}
