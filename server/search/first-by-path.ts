import type { FileHits } from "./ripgrep.ts";

/** Keeps the files that sort first, so that memory does not grow with the number of matches. */
export class FirstByPath {
  private readonly count: number;
  private readonly keyOf: (path: string) => string;
  private kept: { key: string; hits: FileHits }[] = [];
  private cutoff: string | undefined;

  constructor(count: number, keyOf: (path: string) => string) {
    this.count = count;
    this.keyOf = keyOf;
  }

  offer(hits: FileHits, isWanted: () => boolean): void {
    const key = this.keyOf(hits.path);
    if ((this.cutoff !== undefined && key > this.cutoff) || !isWanted()) return;
    if (this.kept.push({ key, hits }) >= 2 * this.count) this.prune();
  }

  sorted(): FileHits[] {
    this.prune();
    return this.kept.map(({ hits }) => hits);
  }

  private prune(): void {
    this.kept = this.kept.toSorted((a, b) => (a.key < b.key ? -1 : 1)).slice(0, this.count);
    this.cutoff = this.kept[this.count - 1]?.key;
  }
}
