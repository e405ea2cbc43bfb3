import path from "node:path";
import { MAX_ALTERNATIVES, PatternList, patternsOf } from "../../config/globs.ts";
import { fileKey } from "../../platform/same-file.ts";
import { messageOf, Refusal } from "../../text/refusal.ts";

const EXACT_CASE = { ignoreCase: false };

/**
 * Picks files as `rg -g` does: the last glob that matches a file decides, and a `!` glob also shuts out folders.
 * Ripgrep's own --glob would bring ignored files back, and knows nothing of buffers.
 */
export class Include {
  /** The patterns that ask for files, with their braces expanded. */
  readonly wanted: readonly string[];
  /** The one ending, such as "ts", that every wanted file has. */
  readonly extension: string | undefined;
  private readonly files: PatternList;
  private readonly shutFolders: PatternList;
  private readonly wantedFolders: PatternList;

  constructor(globs: readonly string[], root: string | undefined) {
    const lines = linesOf(globs, root);
    this.wanted = lines.filter((line) => !line.startsWith("!"));
    this.extension = this.wanted.length === 1 ? /^(?:\*\*\/)?\*\.(\w+)$/.exec(this.wanted[0]!)?.[1] : undefined;
    // In a .gitignore, a line that matches a folder covers what is in it. The last line turns that off.
    this.files = new PatternList(lines.length > 0 ? [...lines, "!*/"] : [], EXACT_CASE);
    const inverted = lines.map((line) => (line.startsWith("!") ? line.slice(1) : `!${line}`));
    this.shutFolders = new PatternList(inverted, EXACT_CASE);
    this.wantedFolders = new PatternList(this.wanted, EXACT_CASE);
  }

  /** A file can have several names, such as from the searched folder and from the root. */
  takes(names: readonly string[]): boolean {
    const verdicts = names.map((name) => this.verdictOn(name));
    return !verdicts.includes(false) && (this.wanted.length === 0 || verdicts.includes(true));
  }

  /** Whether a glob names one of the file's folders, and was likely meant to cover the file. */
  namesFolderOf(names: readonly string[]): boolean {
    return names.some((name) => this.verdictOn(name) === undefined && this.wantedFolders.verdictOn(folderOf(name)));
  }

  private verdictOn(name: string): boolean | undefined {
    return this.shutFolders.verdictOn(folderOf(name)) ? false : this.files.verdictOn(name);
  }
}

const folderOf = (name: string): string => name.slice(0, name.lastIndexOf("/") + 1);

/** What else a model may mean by a glob: a list with commas, a folder named [id], or either form of an accent. */
function readingsOf(written: string): string[] {
  const glob = process.platform === "win32" ? written.replaceAll("\\", "/") : written;
  const items =
    /[{}[\]\\]/.test(glob) || !glob.includes(",")
      ? []
      : glob
          .split(",")
          .map((item) => item.trim())
          .filter(Boolean);
  const spelled = [glob, ...items].flatMap((each) => [
    each,
    each.replaceAll(/(?<=^|\/)\[+[.\w-]{2,}\]+(?=$|[/.])/g, (name) => name.replaceAll(/[[\]]/g, "\\$&")),
  ]);
  return [...new Set(spelled.flatMap((each) => [each, each.normalize("NFC"), each.normalize("NFD")]))];
}

/** Whether the glob is an absolute one under the root, however the root is spelled in it. */
const startsAt = (root: string, glob: string): boolean =>
  path.isAbsolute(glob) &&
  glob[root.length] === "/" &&
  fileKey(path.resolve(glob.slice(0, root.length))) === fileKey(root);

function linesOf(globs: readonly string[], root: string | undefined): string[] {
  const lines: string[] = [];
  for (const glob of globs.flatMap(readingsOf)) {
    const sign = glob.startsWith("!") ? "!" : "";
    const bare = glob.slice(sign.length);
    const rooted = root && startsAt(root, bare) ? bare.slice(root.length) : bare;
    try {
      // To ripgrep, braces with one choice are a choice too.
      const patterns = patternsOf(rooted.replaceAll(/(?<!\\)\{([^{},\\]*)\}/g, "$1"));
      // A slash in one choice ties them all to the top.
      const isTied = /\/./.test(rooted.trimEnd());
      for (const pattern of patterns) {
        const line = isTied && !/\/./.test(pattern) ? `/${pattern}` : pattern.replace(/^\.\//, "/");
        lines.push(sign + line.replace(/^[#!]/, "\\$&"));
      }
      if (lines.length > MAX_ALTERNATIVES) throw new Error(`the list gives over ${MAX_ALTERNATIVES} patterns`);
    } catch (error) {
      const shown = JSON.stringify(glob.slice(0, 80));
      throw new Refusal("E_BAD_PATTERN", `In "include", ${shown} is not a valid glob: ${messageOf(error)}.`);
    }
  }
  return lines;
}
