import { type DiskFile, statOf } from "../platform/disk-file.ts";
import type { Disk } from "../platform/disk.ts";
import { linkTargetOf } from "../platform/file-entries.ts";
import { nearTwinOf } from "../platform/near-twin.ts";
import type { FilePath } from "../platform/paths.ts";
import { aboutAsync } from "../platform/system-error.ts";
import { looksBinary, utf16Encoding } from "../text/encoding.ts";
import { imageType } from "../text/image.ts";
import { checkFileSize } from "../text/limits.ts";
import { Lines } from "../text/lines.ts";
import { Refusal, type Warning } from "../text/refusal.ts";
import type { BufferState, Editor } from "./editor.ts";
import type { PathRules } from "./path-rules.ts";
import type { Holder, RunningEditors } from "./running-editors.ts";

/** A file's text for one request, and the place to which an edit of it would go. */
export type Snapshot = {
  readonly file: FilePath;
  readonly lines: Lines;
  readonly warnings: readonly Warning[];
} & (
  | { readonly source: "buffer"; readonly editor: Editor; readonly buffer: BufferState }
  | { readonly source: "disk"; readonly disk: DiskFile | undefined; readonly linkTarget?: string }
);

/** "show" may be served from a cache; "check" never is; "change" also needs a place that takes edits. */
export type Purpose = "show" | "check" | "change";

/** One snapshot a file for one request, from a buffer or the disk. */
export class Snapshots {
  private readonly disk: Disk;
  private readonly editors: RunningEditors;
  private readonly rules: PathRules;
  private readonly taken = new Map<string, Promise<Snapshot>>();

  constructor(disk: Disk, editors: RunningEditors, rules: PathRules) {
    this.rules = rules;
    this.disk = disk;
    this.editors = editors;
  }

  /** The first purpose given for a file holds for the whole request. A missing file has no lines. */
  of(file: FilePath, purpose: Purpose): Promise<Snapshot> {
    const snapshot = this.taken.get(file.real) ?? aboutAsync(file.shown, () => this.take(file, purpose));
    this.taken.set(file.real, snapshot);
    return snapshot;
  }

  /** A snapshot that is known to be text in a file that exists. */
  async text(file: FilePath, purpose: Purpose): Promise<Snapshot> {
    return requireText(await this.existing(file, purpose));
  }

  async existing(file: FilePath, purpose: Purpose): Promise<Snapshot> {
    const snapshot = await this.of(file, purpose);
    if (exists(snapshot)) return snapshot;
    const { rules } = this;
    const twin = nearTwinOf(file, rules.policy.roots[0], (real) => rules.allows(real));
    const advice = twin ? `Did you mean ${JSON.stringify(twin)}?` : "Check the path, or create it with write.";
    throw new Refusal("E_NOT_FOUND", `There is no such file. ${advice}`).about(file.shown);
  }

  /** For work that only the disk can take. Nothing unsaved may be left behind by it. */
  onDisk(snapshot: Snapshot, advice: string): Snapshot {
    if (snapshot.source === "disk") return snapshot;
    const { file, editor, buffer } = snapshot;
    if (buffer.unsaved)
      throw new Refusal("E_UNSAVED_BUFFER", `The file has unsaved changes in ${editor.name}. ${advice}`).about(
        file.shown,
      );
    const disk = this.disk.readToEdit(file.real);
    return { file, lines: disk?.lines ?? Lines.EMPTY, warnings: [], source: "disk", disk };
  }

  private async take(file: FilePath, purpose: Purpose): Promise<Snapshot> {
    // Only a path that was located as an entry can still be a link.
    const linkTarget = purpose === "show" ? undefined : linkTargetOf(file.real);
    if (linkTarget !== undefined)
      return { file, lines: Lines.EMPTY, warnings: [], source: "disk", disk: undefined, linkTarget };
    const warnings: Warning[] = [];
    const holder = await this.editors.holderOf(file.real, warnings);
    if (holder && usesBuffer(holder, file, purpose, warnings) && !this.onlyDiffersInForm(holder, file)) {
      checkFileSize(holder.buffer.lines.bytes.length);
      return { file, lines: holder.buffer.lines, warnings, source: "buffer", ...holder };
    }
    const disk = purpose === "show" ? this.disk.readToShow(file.real) : this.disk.readToEdit(file.real);
    return { file, lines: disk?.lines ?? Lines.EMPTY, warnings, source: "disk", disk };
  }

  /** Edits go to the disk for an editor that takes none, so a checksum must be of the disk's endings and BOM too. */
  private onlyDiffersInForm({ editor, buffer }: Holder, { real }: FilePath): boolean {
    if (!buffer.whyNoEdits || buffer.unsaved || buffer.diskChanged || editor.openFiles().get(real)?.recoded)
      return false;
    return this.disk.readToShow(real)?.lines.sameBytes(buffer.lines) === false;
  }
}

function usesBuffer({ editor, buffer }: Holder, { real }: FilePath, purpose: Purpose, warnings: Warning[]): boolean {
  if (buffer.behind) {
    warnings.push({
      code: "W_BUFFER_BEHIND",
      message: `The disk is newer than the buffer in ${editor.name}, so the disk is used.`,
    });
    return false;
  }
  if (purpose === "change" && buffer.whyNoEdits) {
    if (!buffer.unsaved) return false;
    throw new Refusal(
      "E_UNSAVED_BUFFER",
      `The file has unsaved changes in ${editor.name}, which ${buffer.whyNoEdits}. Ask the person to save it.`,
    );
  }
  if (buffer.diskChanged) {
    const message = `The file was ${statOf(real) ? "changed" : "deleted"} on disk under the buffer in ${editor.name}. The buffer is used, and is not saved.`;
    warnings.push({ code: "W_DISK_CHANGED", message });
  }
  return true;
}

export const exists = (snapshot: Snapshot): boolean =>
  snapshot.source === "buffer" || snapshot.disk !== undefined || snapshot.linkTarget !== undefined;

export function requireText(snapshot: Snapshot): Snapshot {
  if (snapshot.source === "buffer" || !utf16Encoding(snapshot.lines.bytes)) return snapshot;
  throw new Refusal(
    "E_ENCODING",
    "The file is UTF-16. Ask the person to open it in their editor, where it can be read and edited.",
  ).about(snapshot.file.shown);
}

/** What the person has open is text, whatever it holds. */
export function requireNotBinary(snapshot: Snapshot): Snapshot {
  const { source, file, lines } = snapshot;
  if (source === "buffer") return snapshot;
  if (/\.pdf$/i.test(file.real) && lines.bytes.subarray(0, 5).toString() === "%PDF-" && looksBinary(lines))
    throw new Refusal("E_BINARY", "The file is a PDF. Use your host's own read tool for it.").about(file.shown);
  const isImage = imageType(file.real, lines.bytes) !== undefined;
  if (!isImage && !looksBinary(lines)) return snapshot;
  const what = isImage ? "an image" : "binary (it holds a NUL byte)";
  throw new Refusal("E_BINARY", `The file is ${what}, so it has no lines to show or edit.`).about(file.shown);
}
