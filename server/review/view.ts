import path from "node:path";
import * as z from "zod/mini";
import type { Turn } from "../history/turns.ts";
import { branchOf, checkoutOf } from "../platform/git.ts";
import { CHOICE, choose, type Chosen, everyChange, narrowedTo, selectionOf } from "./choose.ts";
import { listComments } from "./comments.ts";
import { type Listing, optional, personsRequest, type ReviewContext, stateOf } from "./context.ts";
import { neighboursOf, overviewOf } from "./elsewhere.ts";
import { brief, counted, escaped, STATE_NAMES, turnLabel } from "./labels.ts";
import { STATES } from "./range.ts";
import { Layout, type Row, type Target } from "./rows.ts";

const { turn, range, conversation, paths } = CHOICE;
const fields = { turn, range, conversation, paths, by: optional(z.enum(["file", "turn", "conversation", "worktree"])) };

type Params = z.output<z.ZodMiniObject<typeof fields>>;

/** The changes as a diff for the person, laid out here so that every editor shows the same. */
export const view = personsRequest({
  fields,
  operands: ["[paths…]"],
  usage: '"turn", "range", "conversation", "paths", or "by": "file", "turn", "conversation" or "worktree"',
  async run(review, params) {
    const laidOut = { rows: [] as Row[], targets: [] as Target[] };
    const isWide = params.by === "worktree";
    const isNarrowed = (params.turn ?? params.range ?? params.conversation ?? params.paths) !== undefined;
    const reviews = [review];
    for (const top of isWide ? neighboursOf(review) : []) reviews.push(await review.other(top));
    const all: Listing[] = [];
    for (const each of reviews) {
      const listings = narrowedTo((await choose(each, await selectionOf(each, params), params)).flat());
      const { comments } = await listComments(each);
      const layout = new Layout(laidOut, each, { listings, comments, checkout: isWide ? each.top : undefined });
      for (const [label, own] of sectionsOf(each, listings, params)) layout.addSection(label, own);
      if (!isNarrowed) layout.addOtherThreads();
      all.push(...listings);
    }

    const changes = everyChange(all);
    const { elsewhere, remark } = isNarrowed || (isWide && all[0]) ? {} : await overviewOf(review, !all[0]);
    const parts = [
      changes.length > 0
        ? `${counted(changes.length)} in ${counted(all.length, "file")}`
        : isNarrowed && "No such changes",
      params.range &&
        `${changes.filter(({ change }) => stateOf(change) === "pending").length} unread in ${escaped(params.range)}`,
      remark,
    ];
    const title = params.turn === undefined ? parts.filter(Boolean).join("; ") : turnLabel(review.turn(params.turn));
    return { title, ...laidOut, elsewhere };
  },
});

type Section = readonly [label: string | undefined, listings: readonly Listing[]];

function sectionsOf(review: ReviewContext, listings: readonly Listing[], params: Params): Section[] {
  const all = everyChange(listings);
  const turnOf = ({ listing, change }: Chosen): Turn => review.turnOf(listing.file, change)!;
  const newestFirst = [...new Set(all.map(turnOf))].toSorted((a, b) => b.id - a.id);
  const sections = <Key>(
    keys: readonly Key[],
    keyOf: (each: Chosen) => Key,
    label: (key: Key, count: number) => string,
  ): Section[] => {
    const members = new Map(keys.map((key): [Key, Chosen[]] => [key, []]));
    for (const each of all) members.get(keyOf(each))!.push(each);
    return [...members].flatMap(([key, own]) =>
      own.length > 0 ? [[label(key, own.length), narrowedTo(own)] as const] : [],
    );
  };
  const speakerOf = ({ by }: Turn): string => by.conversation ?? by.caller;

  if (params.by === "worktree") {
    const hosts = new Set(newestFirst.map(({ by }) => by.host));
    const facts = [path.basename(review.top), onBranch(branchOf(checkoutOf(review.top))), ...hosts];
    return all.length > 0 ? [[escaped(`worktree ${facts.filter(Boolean).join(", ")}`), listings]] : [];
  }
  if (params.by === "conversation") {
    const label = (key: string): string => conversationLabel(newestFirst.find((each) => speakerOf(each) === key)!);
    return sections(newestFirst.map(speakerOf), (each) => speakerOf(turnOf(each)), label);
  }
  if (params.by === "turn" && params.turn === undefined) return sections(newestFirst, turnOf, turnLabel);
  if (params.range === undefined) return [[undefined, listings]];
  return sections(
    STATES,
    ({ change }) => stateOf(change),
    (state, count) => `${count} ${STATE_NAMES[state]}`,
  );
}

const onBranch = (branch: string | undefined): string | undefined => branch && `on ${branch}`;

/** By its last turn. */
function conversationLabel({ by, branch, prompt }: Turn): string {
  const name = by.conversation?.replace(/^[^:]*:/, "");
  const facts = [name ? `conversation ${name}` : "an agent without hooks", by.host, onBranch(branch)];
  return escaped(`${facts.filter(Boolean).join(", ")}${prompt ? `: "${brief(prompt, 50)}"` : ""}`);
}
