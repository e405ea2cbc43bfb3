import type { FileOutput } from "./output.ts";

/** Stands for a file's path and its bookkeeping. */
const BYTES_A_FILE = 300;

/** Keeps the files that sort first, up to a count and a size, so that memory does not grow with the matches. */
export class FirstByPath {
  /** The key of the last file kept, once a later one has been left out. */
  cutoff: string | undefined;
  private readonly room: { readonly count: number; readonly bytes: number };
  private kept: { key: string; output: FileOutput }[] = [];
  private bytes = 0;

  constructor(room: { count: number; bytes: number }) {
    this.room = room;
  }

  hasRoomFor(key: string): boolean {
    return this.cutoff === undefined || key <= this.cutoff;
  }

  add(key: string, output: FileOutput): void {
    if (!this.hasRoomFor(key)) return;
    this.bytes += sizeOf(output);
    if (this.kept.push({ key, output }) >= 2 * this.room.count || this.bytes >= 2 * this.room.bytes) this.prune();
  }

  sorted(): FileOutput[] {
    this.prune();
    return this.kept.map(({ output }) => output);
  }

  private prune(): void {
    const sorted = this.kept.toSorted((a, b) => (a.key < b.key ? -1 : 1));
    [this.kept, this.bytes] = [[], 0];
    for (const each of sorted) {
      if (this.kept.length === this.room.count || this.bytes >= this.room.bytes) {
        this.cutoff = this.kept.at(-1)!.key;
        return;
      }
      this.kept.push(each);
      this.bytes += sizeOf(each.output);
    }
  }
}

const sizeOf = ({ rows }: FileOutput): number => BYTES_A_FILE + (rows?.length ?? 0);
