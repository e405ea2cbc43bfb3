import fs from "node:fs";
import path from "node:path";
import { LRUCache } from "lru-cache";
import type { Author, Edit, FileChange } from "../../history/operation.ts";
import { writePrivateFile } from "../../platform/json-file.ts";
import { namesIn } from "../../platform/same-file.ts";
import { digestOf, digestOfBytes } from "../../text/digest.ts";
import { MAX_FILE_BYTES } from "../../text/limits.ts";
import { Lines } from "../../text/lines.ts";
import type { Plan } from "../../text/plan.ts";
import { lengthOf, type Span } from "../../text/span.ts";
import { hunksFrom } from "../operation-log.ts";

/** A record of format 1. Its paths are absolute, as its writer saw them. */
export interface OldRecord {
  /** Where it is in the log: `records/ID`, or `staged/NAME` if its process died before it had an id. */
  readonly name: string;
  readonly id: number;
  readonly time: number;
  readonly act: OldAction;
  readonly roots: readonly Root[];
  readonly files: readonly OldChange[];
}

export interface Root {
  readonly path: string;
  readonly id?: string;
}

/** `takes` and `records` are ids of records. */
export type OldAction =
  /** `relay` is an editor that logged it for an agent which could not. Each editor beside that agent did so. */
  | (Edit & { readonly by: { readonly relay?: string } })
  | { readonly kind: "undo"; readonly by: Author; readonly takes: readonly number[] }
  | { readonly kind: "keep" | "revert"; readonly action: string; readonly count: number; readonly takes?: number[] }
  | { readonly kind: "restore"; readonly action: string }
  | { readonly kind: "look" | "comment"; readonly isSave?: true }
  | { readonly kind: "prompt"; readonly by: Author; readonly project: string; readonly prompt: string }
  /** An agent made these commits. */
  | { readonly kind: "commit"; readonly commits: readonly string[] }
  /** They were uncertain and are the agent's after all, or they are no longer a part of the log. */
  | { readonly kind: "confirm" | "drop"; readonly records: readonly number[] };

export interface OldChange extends Omit<FileChange, "plan"> {
  readonly head?: string;
  /** What a keep or revert chose: hunks by their place, and the id of the file's creation, deletion or renaming. */
  readonly choice?: { readonly hunks: readonly ChosenHunk[]; readonly file?: number };
  /** The digest of the text before. Without a `source`, an earlier record left that text. */
  readonly before: string;
  readonly source?: { readonly text?: string; readonly since?: string; readonly delta?: Delta };
  readonly delta: Delta;
}

export interface ChosenHunk {
  readonly span: Span;
  /** Only what was done to it up to this record. */
  readonly upTo?: number;
  /** Only these of its old and new lines, each counted from 0. */
  readonly part?: { readonly old: readonly Span[]; readonly new: readonly Span[] };
}

/** The way to the text with this digest. Without `added`, the new lines in base64, `texts/` has a copy of it. */
interface Delta {
  readonly digest: string;
  readonly hunks: readonly number[];
  readonly added?: string;
  readonly bom?: true;
}

/** The records and texts of a folder in format 1. */
export class OldLog {
  readonly folder: string;
  /** Oldest first, and then the staged ones. */
  readonly records: OldRecord[] = [];
  readonly damaged: number[] = [];
  private readonly recipes = new Recipes();
  private readonly recent = new LRUCache<string, Lines>({
    max: 1000,
    maxSize: MAX_FILE_BYTES + 1000,
    sizeCalculation: ({ bytes }) => bytes.length + 1,
  });

  constructor(folder: string, staged: readonly string[]) {
    this.folder = folder;
    const ids = namesIn(path.join(folder, "records")).map(Number).filter(Number.isInteger);
    for (const id of ids.toSorted((a, b) => a - b)) this.read(`records/${id}`, id);
    for (const file of staged) this.read(`staged/${path.basename(file)}`, Infinity);
  }

  /** Nothing if a record or a copy that it rests on is damaged. */
  planOf({ before: digest, delta }: OldChange): Plan | undefined {
    const before = this.text(digest);
    const after = before && this.after(before, delta);
    return after && { before, after, hunks: hunksFrom(delta.hunks) };
  }

  /** Writes some records as a log of their own, with each text that they do not lead to themselves. */
  copyInto(folder: string, records: readonly OldRecord[]): void {
    const recipes = new Recipes();
    for (const change of records.flatMap(({ files }) => files)) recipes.learn(change);
    for (const [digest, recipe] of recipes) {
      const text = recipe === "copy" ? this.text(digest) : undefined;
      if (text) writePrivateFile(path.join(folder, "texts", digest), text.bytes, { flush: true });
    }
    for (const { name, id: _, ...record } of records) {
      const body = `${JSON.stringify(record)}\n`;
      writePrivateFile(path.join(folder, name), headerOf(body) + body, { flush: true });
    }
  }

  private read(name: string, id: number): void {
    const file = path.join(this.folder, name);
    const stats = fs.statSync(file, { throwIfNoEntry: false });
    const text = stats?.isFile() ? fs.readFileSync(file, "utf8") : "";
    const body = text.slice(text.indexOf("\n") + 1);
    if (text.startsWith(headerOf(body))) {
      this.records.push({ ...JSON.parse(body), name, id });
      for (const change of this.records.at(-1)!.files) this.recipes.learn(change);
      // A dropped record left a file that is read-only. A staged one that is not whole has touched nothing.
    } else if (stats && stats.mode & 0o200 && id < Infinity) this.damaged.push(id);
  }

  private text(digest: string): Lines | undefined {
    const deltas: Delta[] = [];
    let [wanted, lines] = [digest, this.atHand(digest)];
    for (let recipe; !lines && typeof (recipe = this.recipes.get(wanted)) === "object" && "since" in recipe;) {
      deltas.push(recipe.delta);
      lines = this.atHand((wanted = recipe.since));
    }
    return deltas.reduceRight((text, delta) => text && this.after(text, delta), lines);
  }

  private atHand(digest: string): Lines | undefined {
    const [recipe, file] = [this.recipes.get(digest), path.join(this.folder, "texts", digest)];
    if (typeof recipe === "object" && "text" in recipe) return Lines.ofFile(Buffer.from(recipe.text, "base64"));
    const copy = this.recent.has(digest) || !fs.existsSync(file) ? undefined : Lines.ofFile(fs.readFileSync(file));
    if (copy && digestOf(copy) === digest) this.recent.set(digest, copy);
    return this.recent.get(digest);
  }

  private after(before: Lines, { digest, hunks, added, bom }: Delta): Lines | undefined {
    if (added === undefined) return this.atHand(digest);
    const lines = Lines.ofPiece(Buffer.from(added, "base64"));
    let [kept, taken] = [1, 1];
    const parts = hunksFrom(hunks).flatMap((hunk) => {
      const own = [
        { lines: before, span: { start: kept, end: hunk.before.start } },
        { lines, span: { start: taken, end: taken + lengthOf(hunk.after) } },
      ];
      [kept, taken] = [hunk.before.end, taken + lengthOf(hunk.after)];
      return own;
    });
    const rest = { lines: before, span: { start: kept, end: before.all.end } };
    const after = digest === digestOf(before) ? before : Lines.join([...parts, rest], bom === true);
    this.recent.set(digest, after);
    return after;
  }
}

const headerOf = (body: string): string => `hashline-log 1 ${digestOfBytes(body)}\n`;

/** How to get each text, by its digest. A delta starts from a text that was met earlier, so following them ends. */
class Recipes extends Map<string, "copy" | { text: string } | { since: string; delta: Delta }> {
  learn({ before, source, delta }: OldChange): void {
    if (source?.text !== undefined) this.set(before, { text: source.text });
    if (source?.delta) this.offer(source.since!, source.delta);
    this.offer(before, delta);
  }

  private offer(since: string, delta: Delta): void {
    if (!this.has(since)) this.set(since, "copy");
    if (delta.added === undefined) this.set(delta.digest, "copy");
    else if (!this.has(delta.digest)) this.set(delta.digest, { since, delta });
  }
}
