import type { Scope } from "../../editors/scope.ts";
import { looksBinary, utf16Encoding } from "../../text/encoding.ts";
import { headOf, statOf } from "../../platform/disk-file.ts";
import type { FilePath } from "../../platform/paths.ts";
import { MAX_FILE_BYTES, MEGABYTE } from "../../text/limits.ts";
import { messageOf } from "../../text/refusal.ts";
import { type FileOutput, FileSplitter, FirstByPath, type Hit, hitsIn, LONG_LINE_BYTES } from "./output.ts";
import { noteIgnoredMatches, noteLateNuls, noteLinks, noteOtherEncodings } from "./hidden-matches.ts";
import type { Omissions, Reason } from "./omissions.ts";
import { rowArguments, type Search, searchOne } from "./ripgrep.ts";
import type { Selection } from "./selection.ts";
import { tryTo } from "../../platform/system-error.ts";

export interface FoundFile {
  readonly file: FilePath;
  /** Empty if only names were asked for. */
  readonly hits: readonly Hit[];
}

interface Parts {
  readonly scope: Scope;
  readonly search: Search;
  readonly selection: Selection;
  readonly omissions: Omissions;
  readonly namesOnly: boolean;
  /** More files than this cannot be in one reply. */
  readonly maxFiles: number;
  readonly signal: AbortSignal;
}

const MIN_KEPT_BYTES = 4 * MEGABYTE;

/** A search of folders and of the buffers in them, which holds little more than a reply at any time. */
export class FolderSearch {
  private readonly parts: Parts;
  private readonly matched = new Set<string>();
  /** The files in buffers that a walk is known to visit. */
  private readonly visited = new Set<string>();
  private bufferHits: Promise<Map<string, Hit[]>> | undefined;

  constructor(parts: Parts) {
    this.parts = parts;
  }

  async *files(): AsyncGenerator<FoundFile> {
    const { selection, omissions } = this.parts;
    // A second round is needed only if files that were kept could not be shown.
    let after: string | undefined;
    do {
      const first = await this.firstAfter(after);
      const outputs = first.sorted();
      if (outputs.length > 0) omissions.forget("worktree");
      for (const output of outputs) {
        this.matched.add(output.path);
        const hits = await this.hitsOf(output);
        if (hits) yield { file: this.fileOf(output.path), hits };
      }
      after = first.cutoff;
    } while (after !== undefined);

    const { wanted } = selection.includeOf();
    if (this.matched.size > 0) omissions.forget("worktree");
    else if (wanted.some((pattern) => /\(.*\|.*\)/.test(pattern))) omissions.note("extglob", wanted.join(" "));
    const finished = { ...this.parts, matched: this.matched };
    for (const walk of selection.walks)
      await Promise.all(
        [noteIgnoredMatches, noteOtherEncodings, noteLateNuls, noteLinks].map((note) => note(walk, finished)),
      );
  }

  private async firstAfter(after: string | undefined): Promise<FirstByPath> {
    const { search, selection, omissions, maxFiles, signal } = this.parts;
    const first = new FirstByPath({ count: maxFiles, bytes: Math.max(MIN_KEPT_BYTES, 2 * (search.maxBytes ?? 0)) });
    const isNext = (key: string): boolean => (after === undefined || key > after) && first.hasRoomFor(key);
    const add = (output: FileOutput): void => first.add(selection.show(output.path), output);
    const wants = (real: string): boolean => {
      if (!selection.inBuffers.has(real)) return isNext(selection.show(real)) && selection.takes(real, omissions);
      this.visited.add(real);
      return false;
    };
    const output = ["--heading", "--with-filename", `--max-columns=${LONG_LINE_BYTES}`, ...rowArguments(search)];
    const walks = selection.walks.map(async (walk) => {
      const splitter = new FileSplitter((real) => selection.walkOf(real) === walk && wants(real), add);
      const complaints = await walk.run(
        [...selection.walkArguments, ...output],
        (chunk) => splitter.push(chunk),
        signal,
      );
      splitter.end();
      for (const complaint of complaints) this.noteComplaint(complaint);
    });
    const [inBuffers] = await Promise.all([(this.bufferHits ??= this.searchBuffers()), ...walks]);
    for (const path of await this.withoutIgnored([...inBuffers.keys()]))
      if (isNext(selection.show(path))) add({ path, rows: undefined, hasNul: false });
    return first;
  }

  private async searchBuffers(): Promise<Map<string, Hit[]>> {
    const { scope, search, selection, omissions, signal } = this.parts;
    const found = new Map<string, Hit[]>();
    // All at once, so that editors that do not answer are waited for together.
    const snapshots = [...selection.inBuffers].map((real) =>
      scope.snapshots.text(this.fileOf(real), "show").catch((error: unknown) => {
        omissions.note("unreadable", messageOf(error).replace(/\.$/, ""));
      }),
    );
    for (const snapshot of await Promise.all(snapshots)) {
      if (!snapshot || looksBinary(snapshot.lines)) continue;
      const hits = await searchOne(search, snapshot.lines.bytes, signal);
      if (hits) found.set(snapshot.file.real, hits);
    }
    return found;
  }

  /** Only ripgrep knows the ignore rules. A buffer with no file yet is taken to be wanted. */
  private async withoutIgnored(inBuffers: string[]): Promise<string[]> {
    const { selection, omissions, signal } = this.parts;
    if (selection.noIgnore || selection.walks.length === 0) return inBuffers;
    const unsure = new Set(inBuffers.filter((real) => !this.visited.has(real) && statOf(real)));
    const onFile = (real: string): boolean => {
      if (unsure.delete(real)) this.visited.add(real);
      return unsure.size === 0;
    };
    for (const walk of selection.walks) if (unsure.size > 0) await walk.list(["--files"], onFile, signal);
    if (selection.includeOf().wanted.length > 0 || selection.hasPath)
      for (const real of unsure) omissions.note("ignored", selection.show(real));
    return inBuffers.filter((real) => !unsure.has(real));
  }

  private async hitsOf(output: FileOutput): Promise<Hit[] | undefined> {
    const { search, selection, omissions, namesOnly, signal } = this.parts;
    const inBuffer = (await this.bufferHits)?.get(output.path);
    const obstacle = inBuffer ? undefined : whyNotShown(output);
    if (!obstacle) return namesOnly ? [] : (inBuffer ?? hitsIn(output) ?? searchOne(search, output.path, signal));
    omissions.note(obstacle, selection.show(output.path));
    return undefined;
  }

  /** What is denied, or was not asked for, is not even named. */
  private noteComplaint(complaint: string): void {
    const { selection, omissions } = this.parts;
    const [, real, reason] = /^(.*): ([^:]*) \(os error \d+\)$/s.exec(complaint) ?? [];
    if (real === undefined || !selection.walkOf(real)) return omissions.note("unreadable", complaint);
    const isFile = tryTo(() => statOf(real))?.isFile();
    if (isFile ? selection.takes(real) : !selection.isDenied(real, true) && !selection.isDenied(real))
      omissions.note("unreadable", `${selection.show(real)} (${reason})`);
  }

  private fileOf(real: string): FilePath {
    return { real, given: real, shown: this.parts.selection.show(real) };
  }
}

/** Asked only of the files to be shown: ripgrep's own size limit costs a system call for every file. */
function whyNotShown({ path, hasNul }: FileOutput): Reason | undefined {
  const stats = tryTo(() => statOf(path));
  if (!stats) return "badName";
  if (stats.size > MAX_FILE_BYTES) return "tooLarge";
  if (utf16Encoding(headOf(path, 2))) return "utf16";
  return hasNul ? "binary" : undefined;
}
