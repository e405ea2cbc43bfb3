import { execFile } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { swallow } from "../platform/debug-log.ts";
import { type Checkout, gitOptions, readIfThere } from "../platform/git.ts";
import { lfsFileOf, lfsPointerOf } from "../platform/lfs.ts";
import { spellName } from "../platform/raw-names.ts";
import { withEndings } from "../text/encoding.ts";
import { isBlob } from "./copies.ts";

/** Where there is no repository, nothing else would keep these out. */
const USUAL_IGNORES = "node_modules/\n.venv/\n__pycache__/\n";
/** More names than this are not put on a command line. */
const MOST_NAMES = 200;

/**
 * What a snapshot asks git about one checkout, or about a folder that has none. Names start at `top`, and have one
 * character for each byte. No question runs a program that the repository names, or writes in it.
 */
export class GitReader {
  readonly top: string;
  readonly checkout: Checkout | undefined;
  private readonly ownFolder: string;
  private readonly signal: AbortSignal;

  /** `ownFolder` is where an empty repository may be made, for the questions that need none of the person's. */
  constructor(top: string, checkout: Checkout | undefined, ownFolder: string, signal: AbortSignal) {
    this.top = top;
    this.checkout = checkout;
    this.ownFolder = ownFolder;
    this.signal = signal;
  }

  /** The names in an index of ours whose files may have changed. */
  async staleIn(indexFile: string): Promise<string[]> {
    // With no settings there are no filters, which git would run on a file that is as new as the index.
    const env = { GIT_DIR: this.emptyRepository(), GIT_CONFIG_GLOBAL: os.devNull, GIT_CONFIG_NOSYSTEM: "1" };
    return namesIn(await this.run(["diff-files", "--name-only", "-z"], "", { ...env, GIT_INDEX_FILE: indexFile }));
  }

  /** A file that git tracks is not ignored, nor is a folder that holds one. */
  async ignoredAmong(names: readonly string[]): Promise<string[]> {
    // The dot keeps a leading colon from being read as magic. With the index, each name would cost a pass over it.
    const input = names.map((name) => `./${name}\0`).join("");
    const output = await this.run(["check-ignore", "--no-index", "--stdin", "-z"], input);
    const ignored = new Set(namesIn(output).map((name) => name.slice(2)));
    const hgRules = this.checkout ? undefined : readIfThere(path.join(this.top, ".hgignore"));
    const isHgIgnored = hgRules && (await hgIgnoreOf(hgRules));
    for (const name of isHgIgnored ? names.filter((each) => isHgIgnored(spellName(each))) : []) ignored.add(name);
    if (this.checkout && ignored.size > 0) {
      for (const tracked of await this.listing(["ls-files"], [...ignored])) {
        ignored.delete(tracked);
        for (let at = tracked.indexOf("/"); at > 0; at = tracked.indexOf("/", at + 1))
          ignored.delete(tracked.slice(0, at));
      }
    }
    return [...ignored];
  }

  /** Those that a checkout converts in more than their line endings. */
  async filteredAmong(names: readonly string[]): Promise<Set<string>> {
    const args = ["check-attr", "--stdin", "-z", "filter", "ident", "working-tree-encoding"];
    const fields = namesIn(await this.run(args, names.map((name) => `${name}\0`).join("")));
    return new Set(fields.filter((_, i) => i % 3 === 0 && !["unspecified", "unset"].includes(fields[i + 2]!)));
  }

  /** The commit's files, or those of them that are named. */
  async filesOf(commit: string, names?: readonly string[]): Promise<Map<string, { mode: number; id: string }>> {
    const files = new Map<string, { mode: number; id: string }>();
    const wanted = names && new Set(names);
    for (const line of await this.listing(["ls-tree", "-r", commit], names)) {
      const tab = line.indexOf("\t");
      if (line.startsWith("blob", 7) && wanted?.has(line.slice(tab + 1)) !== false)
        files.set(line.slice(tab + 1), { mode: Number.parseInt(line, 8), id: line.slice(12, tab) });
    }
    return files;
  }

  async namesBetween(from: string, to: string): Promise<string[]> {
    return namesIn(await this.run(["diff-tree", "-r", "-z", "--name-only", "--no-renames", from, to]));
  }

  /** In one batch. An object that is gone is left out. */
  async blobs(ids: readonly string[]): Promise<Map<string, Buffer>> {
    const output = await this.run(["cat-file", "--batch"], ids.map((id) => `${id}\n`).join(""));
    const blobs = new Map<string, Buffer>();
    for (let [at, end] = [0, output.indexOf("\n")]; end > 0; end = output.indexOf("\n", at)) {
      const [id, , size] = output.toString("latin1", at, end).split(" ");
      at = end + 1 + (size ? Number(size) + 1 : 0);
      if (size) blobs.set(id!, output.subarray(end + 1, at - 1));
    }
    return blobs;
  }

  /** The commit that a new checkout had before any was made in it. */
  async baseCommit(): Promise<string | undefined> {
    const commitsIn = async (...args: string[]): Promise<string[]> =>
      (await this.run(["rev-list", ...args, "HEAD", "--"])).toString().split("\n").filter(Boolean);
    const [visited, made] = await Promise.all([commitsIn("-g"), commitsIn("-g", "--grep-reflog=^commit")]);
    if (visited.length === 0) return (await commitsIn("-1"))[0];
    return visited[made.length === 0 ? 0 : visited.lastIndexOf(made.at(-1)!) + 1];
  }

  /** Whether the blob, or what is `convertedFrom` it, is exactly these bytes, whose own id is `id`. */
  canRebuild(bytes: Buffer, id: string, blobId: string): boolean {
    if (id === blobId || (blobId.length > 40 && isBlob(bytes, blobId))) return true;
    const withLf = bytes.includes("\r\n") && !bytes.includes(0) && withEndings(bytes, "\n");
    if (withLf && isBlob(withLf, blobId)) return withEndings(withLf, "\r\n").equals(bytes);
    const pointer = lfsPointerOf(this.checkout!, bytes);
    return pointer !== undefined && isBlob(pointer, blobId);
  }

  /** What a checkout may have made of a blob: the file that LFS points at, or else the text with CRLF. */
  convertedFrom(blob: Buffer): Buffer {
    return lfsFileOf(this.checkout!, blob)?.bytes ?? withEndings(blob, "\r\n");
  }

  private async listing(args: readonly string[], names: readonly string[] | undefined): Promise<string[]> {
    const pathspec = names && names.length <= MOST_NAMES && !/[^ -~]/.test(names.join("")) ? names : [];
    return namesIn(await this.run(["--literal-pathspecs", ...args.toSpliced(1, 0, "-z"), "--", ...pathspec]));
  }

  private emptyRepository(): string {
    const folder = path.join(this.ownFolder, "git");
    if (!readIfThere(path.join(folder, "HEAD"))) {
      for (const name of ["refs", "info", "objects"])
        fs.mkdirSync(path.join(folder, name), { recursive: true, mode: 0o700 });
      fs.writeFileSync(path.join(folder, "info/exclude"), USUAL_IGNORES, { mode: 0o600 });
      fs.writeFileSync(path.join(folder, "HEAD"), "ref: refs/heads/none\n", { mode: 0o600 });
    }
    return folder;
  }

  private run(args: readonly string[], input = "", more: NodeJS.ProcessEnv = {}): Promise<Buffer> {
    const { env, ...options } = gitOptions();
    const ours = {
      GIT_DIR: this.checkout?.gitFolder ?? this.emptyRepository(),
      GIT_WORK_TREE: this.top,
      GIT_FLUSH: "0",
    };
    return new Promise((resolve, reject) => {
      const child = execFile(
        "git",
        ["-C", this.top, "--no-optional-locks", "-c", "core.fsmonitor=false", ...args],
        { ...options, env: { ...env, ...ours, ...more }, encoding: "buffer", signal: this.signal },
        // Status 1 only says that nothing is ignored.
        (error, output) => (error && error.code !== 1 ? reject(error) : resolve(output)),
      );
      child.stdin!.on("error", swallow).end(input, "latin1");
    });
  }
}

/** Mercurial's lines are regular expressions, until one of them says otherwise. One that we cannot read ignores nothing. */
async function hgIgnoreOf(text: string): Promise<(name: string) => boolean> {
  const { default: picomatch } = await import("picomatch");
  let syntax = "re";
  const patterns = text.split("\n").flatMap((line) => {
    const [, kind = syntax, rule = ""] =
      /^(?:(syntax|re|regexp|glob|rootglob):\s*)?(.*?)\s*(?:(?<!\\)#.*)?\r?$/.exec(line) ?? [];
    if (kind === "syntax") syntax = rule;
    if (kind === "syntax" || rule === "") return [];
    try {
      const glob = `${kind === "glob" ? "**/" : ""}${rule.replace(/\/$/, "")}`;
      return kind.endsWith("glob") ? picomatch.makeRe(glob, { dot: true }) : new RegExp(rule);
    } catch (error) {
      return swallow(error) ?? [];
    }
  });
  return (name) => patterns.some((pattern) => pattern.test(name) || pattern.test(`${name}/`));
}

const namesIn = (output: Buffer): string[] => output.toString("latin1").split("\0").slice(0, -1);
