import { git as plainGit, readBlobs } from "../platform/git.ts";
import { Lines } from "../text/lines.ts";
import { type Content, MOST_FILE_BYTES } from "./copies.ts";
import { usualMode } from "./look.ts";
import type { PrivateGit } from "./private-git.ts";

interface TreeEntry {
  readonly mode: string;
  readonly id: string;
  readonly size: number;
}

export type Tree = ReadonlyMap<string, TreeEntry>;

/** More names than this are not put on a command line. */
const MOST_NAMES = 200;

/** The files of a checkout's commits, as they were on disk. */
export class Committed {
  private readonly git: PrivateGit;

  constructor(git: PrivateGit) {
    this.git = git;
  }

  /** The names that differ between two commits. */
  async differences(from: string | undefined, to: string | undefined): Promise<string[]> {
    if (from === to) return [];
    const args = from && to ? ["diff-tree", "--no-renames", from, to] : ["ls-tree", (from ?? to)!];
    return this.git.list([args[0]!, "-r", "-z", "--name-only", ...args.slice(1)]);
  }

  /** A name that the commit lacks is left out. `modes` has those that git does not know. */
  async contents(
    commit: string | undefined,
    names: readonly string[],
    modes: ReadonlyMap<string, number>,
  ): Promise<Map<string, Content>> {
    if (commit === undefined || names.length === 0) return new Map();
    const pathspec = names.length <= MOST_NAMES ? ["--", ...names] : [];
    const [tree, sizes] = await Promise.all([this.treeOf(commit, pathspec), this.sizesOnDisk(pathspec)]);
    const found = names.filter((name) => tree.has(name));
    const small = found.filter((name) => tree.get(name)!.size <= MOST_FILE_BYTES);
    const ids = small.map((name) => tree.get(name)!.id);
    const blobs = new Map(readBlobs(this.git.checkout!, ids).map((blob, i) => [small[i]!, blob]));
    const sizeOf = (name: string): number | undefined => sizes.get(`${tree.get(name)!.id} ${name}`);
    const conversions = await this.conversionsOf(small.filter((name) => !sizeOf(name)));

    return new Map(
      found.map((name): [string, Content] => {
        const [{ mode }, blob] = [tree.get(name)!, blobs.get(name)];
        if (mode === "120000") return [name, { linkTarget: blob?.toString(), lines: blob && Lines.EMPTY }];
        const bytes = blob && asOnDisk(blob, sizeOf(name), conversions.get(name));
        return [name, { mode: modes.get(name) ?? usualMode(mode === "100755"), lines: bytes && Lines.ofFile(bytes) }];
      }),
    );
  }

  private async treeOf(commit: string, pathspec: readonly string[]): Promise<Tree> {
    const entries = await this.git.list(["ls-tree", "-r", "-l", "-z", commit, ...pathspec]);
    return new Map(
      entries.flatMap((entry) => {
        const [, mode, id, size, name] = /^(\d+) blob (\w+) +(\d+)\t(.*)$/s.exec(entry) ?? [];
        return name === undefined ? [] : [[name, { mode: mode!, id: id!, size: Number(size) }] as const];
      }),
    );
  }

  /** By object and name. The index has the size that each file had when it was last clean. */
  private async sizesOnDisk(pathspec: readonly string[]): Promise<Map<string, number>> {
    const listing = (await this.git.run(["ls-files", "--stage", "--debug", "-z", ...pathspec])).toString();
    const entries = listing.matchAll(/^\d+ (\w+) \d\t([^\0]*)\0(?:.*\n){4} {2}size: (\d+)/gm);
    return new Map([...entries].map(([, id, name, size]) => [`${id} ${name}`, Number(size)]));
  }

  private async conversionsOf(names: readonly string[]): Promise<Map<string, Conversion>> {
    const conversions = new Map<string, Conversion>();
    if (names.length === 0) return conversions;
    const autocrlf = plainGit(this.git.checkout!, ["config", "--get", "core.autocrlf"])?.toString().trim() === "true";
    const attributes = ["filter", "working-tree-encoding", "ident", "eol", "text"];
    const input = names.map((name) => `${name}\0`).join("");
    const answers = await this.git.list(["check-attr", "-z", "--stdin", ...attributes], undefined, input);
    for (const [i, name] of names.entries()) {
      const [filter, encoding, ident, eol, text] = attributes.map(
        (_, k) => answers[3 * (i * attributes.length + k) + 2],
      );
      if ([filter, encoding, ident].some((value) => value !== "unspecified" && value !== "unset"))
        conversions.set(name, "unknown");
      else if (text !== "unset" && (eol === "crlf" || (autocrlf && eol !== "lf"))) conversions.set(name, "crlf");
    }
    return conversions;
  }
}

type Conversion = "crlf" | "unknown";

/** A clean file's bytes are not always git's. Nothing if a filter made them, as with LFS. */
function asOnDisk(blob: Buffer, size: number | undefined, conversion: Conversion | undefined): Buffer | undefined {
  if (size ? size === blob.length : !conversion) return blob;
  const withCrlf = blob.includes(0)
    ? blob
    : Buffer.from(blob.toString("latin1").replaceAll(/\r?\n/g, "\r\n"), "latin1");
  return (size ? size === withCrlf.length : conversion === "crlf") ? withCrlf : undefined;
}
