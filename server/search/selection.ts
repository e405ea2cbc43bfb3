import type { Scope } from "../editors/scope.ts";
import { type FilePath, isInside, relativeTo, showPath } from "../platform/paths.ts";
import { Include } from "./include.ts";
import type { Omissions } from "./omissions.ts";
import { Walk } from "./walk.ts";

interface Choice {
  readonly start: FilePath | undefined;
  readonly include: readonly string[];
  readonly noIgnore: boolean;
}

/** Which files a search of folders asks for, and which of them are searched in an editor's buffer. */
export class Selection {
  readonly walks: readonly Walk[];
  readonly include: Include;
  readonly noIgnore: boolean;
  readonly hasPath: boolean;
  readonly inBuffers: ReadonlySet<string>;
  /** They narrow a walk, and never widen it. */
  readonly walkArguments: readonly string[];
  private readonly scope: Scope;
  private readonly start: FilePath | undefined;
  private readonly root: string | undefined;

  constructor(scope: Scope, { start, include, noIgnore }: Choice) {
    const { roots } = scope.rules.policy;
    this.scope = scope;
    this.start = start;
    this.root = roots[0];
    this.walks = (start ? [start.real] : outermost(roots)).map((folder) => new Walk(folder, roots));
    for (const { folder } of this.walks) scope.rules.requireKnownBeneath(folder);
    this.include = new Include(include, this.root);
    this.noIgnore = noIgnore;
    this.hasPath = start !== undefined;
    const { extension } = this.include;
    this.walkArguments = [
      ...(noIgnore ? ["--no-ignore"] : []),
      ...(extension ? [`--type-add=wanted:*.${extension}`, "--type=wanted"] : []),
    ];
    this.inBuffers = new Set(this.openFiles().filter((real) => this.takes(real)));
  }

  show(real: string): string {
    return showPath(real, this.root);
  }

  /** If the file is known to have matches, `omissions` learns of a reason that the caller would not expect. */
  takes(real: string, omissions?: Omissions): boolean {
    const walk = this.walkOf(real);
    if (walk ? walk.skips(real) : this.walks.length > 0) return false;
    const names = walk ? [relativeTo(walk.folder, real), ...(this.start ? [this.show(real)] : [])] : [real.slice(1)];
    const isIncluded = this.include.takes(names);
    if ((!isIncluded && !(omissions && this.include.namesFolderOf(names))) || this.isDenied(real)) return false;
    const worktree = walk?.worktreeOf(real);
    if (worktree) omissions?.note("worktree", this.show(worktree));
    else if (!isIncluded) omissions?.note("folderGlob", this.show(real));
    return isIncluded && !worktree;
  }

  /** By its real path, and by the one through the link that the search may have started at. */
  isDenied(real: string, isFolder = false): boolean {
    const { start } = this;
    const given = start && isInside(real, start.real) ? start.given + real.slice(start.real.length) : real;
    return this.scope.rules.denies({ real, given }, isFolder);
  }

  walkOf(real: string): Walk | undefined {
    return this.walks.find(({ folder }) => isInside(real, folder));
  }

  /** With no folder to search, the open files are all there is. */
  private openFiles(): string[] {
    const { editors, rules } = this.scope;
    return editors.all.flatMap((editor) =>
      [...editor.openFiles()]
        .filter(([real, { unsaved, recoded }]) => (this.walks.length === 0 ? rules.admits(real) : unsaved || recoded))
        .map(([real]) => real),
    );
  }
}

const outermost = (folders: readonly string[]): string[] =>
  [...new Set(folders)].filter((folder) => !folders.some((other) => other !== folder && isInside(folder, other)));
