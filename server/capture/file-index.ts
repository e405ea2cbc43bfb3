import type { BigIntStats } from "node:fs";

/** Where a file's bytes can be had again. A file that a rule denies is never read. */
const SOURCES = ["nowhere", "denied", "commit", "copy"] as const;
export type Source = (typeof SOURCES)[number];

const MAKERS = [undefined, "command", "unknown"] as const;

/** A file or a link, as a snapshot found it. */
export interface Entry {
  /** Two times, each in seconds and nanoseconds, then inode, user, group and size. All are cut to 32 bits. */
  readonly stat: readonly number[];
  /** With the file's type. */
  readonly mode: number;
  /** What git would call its exact bytes, or `NO_ID`. */
  readonly id: string;
  readonly source: Source;
  /** It must be read again: another write might have left `stat` as it is, or there was no time. */
  readonly isUnsettled: boolean;
  readonly isIgnored: boolean;
  /** For an ignored file that is not the person's. "unknown": it came while a command may have been running. */
  readonly maker?: (typeof MAKERS)[number];
}

export const NO_ID: string = "f".repeat(40);

const BILLION = 1_000_000_000n;

export function statFieldsOf({ ctimeNs, mtimeNs, ino, uid, gid, size }: BigIntStats): number[] {
  const fields = [ctimeNs / BILLION, ctimeNs % BILLION, mtimeNs / BILLION, mtimeNs % BILLION, ino, uid, gid, size];
  return fields.map((field) => Number(BigInt.asUintN(32, field)));
}

export const sizeOf = ({ stat }: Entry): number => stat[7]!;
export const isLink = ({ mode }: Pick<Entry, "mode">): boolean => (mode & 0o170000) === 0o120000;

const HEADER = Buffer.from("DIRC\0\0\0\x02", "latin1");
/** Where the fields lie in a record. Ours take the place of the device, which git does not compare. */
const AT = { stat: [0, 4, 8, 12, 20, 28, 32, 36], ours: 16, gitMode: 24, group: 32, id: 40, nameLength: 60, name: 62 };
const [UNSETTLED, IGNORED, MAKER_SHIFT] = [1 << 18, 1 << 19, 20];

const recordLength = (name: string): number => (AT.name + name.length + 8) & ~7;

/**
 * A snapshot's files, in the format of git's index, so that git can find the changed ones: it is several times faster at
 * that than Node. A name has one character for each of its bytes, so any name fits and names sort as git sorts them.
 */
export class FileIndex {
  isChanged = false;
  private readonly stored: Buffer;
  /** An entry stays an offset into `stored` until it is set. */
  private readonly entries = new Map<string, Entry | number>();

  constructor(stored: Buffer = Buffer.concat([HEADER, Buffer.alloc(4)])) {
    this.stored = stored;
    for (let [left, at] = [stored.readUInt32BE(HEADER.length), HEADER.length + 4]; left > 0; left--) {
      const name = stored.toString("latin1", at + AT.name, stored.indexOf(0, at + AT.name));
      this.entries.set(name, at);
      at += recordLength(name);
    }
  }

  get names(): string[] {
    return [...this.entries.keys()];
  }

  get size(): number {
    return this.entries.size;
  }

  has(name: string): boolean {
    return this.entries.has(name);
  }

  get(name: string): Entry | undefined {
    const entry = this.entries.get(name);
    return typeof entry === "number" ? this.decode(entry) : entry;
  }

  set(name: string, entry: Entry | undefined): void {
    this.isChanged = true;
    if (entry) this.entries.set(name, entry);
    else this.entries.delete(name);
  }

  *uncommitted(): Generator<[name: string, Entry]> {
    for (const [name, each] of this.entries)
      if ((typeof each === "number" ? this.sourceAt(each) : each.source) !== "commit") yield [name, this.get(name)!];
  }

  /** The size of each copy that is needed, by its id. */
  copies(): Map<string, number> {
    const copied = [...this.uncommitted()].filter(([, { source }]) => source === "copy");
    return new Map(copied.map(([, entry]) => [entry.id, sizeOf(entry)]));
  }

  /** It ends in zeros, since git checks the checksum only in `fsck`. */
  toBytes(): Buffer {
    const names = this.names.toSorted();
    const bytes = Buffer.alloc(names.reduce((sum, name) => sum + recordLength(name), HEADER.length + 4 + 20));
    let at = bytes.writeUInt32BE(names.length, HEADER.copy(bytes));
    // Records that were neighbours before are copied together.
    let run = { from: 0, to: 0, length: 0 };
    const copyRun = (): number => this.stored.copy(bytes, run.to, run.from, run.from + run.length);
    for (const name of names) {
      const [entry, length] = [this.entries.get(name)!, recordLength(name)];
      if (typeof entry !== "number") encode(name, entry, bytes.subarray(at));
      else if (entry === run.from + run.length && at === run.to + run.length) run.length += length;
      else run = (copyRun(), { from: entry, to: at, length });
      at += length;
    }
    copyRun();
    return bytes;
  }

  private sourceAt(at: number): Source {
    return SOURCES[this.stored.readUInt16BE(at + AT.ours) & 3]!;
  }

  private decode(at: number): Entry {
    const ours = this.stored.readUInt32BE(at + AT.ours);
    const isUnsettled = (ours & UNSETTLED) !== 0;
    return {
      stat: AT.stat.map((field) => withMark(this.stored.readUInt32BE(at + field), field, isUnsettled)),
      mode: ours & 0xffff,
      id: this.stored.toString("hex", at + AT.id, at + AT.nameLength),
      source: this.sourceAt(at),
      isUnsettled,
      isIgnored: (ours & IGNORED) !== 0,
      maker: MAKERS[(ours >> MAKER_SHIFT) & 3],
    };
  }
}

/** An unsettled entry is stored with its group inverted, so that git always reports it. */
const withMark = (value: number, field: number, isUnsettled: boolean): number =>
  isUnsettled && field === AT.group ? ~value >>> 0 : value;

function encode(name: string, entry: Entry, record: Buffer): void {
  const { stat, mode, isUnsettled } = entry;
  for (const [i, field] of AT.stat.entries()) record.writeUInt32BE(withMark(stat[i]!, field, isUnsettled), field);
  const flags =
    (isUnsettled ? UNSETTLED : 0) | (entry.isIgnored ? IGNORED : 0) | (MAKERS.indexOf(entry.maker) << MAKER_SHIFT);
  record.writeUInt32BE(flags | (SOURCES.indexOf(entry.source) << 16) | mode, AT.ours);
  record.writeUInt32BE(isLink(entry) ? 0o120000 : mode & 0o100 ? 0o100755 : 0o100644, AT.gitMode);
  record.write(entry.id, AT.id, "hex");
  record.writeUInt16BE(Math.min(name.length, 0xfff), AT.nameLength);
  record.write(name, AT.name, "latin1");
}
