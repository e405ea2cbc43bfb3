import type { Policy } from "../config/policy.ts";
import { Workspace } from "../config/workspace.ts";
import { swallow } from "../platform/debug-log.ts";
import { digestOfBytes } from "../text/digest.ts";
import { compileRules } from "./rules.ts";
import { SettingsFiles } from "./settings-files.ts";
import { HOSTS } from "./table.ts";

/** The files that the person has kept from agents, by our settings or any host's. They are never copied. */
export interface DeniedFiles {
  /** The path is real. While our own settings cannot be read, every file is denied. */
  readonly has: (real: string) => boolean;
  /** Changes with the rules. Undefined while our own settings cannot be read, which is no reason to purge anything. */
  readonly fingerprint: string | undefined;
}

/**
 * As the rules stand now. What a host hides by default is not among them, nor what is only kept from writing: a copy is
 * all that protects such a file.
 */
export function deniedFiles(
  root: string,
  policies: readonly Policy[] = [new Workspace([root]).current().policy],
): DeniedFiles {
  const sets = HOSTS.flatMap((host) => {
    try {
      // One host's broken file must not leave every agent's changes without copies, so what can be read of it binds.
      const { source = "", noRead, folders, wildcards } = host.rulesOf?.(new SettingsFiles(), root, {}) ?? {};
      const set = { source, noRead, folders, wildcards };
      return { set, rules: compileRules(set, root) };
    } catch (error) {
      return swallow(error) ?? [];
    }
  });
  const lists = [...policies.map(({ rules }) => rules.denyPaths), ...sets.map(({ set }) => set)];
  return {
    has(real) {
      const file = { real, given: real };
      return policies.some((each) => each.denies(file)) || sets.some(({ rules }) => rules.deniesReading(file, false));
    },
    fingerprint: policies.some(({ rules }) => rules.unreadable) ? undefined : digestOfBytes(JSON.stringify(lists)),
  };
}
