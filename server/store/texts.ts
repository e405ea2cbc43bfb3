import path from "node:path";
import { LRUCache } from "lru-cache";
import { readJsonFile, writeJsonFile } from "../platform/json-file.ts";
import { digestOfBytes } from "../text/digest.ts";
import { MAX_FILE_BYTES } from "../text/limits.ts";
import { Lines, whole } from "../text/lines.ts";
import { planBetween } from "../text/plan-between.ts";
import type { Plan } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { Blobs } from "./blobs.ts";

/**
 * A text as ranges of bytes from a base, and new bytes in base64. The base is a blob, or else the text before the
 * change. No text rests on another operation, so one that is damaged or dropped takes no other with it.
 */
export interface StoredText {
  readonly blob?: string;
  readonly pieces: readonly Piece[];
}

type Piece = string | readonly [start: number, end: number];

/** A text this small stands in its operation, which still fits a block. */
const SMALL_BYTES = 2000;
/** For a text this large, a new process looks for a blob that it can differ from. */
const LARGE_BYTES = 64 * 1024;
const HINT_FORMAT = 1;

/** Stores texts so that the store grows with the changes. */
export class Texts {
  readonly blobs: Blobs;
  private readonly hintFolder: string;
  /** The last text of each path, and blobs by their digests. */
  private readonly recent = new LRUCache<string, { lines: Lines; stored: StoredText }>({
    max: 1000,
    maxSize: MAX_FILE_BYTES + 1000,
    sizeCalculation: ({ lines }) => lines.bytes.length + 1,
  });

  constructor(folder: string) {
    this.blobs = new Blobs(path.join(folder, "blobs"));
    this.hintFolder = path.join(folder, "latest");
  }

  /** `name` is the path within the worktree. */
  store(name: string, lines: Lines): StoredText {
    const { length } = lines.bytes;
    if (length <= SMALL_BYTES) return { pieces: [lines.bytes.toString("base64")] };
    const hint = length > LARGE_BYTES ? path.join(this.hintFolder, digestOfBytes(name)) : undefined;
    const last = this.recent.get(name) ?? this.blobNamed(hint && readJsonFile<string[]>(hint, HINT_FORMAT)?.[0]);
    const near =
      last &&
      (last.lines.sameBytes(lines) ? last.stored : composed(last.stored, piecesOf(planBetween(last.lines, lines))));
    if (near?.blob && isLight(near.pieces, length) && this.blobs.renew(near.blob)) return this.note(name, lines, near);
    const blob = this.blobs.put(lines.bytes);
    if (hint) writeJsonFile(hint, HINT_FORMAT, [blob]);
    return this.note(name, lines, { blob, pieces: [[0, length]] });
  }

  storePlan(oldName: string, name: string, plan: Plan): { before: StoredText; after: StoredText } {
    const before = this.store(oldName, plan.before);
    const added = plan.hunks.reduce((sum, { after }) => sum + plan.after.raw(after).length, 0);
    if (added > 8 * SMALL_BYTES) return { before, after: this.store(name, plan.after) };
    const pieces = piecesOf(plan);
    this.note(name, plan.after, composed(before, pieces));
    return { before, after: { pieces } };
  }

  /** Refuses if its blob is missing or damaged. */
  load({ blob, pieces }: StoredText, before: () => Lines = () => Lines.EMPTY): Lines {
    const base = blob ? this.blobNamed(blob)?.lines : before();
    if (!base) throw new Refusal("E_STALE_ANCHOR", "The history's copy of the earlier text is damaged or missing.");
    const [first] = pieces;
    if (pieces.length === 1 && typeof first === "object" && sizeOf(first) === base.bytes.length) return base;
    const bytesOf = (piece: Piece): Buffer =>
      typeof piece === "string" ? Buffer.from(piece, "base64") : base.bytes.subarray(...piece);
    // Whole lines of the base keep their offsets, which spares a search of a large text for its line ends.
    const runs = pieces.map((piece) => {
      const span = typeof piece === "object" && { start: base.lineAt(piece[0]), end: base.lineAt(piece[1]) };
      return span && base.raw(span).length === sizeOf(piece)
        ? { lines: base, span }
        : whole(Lines.ofPiece(bytesOf(piece)));
    });
    return Lines.join(runs, false);
  }

  private blobNamed(blob: string | undefined): { lines: Lines; stored: StoredText } | undefined {
    const key = `\0${blob}`;
    const bytes = blob === undefined || this.recent.has(key) ? undefined : this.blobs.get(blob);
    if (bytes) this.note(key, Lines.ofFile(bytes), { blob, pieces: [[0, bytes.length]] });
    return this.recent.get(key);
  }

  private note(key: string, lines: Lines, stored: StoredText): StoredText {
    this.recent.set(key, { lines, stored });
    return stored;
  }
}

/** Each operation repeats the pieces, so a new blob pays off once they weigh about the root of the text's size. */
const isLight = (pieces: readonly Piece[], bytes: number): boolean =>
  pieces.reduce((sum, piece) => sum + (typeof piece === "string" ? piece.length : 16), 0) <=
  Math.max(SMALL_BYTES, Math.sqrt(60 * bytes));

function piecesOf({ before, after, hunks }: Plan): Piece[] {
  const pieces: Piece[] = [after.bytes.toString("base64", 0, after.bomLength)];
  let next = 1;
  for (const hunk of hunks) {
    pieces.push([before.offset(next), before.offset(hunk.before.start)], after.raw(hunk.after).toString("base64"));
    next = hunk.before.end;
  }
  pieces.push([before.offset(next), before.bytes.length]);
  return pieces.filter((piece) => sizeOf(piece) > 0);
}

const sizeOf = (piece: Piece): number =>
  typeof piece === "string" ? Buffer.byteLength(piece, "base64") : piece[1] - piece[0];

/** Pieces of a stored text, as pieces of that text's own base. Ranges rise, so one pass does. */
function composed({ blob, pieces: own }: StoredText, pieces: readonly Piece[]): StoredText {
  const result: Piece[] = [];
  let [index, offset] = [0, 0];
  for (const piece of pieces) {
    if (typeof piece === "string") result.push(piece);
    for (let [start, end] = typeof piece === "string" ? [0, 0] : piece; start < end;) {
      while (offset + sizeOf(own[index]!) <= start) offset += sizeOf(own[index++]!);
      const source = own[index]!;
      const [from, to] = [start - offset, Math.min(end - offset, sizeOf(source))];
      result.push(
        typeof source === "string"
          ? Buffer.from(source, "base64").toString("base64", from, to)
          : [source[0] + from, source[0] + to],
      );
      start += to - from;
    }
  }
  return { blob, pieces: result };
}
