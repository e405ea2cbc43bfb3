import os from "node:os";
import path from "node:path";
import { Refusal } from "../text/refusal.ts";
import { ownFolders } from "../platform/folders.ts";
import { globMatcher } from "./globs.ts";
import { type FilePath, isInside, realPath, relativeTo } from "../platform/paths.ts";
import type { Settings } from "./settings.ts";

export type PolicyRules = Pick<Settings, "allowPaths" | "denyPaths" | "secretScan" | "confirm">;

type Spellings = Pick<FilePath, "real" | "given">;

/** Which files one workspace exposes, and on what terms. */
export class Policy {
  /** Real paths. Relative paths start at the first. */
  readonly roots: readonly string[];
  readonly rules: PolicyRules;
  private readonly folders: readonly string[];
  private readonly matchesDenied: (path: string) => boolean;
  private readonly matchesScanned: (path: string) => boolean;

  constructor(roots: readonly string[], { allowPaths, denyPaths, secretScan, confirm }: PolicyRules) {
    this.roots = roots;
    this.rules = { allowPaths, denyPaths, secretScan, confirm };
    this.folders = [
      ...roots,
      ...allowPaths.flatMap((folder) => realOrNothing(path.resolve(roots[0] ?? "", expandHome(folder)))),
    ];
    this.matchesDenied = this.matcher(denyPaths);
    this.matchesScanned = this.matcher(secretScan);
  }

  covers(real: string): boolean {
    return this.folders.some((folder) => isInside(real, folder));
  }

  /** With no root there is no workspace to speak of, so what the person has open stands in for it. */
  admits(real: string, isOpen: boolean): boolean {
    return this.covers(real) || (isOpen && this.roots.length === 0);
  }

  denies(file: Spellings): boolean {
    return this.matchesDenied(file.real) || (file.given !== file.real && this.matchesDenied(file.given));
  }

  scans(file: Spellings): boolean {
    return this.matchesScanned(file.real) || (file.given !== file.real && this.matchesScanned(file.given));
  }

  /** Only an absolute glob sees the folders above a root: "build" must not deny all of /build/project. */
  private matcher(globs: readonly string[]): (file: string) => boolean {
    if (globs.length === 0) return () => false;
    let matchers: Record<"absolute" | "relative", (path: string) => boolean> | undefined;
    return (file) => {
      const { absolute, relative } = (matchers ??= {
        absolute: globMatcher(globs.map(expandHome).filter((glob) => path.isAbsolute(glob))),
        relative: globMatcher(globs.map((glob) => glob.replace(/^\//, "./"))),
      });
      const holders = this.folders.filter((folder) => isInside(file, folder));
      const bases = holders.length > 0 ? holders : [path.parse(file).root];
      return absolute(file) || bases.some((base) => relative(relativeTo(base, file)));
    };
  }
}

let realOwnFolders: string[] | undefined;

/** Some places are closed to writing under any settings. */
export function checkWritable({ real }: Pick<FilePath, "real">): void {
  if (real.toLowerCase().split(path.sep).includes(".git")) {
    throw new Refusal("E_FORBIDDEN", "Files under .git cannot be changed. Use git itself.");
  }
  realOwnFolders ??= ownFolders().flatMap(realOrNothing);
  if (realOwnFolders.some((folder) => isInside(real, folder))) {
    throw new Refusal("E_FORBIDDEN", "This tool cannot change its own settings or sockets. Ask the person to.");
  }
}

const expandHome = (text: string): string => text.replace(/^~(?=$|\/)/, () => os.homedir());

/** A folder that cannot be resolved holds nothing that could be reached. */
function realOrNothing(folder: string): string[] {
  try {
    return [realPath(folder)];
  } catch {
    return [];
  }
}
