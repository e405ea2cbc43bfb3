import vm from "node:vm";
import picomatch from "picomatch";
import { errorCode } from "../platform/system-error.ts";
import { Refusal } from "../text/refusal.ts";

const MATCH_MS = 1000;

/** A shell's extended glob, such as `*.@(pem|key)`. Git has none, but people's stored rules do. */
export const isExtglob = (glob: string): boolean =>
  EXTGLOB_SIGNS.some((sign) => sign.test(glob.replaceAll(/\\./gs, "x")));

/** An operator before a group, a choice in one, or a repeat after one. "*(1).pdf" is none of these. */
const EXTGLOB_SIGNS = [/(?:[@+?!]|[^/*]\*)\(.+\)/s, /\(.*\|.*\)/s, /\)[?+]|\]\+/];

/** Matches the paths that the glob names from its first character on, and all that is beneath them. */
export function extglobMatcher(glob: string): (path: string) => boolean {
  const bare = glob.replace(/\/$/, "");
  const matches = picomatch([bare, `${bare}/**`], { dot: true, nonegate: true, posix: true, flags: "s" });
  const context = vm.createContext({ matches });
  const script = new vm.Script("matches(path)");
  let stalled: Refusal | undefined;
  // These globs can backtrack for minutes, and only a script can be stopped.
  return (path) => {
    if (stalled) throw stalled;
    try {
      return script.runInContext(Object.assign(context, { path }), { timeout: MATCH_MS }) === true;
    } catch (error) {
      if (errorCode(error) !== "ERR_SCRIPT_EXECUTION_TIMEOUT") throw error;
      stalled = new Refusal("E_SETTINGS", `The rule ${glob} takes too long to match. Ask the person to simplify it.`);
      setTimeout(() => (stalled = undefined), 10 * MATCH_MS).unref();
      throw stalled;
    }
  };
}
