import type { Policy } from "../config/policy.ts";
import { Workspace } from "../config/workspace.ts";
import { swallow } from "../platform/debug-log.ts";
import { checkoutOf } from "../platform/git.ts";
import { digestOfBytes } from "../text/digest.ts";
import type { Host, HostRule } from "./host.ts";
import { matcherOf, type PathMatcher, type PathSet } from "./path-sets.ts";
import { SettingsFiles } from "./settings-files.ts";
import { HOSTS } from "./table.ts";

/** The files that the person has kept from agents, by our settings or any host's. They are never copied. */
export interface DeniedFiles {
  /** The path is real. While our own settings cannot be read, every file is denied. */
  readonly has: (real: string) => boolean;
  /** Changes with the rules. Undefined while our own settings cannot be read, which is no reason to purge anything. */
  readonly fingerprint: string | undefined;
  /** The settings files of the hosts that deny anything. */
  readonly sources: readonly string[];
}

/**
 * As the rules stand now. What a host hides by default is not among them, nor what is only kept from writing: a copy is
 * all that protects such a file.
 */
export function deniedFiles(
  root: string,
  policies: readonly Policy[] = [new Workspace([root]).current().policy],
): DeniedFiles {
  // A host that is started in a subfolder and one that is started at the top read different files.
  const roots = [...new Set([root, checkoutOf(root)?.top ?? root])];
  const sources: string[] = [];
  const rulesIn = (host: Host, folder: string): HostRule[] => {
    // One host's broken file must not leave every agent's changes without copies, so what can be read of it binds.
    const settings = new SettingsFiles();
    const denials = (host.rulesOf?.(settings, { roots: [folder] }) ?? []).filter(
      ({ effect, access, isDefault }) => effect === "deny" && access === "read" && !isDefault,
    );
    if (denials.length > 0) sources.push(...settings.consulted);
    return denials;
  };
  const rules = HOSTS.flatMap((host) => roots.flatMap((folder) => rulesIn(host, folder)));
  const matchers = rules.flatMap(({ paths }) => readablePartsOf(paths));
  const all = JSON.stringify([policies.map((policy) => policy.rules.denyPaths), rules]);
  return {
    has: (real) =>
      policies.some((policy) => policy.denies({ real, given: real })) ||
      matchers.some((matches) => matches(real, false)),
    fingerprint: policies.some((policy) => policy.rules.unreadable) ? undefined : digestOfBytes(all),
    sources,
  };
}

function readablePartsOf(paths: PathSet): PathMatcher[] {
  try {
    return [matcherOf(paths)];
  } catch (error) {
    swallow(error);
    if (paths === "all" || !("globs" in paths) || paths.globs.length === 1) return [];
    return paths.globs.flatMap((glob) => readablePartsOf({ ...paths, globs: [glob] }));
  }
}
