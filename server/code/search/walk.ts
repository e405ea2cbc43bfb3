import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { VERSION_CONTROL_FOLDERS } from "../../platform/folders.ts";
import { ancestorsOf, isInside, realPath, relativeTo } from "../../platform/paths.ts";
import { pathSplitter } from "./output.ts";
import { ripgrep, type Run } from "./ripgrep.ts";
import { tryTo } from "../../platform/system-error.ts";
import { getOrMake } from "../../text/maps.ts";

/** One folder to search, and what decides which of its files are visited. */
export class Walk {
  readonly folder: string;
  /** The workspace root that holds the folder, or else the folder itself. */
  readonly top: string;
  private readonly roots: readonly string[];
  private readonly worktrees = new Map<string, string | undefined>();

  constructor(folder: string, roots: readonly string[]) {
    this.folder = folder;
    this.top = roots.find((root) => isInside(folder, root)) ?? folder;
    this.roots = roots;
  }

  /** Globs in `args` start at `top`. Returns ripgrep's complaints. */
  run(args: readonly string[], onOutput: Run["onOutput"], signal: AbortSignal): Promise<string[]> {
    const skipped = [...VERSION_CONTROL_FOLDERS, ".hashline-*.lock*"].map((name) => `--glob=!${name}`);
    const ignoring = args.includes("--no-ignore") ? [] : this.ignoreArguments();
    const all = ["--hidden", "--null", ...ignoring, ...args, ...skipped, "--", this.folder];
    return ripgrep({ args: all, cwd: this.top, onOutput, signal });
  }

  /** For `args` that make ripgrep list files. The callback returns true once it has had enough. */
  list(args: readonly string[], onFile: (real: string) => boolean | void, signal: AbortSignal): Promise<string[]> {
    return this.run(args, pathSplitter(onFile), signal);
  }

  /** Whether the file is one that no walk from here visits, whatever the ignore rules say. */
  skips(real: string): boolean {
    return relativeTo(this.folder, real)
      .split("/")
      .some((part) => VERSION_CONTROL_FOLDERS.includes(part));
  }

  /** The git worktree beneath the folder that holds the file. It is another branch, unless it is a root too. */
  worktreeOf(real: string): string | undefined {
    const folder = path.dirname(real);
    if (folder.length <= this.folder.length || this.roots.includes(folder)) return undefined;
    return getOrMake(
      this.worktrees,
      folder,
      () => this.worktreeOf(folder) ?? (isWorktree(folder) ? folder : undefined),
    );
  }

  /** Outside a repository the workspace's own ignore files still count, and those above it do not. */
  private ignoreArguments(): string[] {
    if (this.isInRepository()) return [];
    const between = ancestorsOf(this.folder).filter((folder) => folder !== this.folder && isInside(folder, this.top));
    const files = between.toReversed().flatMap((folder) => IGNORE_FILES.map((name) => path.join(folder, name)));
    const named = files.filter((file) => fs.existsSync(file)).map((file) => `--ignore-file=${file}`);
    return ["--no-require-git", "--no-ignore-parent", ...named];
  }

  /** A repository of dotfiles ignores nearly all of the home folder, and has no say over the projects in it. */
  private isInRepository(): boolean {
    const repository = ancestorsOf(this.folder).find((folder) => fs.existsSync(path.join(folder, ".git")));
    return repository !== undefined && (isInside(repository, this.top) || repository !== realPath(os.homedir()));
  }
}

const IGNORE_FILES = [".gitignore", ".ignore", ".rgignore"];

/** A submodule has a .git file too, but is part of this checkout. */
function isWorktree(folder: string): boolean {
  const marker = path.join(folder, ".git");
  const text = tryTo(() => fs.statSync(marker, { throwIfNoEntry: false })?.isFile() && fs.readFileSync(marker, "utf8"));
  return /^gitdir:.*(?<![\\/]modules)[\\/]worktrees[\\/][^\\/]+[\\/]?\s*$/.test(text || "");
}
