import fs from "node:fs";
import path from "node:path";
import { Refusal } from "../text/refusal.ts";
import { pointedConfigFiles } from "./config-pointers.ts";
import { ownFolders, VERSION_CONTROL_FOLDERS } from "../platform/folders.ts";
import { expandHome, type FilePath, isInside, realPath } from "../platform/paths.ts";
import { fileKey } from "../platform/same-file.ts";
import { RuleList } from "./rule-list.ts";
import type { Settings } from "./settings.ts";
import { swallow } from "../platform/debug-log.ts";

type ListName = "denyPaths" | "secretScan";

/** As an editor's server publishes them. The first release reads only the four settings, so those must bind alone. */
export interface PolicyRules extends Pick<Settings, "allowPaths" | ListName | "confirm"> {
  /** The lists apart, where several config files gave one each: a `!` in one must not lift a rule of another. */
  readonly lists?: readonly Pick<Settings, ListName>[];
  /** Why the person's rules are not known. Every path is then denied. */
  readonly unreadable?: string;
}

type Spellings = Pick<FilePath, "real" | "given">;

/** Which files one workspace exposes, and on what terms. */
export class Policy {
  /** Real paths. Relative paths start at the first. */
  readonly roots: readonly string[];
  readonly rules: PolicyRules;
  /** The roots, and the real folders of `allowPaths`. */
  readonly folders: readonly string[];
  private readonly compiled: Record<ListName, Map<string, RuleList[]>> = {
    denyPaths: new Map(),
    secretScan: new Map(),
  };

  constructor(roots: readonly string[], rules: PolicyRules) {
    const { allowPaths, denyPaths, secretScan, confirm, lists, unreadable } = rules;
    this.roots = roots;
    this.rules = unreadable
      ? { allowPaths, denyPaths: ["**"], secretScan, confirm: true, unreadable }
      : { allowPaths, denyPaths, secretScan, confirm, ...(lists && { lists }) };
    this.folders = [
      ...roots,
      ...allowPaths.flatMap((folder) => realOrNothing(path.resolve(roots[0] ?? "/", expandHome(folder)))),
    ];
  }

  covers(real: string): boolean {
    return this.folders.some((folder) => isInside(real, folder));
  }

  /** Whether a file beneath the folder can be covered. */
  reachesInto(folder: string): boolean {
    return this.covers(folder) || this.folders.some((own) => isInside(own, folder));
  }

  /** With no root there is no workspace to speak of, so what the person has open stands in for it. */
  admits(real: string, isOpen: boolean): boolean {
    return this.covers(real) || (isOpen && this.roots.length === 0);
  }

  denies(file: Spellings, isFolder = false): boolean {
    return this.matches("denyPaths", file, isFolder);
  }

  scans(file: Spellings): boolean {
    return this.matches("secretScan", file, false);
  }

  private matches(name: ListName, { real, given }: Spellings, isFolder: boolean): boolean {
    if (this.rules[name].length === 0) return false;
    // A rule that is written through a link can name a file outside the folder that it starts at.
    const matchesPath = (file: string): boolean =>
      [...this.folders, ...(this.covers(file) ? [] : [path.parse(file).root])].some((base) =>
        this.listsAt(name, base).some((list) => list.matches(file, isFolder)),
      );
    return matchesPath(real) || (given !== real && matchesPath(given));
  }

  private listsAt(name: ListName, base: string): RuleList[] {
    const lists =
      this.compiled[name].get(base) ?? (this.rules.lists ?? [this.rules]).map((each) => new RuleList(each[name], base));
    this.compiled[name].set(base, lists);
    return lists;
  }
}

/** Some places are closed to writing under any settings. */
export function checkWritable({ real }: Pick<FilePath, "real">): void {
  const parts = real.toLowerCase().split(path.sep);
  const tool = VERSION_CONTROL_FOLDERS.find((name) => parts.includes(name));
  if (tool) throw new Refusal("E_FORBIDDEN", `Files under ${tool} cannot be changed. Use ${tool.slice(1)} itself.`);
  if (realOwnFolders().some((folder) => isInside(fileKey(real), fileKey(folder))))
    throw new Refusal("E_FORBIDDEN", "This tool cannot change its own settings or sockets. Ask the person to.");
  if (
    process.platform === "win32" &&
    real
      .split(path.sep)
      .slice(1)
      .some((name) => RESERVED_ON_WINDOWS.test(name))
  )
    throw new Refusal("E_BAD_SHAPE", "Windows reserves this name, or changes it. Choose another.");
  if (wouldCreateWindowsName(real))
    throw new Refusal("E_BAD_SHAPE", "This is a Windows path, and no such file exists. Use / and no drive letter.");
}

const RESERVED_ON_WINDOWS = /^(?:con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³])(?: *\.|$)|[. ]$|[<>:"|?*]/i;

function wouldCreateWindowsName(real: string): boolean {
  if (process.platform === "win32") return false;
  const throughLastSuchName = /^.*(?:\\[^/]*|\/[a-z]:(?=\/))/is.exec(real)?.[0];
  return throughLastSuchName !== undefined && !fs.existsSync(throughLastSuchName);
}

let own: { key: string; real: string[] } | undefined;

function realOwnFolders(): string[] {
  const pointed = pointedConfigFiles().flatMap(({ file }) => [file, path.dirname(file)]);
  const key = pointed.join("\0");
  if (own?.key !== key) own = { key, real: [...ownFolders(), ...pointed].flatMap(realOrNothing) };
  return own.real;
}

/** A folder that cannot be resolved holds nothing that could be reached. */
function realOrNothing(folder: string): string[] {
  try {
    return [realPath(folder)];
  } catch (error) {
    swallow(error);
    return [];
  }
}
