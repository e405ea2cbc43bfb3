import { isAscii, isUtf8 } from "node:buffer";
import { randomUUID } from "node:crypto";
import { dirname } from "node:path";
import * as z from "zod/mini";
import { readsAs } from "../history/authorship.ts";
import { carry } from "../history/carry.ts";
import { allOf, changesOf, reviewing } from "../history/changes.ts";
import { type AnyEdit, editIds, type FileHistory, namesOf, originOf } from "../history/file.ts";
import { deletedByOthers } from "../history/hunks.ts";
import { choiceOf } from "../history/inverse.ts";
import { changesMode, type IndexChange, isPending } from "../history/operation.ts";
import { editsSince } from "../history/projection.ts";
import { rewrite } from "../history/weave.ts";
import { entriesOf, indexTree, withIndexChanged, writeBlob } from "../platform/git-index.ts";
import { byCheckout, type Checkout, git, gitLines, headOf, readBlobs } from "../platform/git.ts";
import { ancestorsOf, isInside, relativeTo } from "../platform/paths.ts";
import { align } from "../text/align.ts";
import { Lines } from "../text/lines.ts";
import { memoized } from "../text/maps.ts";
import { planBetween } from "../text/plan-between.ts";
import { Refusal } from "../text/refusal.ts";
import { someOf } from "../text/some-of.ts";
import { describeSpans, includes, intersect, type Span, subtract, union } from "../text/span.ts";
import {
  byFile,
  CHOICE,
  CHOICE_USAGE,
  choose,
  type Chosen,
  type ChosenFile,
  isConversation,
  isTyped,
  placesIn,
  placesOf,
  selectionOf,
} from "./choose.ts";
import { isUncertain, listingOf, optional, personsRequest, type ReviewContext, type Selection } from "./context.ts";
import { counted, escaped, turnLabel } from "./labels.ts";
import { attributesOf, ignoredAmong } from "./noise.ts";
import { type Patched, patchOf } from "./patch.ts";
import { filesBeyond, gitCheckoutOf } from "./range.ts";
import { onDisk } from "./renames.ts";

export interface StageResult {
  readonly staged: number;
  /** Of those, the ones that the person has typed in. They were staged as the agent wrote them. */
  readonly typed?: number;
  /** The files of the changes that were left: git ignores them, or another program may have made them. */
  readonly ignored?: string[];
  readonly uncertain?: string[];
  /** With `dry_run`. */
  readonly diff?: string;
}

const fields = {
  ...CHOICE,
  kept: optional(z.boolean()),
  uncertain: optional(z.boolean()),
  dry_run: optional(z.boolean()),
};

type Params = z.output<z.ZodMiniObject<typeof fields>>;

/** Puts changes in git's index, without the person's own lines, and keeps them. It changes no file. */
export const stage = personsRequest({
  fields,
  operands: ["[paths…]"],
  usage: `${CHOICE_USAGE} or "kept": true; or {} for all that is not committed`,
  async run(review, params): Promise<StageResult> {
    gitCheckoutOf(review);
    const all = (await choose(review, await stageable(review, params), params)).flat();
    const isIgnored = ignoredAmong([...new Set(all.map(({ listing }) => listing.path))]);
    const ignored = all.filter(({ listing }) => isIgnored.has(listing.path));
    const isUnsure = ({ listing, change, isNamed }: Chosen): boolean =>
      !isNamed && !params.uncertain && change.edits.some(isPending) && isUncertain(listing, change);
    const chosen = all.filter((each) => !isIgnored.has(each.listing.path) && !isUnsure(each));
    const names = (some: readonly Chosen[]): string[] | undefined =>
      some.length > 0 ? [...new Set(some.map(({ listing }) => review.show(listing.path)))] : undefined;
    const result = {
      staged: chosen.length,
      typed: chosen.filter((each) => isTyped(each) && !each.change.overtakenBy).length || undefined,
      ignored: names(ignored),
      uncertain: names(all.filter(isUnsure)),
    };

    const files = byFile(chosen);
    const indexes = byCheckout(files, ({ listing }) => listing.path).map(([each, own]) => new Index(review, each, own));
    if (params.dry_run)
      return {
        ...result,
        diff: patchOf(
          indexes.flatMap(({ patches }) => patches),
          review.showFromTop,
        ),
      };
    const index = indexes.flatMap((each) => each.store());
    // A turn is listed as if nothing of it had been kept, so the history says what is pending.
    const statuses = files.flatMap(({ listing: { file }, selected }) => {
      const pending = review.history.at(file.path).flatMap((each) => editIds(each, isPending));
      return reviewing(file, intersect(choiceOf(selected).ids, pending), "kept");
    });
    const action = { kind: "stage", key: randomUUID(), count: chosen.length, index } as const;
    if (index.length + statuses.length > 0)
      await withIndexChanged(index, async () => ({
        success: true,
        id: review.record({ action, files: [], statuses }),
      }));
    return result;
  },
  summary({ staged, typed, ignored, uncertain, diff }) {
    const done = [
      `staged ${counted(staged)}`,
      typed && `leaving out what you typed in ${counted(typed)}`,
      ignored && `left ${someOf(ignored, 3)}, which git ignores`,
      uncertain && `left ${someOf(uncertain, 3)}, which may not be the agent's`,
    ];
    return diff === undefined ? escaped(done.filter(Boolean).join(", ")) : undefined;
  },
});

/** An id or a pick means a change as it was listed. Any other choice covers kept changes too, until they are committed. */
async function stageable(review: ReviewContext, params: Params): Promise<Selection> {
  const { ids, picks, group, range, kept, conversation } = params;
  if ((ids ?? picks ?? group ?? range) !== undefined && !kept) return selectionOf(review, params);
  const turn = params.turn === undefined ? undefined : review.turn(params.turn).id;
  const places = placesIn(params, review.exists);
  const isNamed = (real: string): boolean => places?.some(({ path }) => review.names(path, real)) ?? true;

  const found = new Map(
    (await review.list()).map(({ file }) => [identityOf(file), { file, ids: [] as readonly Span[] }]),
  );
  // A kept change may undo one that is staged, and so show against the index alone.
  for (const [checkout] of byCheckout(review.knownPaths(), (real) => real))
    for (const withIndex of [false, true])
      for (const each of await filesBeyond(
        review,
        checkout,
        { base: headOf(checkout), withIndex, tip: "files" },
        isNamed,
      ))
        found.set(identityOf(each.file), each);
  const listings = [...found.values()].flatMap(({ file, ids: uncommitted }) => {
    const filter = (edit: AnyEdit): boolean => {
      const own = originOf(file, edit).turn;
      return (
        (isPending(edit) ? !kept : includes(uncommitted, edit.id)) &&
        (turn ?? own) === own &&
        (conversation === undefined || isConversation(review.history.turns.get(own)?.by.conversation, conversation))
      );
    };
    const changes = changesOf(file, filter);
    return changes.length > 0 ? listingOf(file, changes) : [];
  });
  return { filter: isPending, listings };
}

/** Tells a deleted file from the one that took its name. */
const identityOf = ({ path, entryEdits }: FileHistory): string => `${entryEdits[0]?.id} ${path}`;

/** One file as it is to be in the index. */
interface Staged extends Patched {
  readonly mode?: string;
  /** The bytes are as git stores them, and need no conversion. */
  readonly isStored?: boolean;
}

const LINK = "120000";

/** What one checkout's index becomes. Making it stores nothing, and refuses if anything cannot be staged. */
class Index {
  readonly patches: readonly Staged[];
  private readonly review: ReviewContext;
  private readonly checkout: Checkout;
  private readonly entries: Map<string, string>;
  private readonly filtered: Map<string, string>;
  private readonly hasModes: boolean;
  /** The names that chosen changes take out of the index. */
  private readonly freed: Set<string | undefined>;
  private readonly stored: (real: string) => Lines | undefined;

  constructor(review: ReviewContext, checkout: Checkout, files: readonly ChosenFile[]) {
    const names = files.flatMap(({ listing }) => namesOf(listing.file));
    this.review = review;
    this.checkout = checkout;
    this.entries = entriesOf(checkout, names);
    const unmerged = names.find((real) => this.entries.get(real) === "unmerged");
    if (unmerged) throw refusal("It has a merge conflict. Resolve that with git").about(review.show(unmerged));
    const tree = indexTree(checkout, names, this.entries);
    this.stored = (real) => tree(real)?.text;
    this.filtered = attributesOf(names, ["filter", "ident", "working-tree-encoding"]);
    this.hasModes = gitLines(checkout, ["config", "--bool", "core.fileMode"])?.[0] !== "false";
    this.freed = new Set(
      files
        .map(eventOf)
        .flatMap((event) => (event?.kind === "delete" || event?.kind === "rename" ? event.was!.path : [])),
    );
    this.patches = files.flatMap((each) => {
      try {
        return this.staged(each) ?? [];
      } catch (error) {
        throw error instanceof Refusal ? error.about(review.show(each.listing.path)) : error;
      }
    });
    // Git would drop a file to make room for a folder of its name, and the reverse.
    const added = this.patches.flatMap(({ to }) => (to && !this.entries.has(to.path) ? to.path : []));
    const folders = [...new Set(added.flatMap((real) => ancestorsOf(dirname(real))))].filter((each) =>
      isInside(each, checkout.top),
    );
    const blobs = added[0]
      ? readBlobs(
          checkout,
          folders.map((real) => `:0:${relativeTo(checkout.top, real)}`),
        )
      : [];
    const taken = [...folders.filter((_, i) => blobs[i]), ...this.entries.keys()].find(
      (real) =>
        !this.freed.has(real) &&
        (folders.includes(real) ||
          ancestorsOf(real)
            .slice(1)
            .some((each) => added.includes(each))),
    );
    if (taken) throw inTheWay(review.show(taken));
  }

  /** Gives git the texts. As `git add` does, this runs the filters that `.gitattributes` names. */
  store(): IndexChange[] {
    const after = new Map<string, string | undefined>();
    for (const { from } of this.patches) if (from) after.set(from.path, undefined);
    for (const { from, to, plan, mode, isStored } of this.patches.filter((each) => each.to)) {
      const name = isStored ? undefined : relativeTo(this.checkout.top, to!.path);
      const isSame = from && plan.before.sameBytes(plan.after);
      const id = isSame ? this.entries.get(from.path)!.split(" ")[1] : writeBlob(this.checkout, plan.after.bytes, name);
      after.set(to!.path, `${mode} ${id}`);
    }
    return [...after]
      .map(([path, entry]) => ({ path, before: this.entries.get(path), after: entry }))
      .filter((change) => change.before !== change.after);
  }

  private staged(chosen: ChosenFile): Staged | undefined {
    const { file } = chosen.listing;
    const event = eventOf(chosen);
    const isBinary = chosen.selected.some(({ change }) => change.isBinary);
    const isNew = chosen.selected.some(({ change }) => change.event?.kind === "create");
    const isTaken = (real: string): boolean => this.freed.has(real) && real !== event?.was?.path;
    const name = [event?.was?.path ?? file.path, ...namesOf(file)].find(
      (real) => this.entries.has(real) && !isTaken(real),
    );
    const entry = name === undefined ? undefined : this.entries.get(name)!;
    const from = name === undefined ? undefined : { path: name, mode: Number.parseInt(entry!, 8) };
    if (isNew && entry && entry.startsWith(LINK) !== (file.side?.linkTarget !== undefined))
      throw inTheWay("what had its name");
    const before = name === undefined ? Lines.EMPTY : this.checkedOut(name);
    if (event?.kind === "delete") return from && { from, plan: planBetween(before, Lines.EMPTY), isBinary };
    if (!from && !isNew) {
      const creation = file.entryEdits.find((edit) => !edit.from && !edit.dormant);
      throw creation ? this.needing(chosen, creation) : refusal("Git does not track it yet. Add it with git");
    }

    const side = { ...file.side, ...event?.edits.at(-1)!.to };
    const path = event?.kind === "rename" || name === undefined ? (side.path ?? file.path) : name;
    const found = onDisk(file.path);
    const isExecutable = this.hasModes && (side.mode === undefined ? found?.isExecutable : side.mode & 0o100);
    const keepsMode = entry && !isNew && !(this.hasModes && changesMode({ from: event?.was, to: { ...side, path } }));
    const mode =
      side.linkTarget !== undefined ? LINK : keepsMode ? entry.slice(0, 6) : isExecutable ? "100755" : "100644";
    let after =
      side.linkTarget === undefined ? this.textOf(chosen, before, name) : Lines.ofFile(Buffer.from(side.linkTarget));
    // A buffer may have other line endings than its file.
    if (!from && found && readsAs(after, found.text)) after = found.text;
    // Git leaves CRLF alone in a file that it already has with CRLF.
    const isStored = mode === LINK || (!this.filtered.has(path) && before.bytes.includes("\r\n"));
    return {
      from,
      to: { path, mode: Number.parseInt(mode, 8) },
      plan: planBetween(before, after),
      isBinary,
      mode,
      isStored,
    };
  }

  private textOf(chosen: ChosenFile, before: Lines, name: string | undefined): Lines {
    const { listing, selected } = chosen;
    const { weave, isOpaque, path } = listing.file;
    if (selected.some(({ change }) => change.isClash)) throw refusal("It has a clash. Pick a side");
    if (isOpaque) return onDisk(path)?.text ?? fail(refusal("It cannot be read here. Add it with git"));
    const { ids } = choiceOf(selected);
    const [without, written] = (["before", "after"] as const).map(
      (to) => rewrite(weave, { ids, typed: [] }, to).plan.after,
    );
    const isOnlyAgents = before.sameBytes(without!) && !selected.some(isTyped);
    if (isOnlyAgents || before.sameBytes(written!)) return written!;
    if (selected.every(({ change }) => change.hunks.length === 0)) return before;
    if (!selected.some(isTyped) && isAllSince(listing.file, ids, before)) return weave.text;
    if (selected.some(({ change }) => change.isBinary))
      throw refusal("It is binary, and has other changes too. Add it with git");

    const committed = this.review.stored.trees.treeOf(headOf(this.checkout))(name ?? path)?.text;
    const due = selected.filter(unlessOvertaken(weave.text, before, committed));
    const deleted = due.flatMap(({ change }) => change.hunks.flatMap(deletedByOthers));
    const carried = carry(weave, subtract(choiceOf(due).ids, deleted), before, committed);
    if ("needs" in carried) throw this.needing(chosen, carried.needs);
    const added = selected.map(({ change }) => change.written.bytes).filter((bytes) => !isAscii(bytes));
    if (!isUtf8(before.bytes) && added.some(isUtf8))
      throw new Refusal("E_ENCODING", "It is not UTF-8, and the new lines came from its buffer. Add it with git.");
    return carried.text;
  }

  /** A staged file as a checkout would write it, apart from line endings. */
  private checkedOut(real: string): Lines {
    const [mode, id] = this.entries.get(real)!.split(" ");
    const args = ["cat-file", "--filters", `--path=${relativeTo(this.checkout.top, real)}`, id!];
    const bytes = this.filtered.has(real) && mode !== LINK ? git(this.checkout, args) : this.stored(real)?.bytes;
    return bytes ? Lines.ofFile(bytes) : fail(new Refusal("E_IO", "Git could not give the text that it has staged."));
  }

  private needing({ listing: { file }, selected }: ChosenFile, other: AnyEdit | "typing" | "history"): Refusal {
    const place = describeSpans(placesOf(selected));
    if (other === "history") return refusal("The history no longer has all that was replaced in it. Add it with git");
    if (other === "typing")
      return refusal(`A change at ${place} replaces lines of yours that are not staged. Add those with git`);
    const turn = this.review.history.turns.get(originOf(file, other).turn)!;
    return refusal(`A change at ${place} stands on one of ${turnLabel(turn)}. Stage that one first, or both`);
  }
}

/** Whether these edits are all that leads from a text to the file, apart from some that are on no list as they cancel out. */
function isAllSince(file: FileHistory, ids: readonly Span[], text: Lines): boolean {
  const since = editsSince(file.weave, text);
  const listed = union(changesOf(file, isPending).flatMap((change) => allOf(change).ids));
  const covered = union([...ids, ...subtract(editIds(file, isPending), listed)]);
  const earlier = rewrite(file.weave, { ids: since, typed: [] }, "before").plan.after;
  return subtract(since, covered).length === 0 && earlier.sameBytes(text);
}

/** Leaves out a change if what has since become of it is staged. As it was written, it would go in beside that. */
function unlessOvertaken(text: Lines, staged: Lines, committed = Lines.EMPTY): (chosen: Chosen) => boolean {
  const hunksFrom = memoized((other: Lines) => align(other, text));
  const differs = (other: Lines, { start, end }: Span): boolean =>
    hunksFrom(other).some(({ after }) => after.start <= end && start <= after.end);
  return (each) => !isTyped(each) || differs(staged, each.change.span) || !differs(committed, each.change.span);
}

const eventOf = ({ selected }: ChosenFile): Chosen["change"]["event"] =>
  selected.find(({ change, part }) => change.event && !part)?.change.event;

const refusal = (reason: string): Refusal => new Refusal("E_EDIT_CONFLICT", `${reason}. Nothing was staged.`);

const inTheWay = (name: string): Refusal => refusal(`The deletion of ${name} is not staged. Stage that first, or both`);

function fail(error: Refusal): never {
  throw error;
}
