import { expand } from "brace-expansion";
import ignore, { type Ignore } from "ignore";

const MAX_GLOB_LENGTH = 4096;
export const MAX_ALTERNATIVES = 1000;
/** Each one multiplies the ways in which a path can be tried by its depth. */
const MAX_INNER_GLOBSTARS = 3;

/**
 * The .gitignore patterns that a glob stands for, one for each choice in its braces.
 * Throws the reason if it is malformed, or could take long to match.
 */
export function patternsOf(glob: string): string[] {
  if (glob.length > MAX_GLOB_LENGTH) throw new Error(`it is over ${MAX_GLOB_LENGTH} characters long`);
  const syntax = glob.replaceAll(/\\.|\[[!^]?\]?(?:\\.|[^\\\]])*\]/gs, "x");
  if (syntax.includes("[")) throw new Error("a [ is never closed");
  if (syntax.split("{").length > syntax.split("}").length) throw new Error("a { is never closed");
  if (syntax.endsWith("\\")) throw new Error("it ends in a backslash");

  // The library reads braces as a shell does: it drops one backslash of two, and takes ${ for a variable.
  const quoted = glob.replaceAll(/\\.|\$(?=\{)/gs, (text) => ({ "\\\\": "\\\\\\\\", $: "[$]" })[text] ?? text);
  const choices = syntax.includes("{") ? expand(quoted, { max: MAX_ALTERNATIVES + 1 }) : [glob];
  if (choices.length > MAX_ALTERNATIVES) throw new Error(`its braces give over ${MAX_ALTERNATIVES} patterns`);
  const patterns = choices.map((choice) => choice.replaceAll(/(?<=^|\/)(?:\*{2,}\/)+/g, "**/"));
  if (patterns.some((pattern) => pattern.split("/**/").length > MAX_INNER_GLOBSTARS + 1))
    throw new Error(`it has /**/ more than ${MAX_INNER_GLOBSTARS} times`);
  return [...new Set(patterns)].filter((pattern) => pattern.trim() !== "");
}

export const escapeGlob = (text: string): string => text.replaceAll(/[\\*?[\]{} ]/g, "\\$&");

const VERDICTS_KEPT = 10_000;

/** Lines of a .gitignore. Paths are relative, with forward slashes, and a folder's ends in one. */
export class PatternList {
  private readonly lines: readonly string[];
  private readonly ignorecase: boolean;
  private compiled: Ignore | undefined;
  private uses = 0;

  constructor(lines: readonly string[], { ignoreCase }: { ignoreCase: boolean }) {
    this.lines = lines;
    this.ignorecase = ignoreCase;
  }

  /** True if the path is matched, false if a `!` line has the last word, and undefined if no line applies. */
  verdictOn(path: string): boolean | undefined {
    if (this.lines.length === 0 || path === "") return undefined;
    // The library remembers every path that it is asked about.
    if (this.uses++ % VERDICTS_KEPT === 0) this.compiled = undefined;
    this.compiled ??= ignore({ ignorecase: this.ignorecase, allowRelativePaths: true }).add(this.lines);
    const { ignored, unignored } = this.compiled.test(path);
    return ignored || (unignored ? false : undefined);
  }
}
