import path from "node:path";
import { maskSecrets } from "../text/secret-shapes.ts";
import { type FileHistory, originOf } from "../history/file.ts";
import type { Filter } from "../history/hunks.ts";
import { type Loss, lossesIn } from "../history/losses.ts";
import { type Author, operationOf } from "../history/operation.ts";
import { authorOf, type Turn } from "../history/turns.ts";
import { statOf } from "../platform/disk-file.ts";
import type { Heard } from "../store/mailbox.ts";
import { digestOfBytes } from "../text/digest.ts";
import { looksBinary } from "../text/encoding.ts";
import { someOf } from "../text/some-of.ts";
import { describeSpans, subtract, through, union } from "../text/span.ts";
import { PENDING, type ReviewContext } from "./context.ts";
import { brief, escaped } from "./labels.ts";
import { newNameOf } from "./renames.ts";
import { SetAside } from "./set-aside.ts";
import { WorkingFiles } from "./working-files.ts";

/** An agent that is about to be told something. */
export interface Reader {
  readonly author: Author;
  readonly startedAt: number;
  /** A subagent gets only what is about its own work, since its parent would not hear of the rest. */
  readonly isSubagent: boolean;
  /** Its commands are watched, so what no agent did is the person's doing. Its last message is known too. */
  readonly hasHooks: boolean;
  /** False while a command runs, whose writes are not in the history yet and would pass for the person's. */
  readonly hearsNews: boolean;
  /** By its host's rules. */
  readonly mayRead: (real: string) => boolean;
  readonly mostBytes: number;
  /** It gets one message even if that is longer. */
  readonly takesOne?: boolean;
}

const MOST_TURNS = 30;
const MOST_TURNS_SEARCHED = 500;
/** Some disks keep times to two seconds. */
const CLOCK_SLACK_MS = 2000;
/** With these, the news is some 300 tokens at most. */
const QUOTED_CHARACTERS = 600;
const NAMED_CHARACTERS = 120;

const HEADINGS = {
  rewritten: "The person rewrote lines of yours by hand. Keep their version.",
  changed: "Lines of yours were changed outside these tools.",
  reverted: "The person reverted your changes to",
  discarded: "The person discarded your changes to",
  gone: "Your changes are no longer in",
  overwritten: "Another agent replaced or removed your changes to",
};

interface Item {
  readonly kind: keyof typeof HEADINGS;
  readonly file: FileHistory;
  readonly loss: Loss;
}

/** What has happened to the reader's work and is not in `heard`, in words; and all that it has heard after that. */
export async function newsFor(
  review: ReviewContext,
  reader: Reader,
  heard: Heard,
): Promise<{ text: string; heard: Heard } | undefined> {
  const turns = reader.hearsNews ? turnsOf(review, reader) : [];
  if (turns.length === 0) return undefined;
  const ownIds = turns.flatMap((turn) => turn.operations.filter(({ id }) => isOwn(authorOf(turn, id), reader)));
  const operations = new Set(ownIds.map(({ id }) => id));
  const aside = new SetAside(review, turns.at(-1)!.time);
  const [items, lost, typed]: [Item[], Loss["ids"][], string[]] = [[], [], []];
  const [known, names, time] = [new Set(heard.typed), new Set<string>(), Date.now()];
  for (const file of await filesOf(review, turns, operations, heard)) {
    const filter: Filter = (edit) => {
      const origin = operations.has(operationOf(edit.id)) ? originOf(file, edit) : undefined;
      return origin?.worktree === review.stored.log.worktreeId && !origin.isUncertain;
    };
    for (const loss of lossesIn(file, filter)) {
      names.add(review.stored.log.nameOf(file.path));
      const digests = loss.typed.map((line) =>
        digestOfBytes(`${file.path} ${file.weave.text.text(line)}`).slice(0, 10),
      );
      const isNews = subtract(loss.ids, heard.lost).length > 0 || digests.some((each) => !known.has(each));
      const kind = isNews ? kindOf(review, reader, file, loss) : undefined;
      if (kind && !loss.isReverted && (aside.holds(file, loss, filter) || newNameOf(review, file.path))) continue;
      if (kind) items.push({ kind, file, loss });
      lost.push(loss.ids);
      for (const digest of digests) typed.push(digest);
    }
  }
  return { text: wordsOf(review, reader, items), heard: { lost: union(lost.flat()), typed, time, names: [...names] } };
}

const isOwn = (by: Author | undefined, { author, isSubagent }: Reader): boolean =>
  by?.caller === author.caller || (!isSubagent && !!author.conversation && by?.conversation === author.conversation);

/** Newest first. */
function turnsOf(review: ReviewContext, { author }: Reader): Turn[] {
  const turns: Turn[] = [];
  let searched = 0;
  for (const turn of review.history.turns.newestFirst()) {
    if (author.conversation ? turn.by.conversation === author.conversation : turn.by.caller === author.caller)
      turns.push(turn);
    if (turns.length === MOST_TURNS || ++searched === MOST_TURNS_SEARCHED) break;
  }
  return turns;
}

async function filesOf(review: ReviewContext, turns: readonly Turn[], operations: ReadonlySet<number>, heard: Heard) {
  const working = new WorkingFiles(review.stored);
  // A file that is gone shows in the time of the folder that held it.
  const changedAt = (real: string): number => Number(statOf(real)?.ctimeMs ?? changedAt(path.dirname(real)));
  const mayHaveChanged = (real: string): boolean =>
    changedAt(real) > (heard.time ?? 0) - CLOCK_SLACK_MS ||
    review.scope.editors.all.some((editor) => editor.openFiles().has(real));
  const written = [...new Set(turns.flatMap(({ files }) => files.map((file) => file.path)))];
  const named = [
    ...written.filter(mayHaveChanged),
    ...(heard.names ?? []).map((name) => review.stored.log.pathNamed(name)),
  ];
  const missing = named.filter((real) => !working.exists(real));
  // That finds the files which the person has renamed.
  if (missing.length > 0) await review.list(PENDING, missing);
  const { history } = review;
  const hasOwn = ({ origins }: FileHistory): boolean => Object.keys(origins).some((id) => operations.has(Number(id)));
  const paths = [...new Set([...named, ...(missing.length > 0 ? [...history.state.open].filter(mayHaveChanged) : [])])];
  const wanted = paths.filter((real) => review.shows(real) && history.at(real).some(hasOwn)).toSorted();
  const files = await working.see(history, wanted, review.scope);
  // One that has given up its name to another is not missing.
  return files.filter((file, i) => file.side || !(working.exists(file.path) || files[i + 1]?.path === file.path));
}

function kindOf(review: ReviewContext, reader: Reader, file: FileHistory, loss: Loss): Item["kind"] | undefined {
  if (loss.isReverted) return "reverted";
  if (loss.by) {
    const turn = review.history.turns.get(originOf(file, loss.by).turn);
    const isOthers = turn && !isOwn(authorOf(turn, operationOf(loss.by.id)), reader);
    return isOthers && loss.ids.length > 0 ? "overwritten" : undefined;
  }
  const isPersons = reader.hasHooks && review.scope.settings.watchShell;
  if (loss.typed.length === 0) return isPersons ? "discarded" : "gone";
  const { written, span } = loss.hunk!;
  return isPersons && unformatted(written.bytes) !== unformatted(file.weave.text.raw(span)) ? "rewritten" : "changed";
}

/** A formatter may have run where no hook saw it, as from the host's own hook at a turn's end. */
const unformatted = (text: Buffer): string => text.toString().replaceAll(/[\s"',;]/g, "");

function wordsOf(review: ReviewContext, reader: Reader, items: readonly Item[]): string {
  const placesOf = (some: readonly Item[]): string => {
    const places = [...new Set(some.map(({ file }) => file))].map((file) => {
      const losses = some.filter((item) => item.file === file).map(({ loss }) => loss);
      const spans = union(losses.flatMap(linesIn));
      const parts = losses.every(({ removedPart, typed }) => removedPart && typed.length === 0)
        ? losses.flatMap(({ removedPart }) => removedPart!)
        : [];
      const named = reader.mayRead(file.path) ? parts.map((line) => JSON.stringify(brief(maskSecrets(line), 40))) : [];
      const part = parts.length > 0 ? `only ${named.length > 0 ? escaped(someOf(named, 2)) : "a part"}, at ` : "";
      const where = !file.side ? "deleted or moved" : spans.length > 0 && part + describeSpans(spans.slice(0, 3));
      return `${escaped(review.show(file.path))}${where ? ` (${where}${spans.length > 3 ? " and more" : ""})` : ""}`;
    });
    let length = 0;
    return someOf(places, places.filter((place, i) => (length += place.length) <= NAMED_CHARACTERS || i === 0).length);
  };
  const paragraphs = Object.entries(HEADINGS).flatMap(([kind, heading]) => {
    const own = items.filter((item) => item.kind === kind);
    if (own.length === 0) return [];
    if (!heading.endsWith(".")) return `${heading} ${placesOf(own)}.`;
    let left = QUOTED_CHARACTERS;
    const rest: Item[] = [];
    const quotes = own.flatMap((item) => {
      const { path: real, weave } = item.file;
      const isShown = left > 0 && reader.mayRead(real) && !looksBinary(weave.text);
      const lines = isShown ? item.loss.typed.map((line) => weave.text.text(line)) : [];
      const quote = lines[0] !== undefined && `${placesOf([item])}:${quoted(lines, 4)}`;
      if (!quote || (quote.length > left && left < QUOTED_CHARACTERS)) return (rest.push(item), []);
      left -= quote.length;
      return quote;
    });
    return [heading, ...quotes, ...(rest[0] ? [`${quotes[0] ? "Also in" : "See"} ${placesOf(rest)}.`] : [])].join("\n");
  });
  const isDropped = items.some(({ kind }) => kind === "reverted" || kind === "discarded");
  return [...paragraphs, ...(isDropped ? ["Do not redo those unless asked."] : [])].join("\n");
}

const linesIn = ({ hunk, typed }: Loss) =>
  typed.length > 0
    ? typed.map((line) => through(line, line))
    : hunk
      ? [through(hunk.span.start, Math.max(hunk.span.start, hunk.span.end - 1))]
      : [];

/** Without their numbers, since they are no rows to take anchors from. Each begins a new line. */
export function quoted(lines: readonly string[], most: number): string {
  const shown = maskSecrets(
    lines
      .slice(0, most + 1)
      .map((line) => line.slice(0, 2000))
      .join("\n"),
  ).split("\n");
  const cut = (line: string): string => (line.length > 160 ? `${line.slice(0, 160).toWellFormed()}…` : line);
  const rows = shown
    .slice(0, Math.min(most, lines.length))
    .map((line) => cut(line).replaceAll(/[^\P{Cc}\t]/gu, "\uFFFD"));
  return [...rows, ...(lines.length > most ? ["…"] : [])].map((row) => `\n> ${row}`).join("");
}
