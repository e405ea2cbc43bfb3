export interface Hit {
  readonly line: number;
  readonly content: Buffer;
  readonly isMatch: boolean;
  /** The byte offset in `content` of the first match. Always given for a match in a long line. */
  readonly matchAt?: number;
}

/** One file's part of a walk's output. It is parsed only if the file turns out to be among those shown. */
export interface FileOutput {
  readonly path: string;
  /** Missing if there was too much to keep. */
  readonly rows: Buffer | undefined;
  /** Ripgrep met a NUL after a match. */
  readonly hasNul: boolean;
}

/** A walk leaves out the text of longer lines, so that what it prints stays small whatever the files hold. */
export const LONG_LINE_BYTES = 200;
const MAX_ROWS_BYTES = 256 * 1024;
const [LF, CR] = [0x0a, 0x0d];

/** Nothing if the walk did not keep every line whole, so that the file must be searched again by itself. */
export function hitsIn({ rows }: FileOutput): Hit[] | undefined {
  if (!rows || rows.includes("[Omitted long ")) return undefined;
  const hits: Hit[] = [];
  for (let from = 0; from < rows.length;) {
    const end = rows.indexOf(LF, from);
    const hit = parseRow(rows.subarray(from, end < 0 ? undefined : end), false);
    if (hit) hits.push(hit);
    from = end < 0 ? rows.length : end + 1;
  }
  return hits;
}

function parseRow(row: Buffer, hasColumn: boolean): Hit | undefined {
  const [prefix, line, isMatch, column] =
    (hasColumn ? /^(\d+)(?:-|(:)(?:(\d+):)?)/ : /^(\d+)(?:-|(:))/).exec(row.toString("latin1", 0, 32)) ?? [];
  if (!prefix) return undefined;
  const content = row.subarray(prefix.length, row.at(-1) === CR ? -1 : undefined);
  return {
    line: Number(line),
    content,
    isMatch: isMatch !== undefined,
    matchAt: column ? Number(column) - 1 : undefined,
  };
}

/** Reads the rows of one file, with their columns, until there are more than a reply can hold. */
export class HitParser {
  readonly hits: Hit[] = [];
  private bytesLeft: number;
  private matches = 0;
  private pieces: Buffer[] = [];

  constructor(maxBytes: number) {
    this.bytesLeft = maxBytes;
  }

  /** Returns true once it has a match that cannot fit, which is how the reply learns that it is truncated. */
  push(chunk: Buffer): boolean {
    let from = 0;
    for (let end; (end = chunk.indexOf(LF, from)) >= 0; from = end + 1) {
      const last = chunk.subarray(from, end);
      const hit = parseRow(this.pieces.length > 0 ? Buffer.concat([...this.pieces, last]) : last, true);
      this.pieces = [];
      if (!hit) continue;
      this.hits.push(hit);
      if (hit.isMatch && ++this.matches > 1 && this.bytesLeft < 0) return true;
      // The least that any format shows of a line. The first match's context may be cut to fit.
      if (hit.isMatch || this.matches > 1) this.bytesLeft -= Math.min(hit.content.length, LONG_LINE_BYTES / 2) + 2;
    }
    if (from < chunk.length) this.pieces.push(chunk.subarray(from));
    return false;
  }
}

/** Cuts a walk's output into files. Each is a path, a NUL, numbered lines and a blank line. */
export class FileSplitter {
  private readonly wants: (path: string) => boolean;
  private readonly onFile: (output: FileOutput) => void;
  private readonly blankLine = /\n\r?\n/g;
  private path: string | undefined;
  /** Latin-1, so that each character is one of the file's bytes. */
  private collected = "";
  private isCut = false;
  /** The end of the last chunk, in which a blank line may have begun. */
  private carried = "";

  constructor(wants: (path: string) => boolean, onFile: (output: FileOutput) => void) {
    this.wants = wants;
    this.onFile = onFile;
  }

  push(chunk: Buffer): void {
    const text = this.carried + chunk.toString("latin1");
    let from = 0;
    for (;;) {
      if (this.path === undefined) {
        const end = text.indexOf("\0", from);
        if (end < 0) break;
        this.path = decodePath(text.slice(from, end));
        from = end + 1;
      }
      this.blankLine.lastIndex = from;
      const blank = this.blankLine.exec(text);
      const end = blank?.index ?? Math.max(from, text.length - 2);
      this.collect(text.slice(from, end));
      from = blank ? this.blankLine.lastIndex : end;
      if (!blank) break;
      this.flush();
    }
    this.carried = text.slice(from);
  }

  end(): void {
    this.collect(this.carried);
    this.flush();
  }

  private collect(text: string): void {
    this.collected += text;
    if (this.collected.length > MAX_ROWS_BYTES)
      [this.collected, this.isCut] = [this.collected.slice(-NOTICE_BYTES), true];
  }

  private flush(): void {
    if (this.path !== undefined && this.wants(this.path)) {
      const hasNul = /\n\D[^\n]*binary file[^\n]*\n?$/.test(this.collected.slice(-NOTICE_BYTES));
      this.onFile({ path: this.path, rows: this.isCut ? undefined : Buffer.from(this.collected, "latin1"), hasNul });
    }
    [this.path, this.collected, this.isCut] = [undefined, "", false];
  }
}

/** Enough for the notice about a NUL, which holds the file's path. */
const NOTICE_BYTES = 5000;

/** Calls back for each path in a list that NULs divide, until the callback has had enough. */
export function pathSplitter(onPath: (path: string) => boolean | void): (chunk: Buffer) => boolean {
  let carried = "";
  return (chunk) => {
    const paths = (carried + chunk.toString("latin1")).split("\0");
    carried = paths.pop()!;
    return paths.some((path) => onPath(decodePath(path)));
  };
}

/** Also makes a copy: a slice would keep its whole chunk in memory. */
const decodePath = (latin1: string): string => Buffer.from(latin1, "latin1").toString();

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
