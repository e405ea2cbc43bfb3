import type { Scope } from "../../editors/scope.ts";
import { type FilePath, isInside, relativeTo, showPath } from "../../platform/paths.ts";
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
  readonly noIgnore: boolean;
  readonly hasPath: boolean;
  readonly inBuffers: ReadonlySet<string>;
  /** They narrow a walk, and never widen it. */
  readonly walkArguments: readonly string[];
  private readonly scope: Scope;
  private readonly start: FilePath | undefined;
  private readonly roots: readonly string[];
  /** An absolute glob means something else under each root. */
  private readonly includes: Map<Walk | undefined, Include>;

  constructor(scope: Scope, { start, include, noIgnore }: Choice) {
    const { roots } = scope.rules.policy;
    this.scope = scope;
    this.start = start;
    this.roots = roots;
    // A root inside another has a walk of its own, since the outer one may ignore it.
    const innermostFirst = [...new Set(roots)].toSorted((a, b) => b.length - a.length);
    this.walks = (start ? [start.real] : innermostFirst).map((folder) => new Walk(folder, roots));
    for (const { folder } of this.walks) scope.rules.requireKnownBeneath(folder);
    this.includes = new Map([undefined, ...this.walks].map((walk) => [walk, new Include(include, walk?.top)]));
    this.noIgnore = noIgnore;
    this.hasPath = start !== undefined;
    const { extension } = this.includeOf();
    this.walkArguments = [
      ...(noIgnore ? ["--no-ignore"] : []),
      ...(extension ? [`--type-add=wanted:*.${extension}`, "--type=wanted"] : []),
    ];
    this.inBuffers = new Set(this.openFiles().filter((real) => this.takes(real)));
  }

  show(real: string): string {
    return showPath(real, this.roots[0]);
  }

  includeOf(walk?: Walk): Include {
    return this.includes.get(walk)!;
  }

  /** If the file is known to have matches, `omissions` learns of a reason that the caller would not expect. */
  takes(real: string, omissions?: Omissions): boolean {
    const walk = this.walkOf(real);
    if (walk ? walk.skips(real) : this.walks.length > 0) return false;
    const include = this.includeOf(walk);
    const names = walk ? this.namesOf(real, walk) : [real.slice(1)];
    const isIncluded = include.takes(names);
    if ((!isIncluded && !(omissions && include.namesFolderOf(names))) || this.isDenied(real)) return false;
    const worktree = walk?.worktreeOf(real);
    if (worktree) omissions?.note("worktree", this.show(worktree));
    else if (!isIncluded) omissions?.note("folderGlob", this.show(real));
    return isIncluded && !worktree;
  }

  isDenied(real: string, isFolder = false): boolean {
    return this.scope.rules.denies({ real, given: this.asGiven(real) }, isFolder);
  }

  walkOf(real: string): Walk | undefined {
    return this.walks.find(({ folder }) => isInside(real, folder));
  }

  /** The path through the link that the search may have started at. */
  private asGiven(real: string): string {
    const { start } = this;
    return start && isInside(real, start.real) ? start.given + real.slice(start.real.length) : real;
  }

  /** From the searched folder, and from each root above the file. */
  private namesOf(real: string, { folder }: Walk): string[] {
    const names = new Set([relativeTo(folder, real)]);
    for (const file of [real, this.asGiven(real)])
      for (const root of this.roots) if (isInside(file, root)) names.add(relativeTo(root, file));
    return [...names];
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
