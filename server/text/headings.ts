import type { Lines } from "./lines.ts";

const KEYWORD =
  /^(?:[\w@]+(?:\([\w: ]*\))? +)*?(?:class|def|defp|enum|fn|fun|func|function\*?|impl|interface|module|namespace|struct|sub|trait)\b[ <(]|^\((?:cl-)?def/;
/** A name with its parameters, or one that is given a function. */
const SIGNATURE =
  /^[\w:<>,*&[\]?~#. ]*[\w>] ?\([^;"']*[{(,)]$|^(?:\w+ )*[\w.]+(?::.*)? = (?:async )?(?:function\b|\(.*=>|\w+ =>)/;
const CALL = /^[\w.]+\(.*(?:[^{]|=> \{)$|^[\w.]+\($/;
const STATEMENT = /^(?:await|case|catch|do|elif|else|for|foreach|if|match|new|return|switch|throw|try|while|with)\b/;
const LONGEST = 200;
const MOST_SHOWN = 60;

/**
 * For each of these lines, which must rise, the first line of the function, class or Markdown section that holds it. It
 * goes by indentation and the look of a line, as git does, since parsing every file of a view would take too long.
 */
export function headingsOf(text: Lines, name: string, lines: readonly number[]): (string | undefined)[] {
  const isMarkdown = /\.(?:md|markdown)$/i.test(name);
  const open: { depth: number; text: string }[] = [];
  const startOf = (line: number): string =>
    text.bytes.toString("utf8", text.offset(line), Math.min(text.contentEnd(line), text.offset(line) + LONGEST));
  let next = 1;
  return lines.map((wanted) => {
    for (; next < wanted && next <= text.count; next++) {
      const line = startOf(next);
      const depth = isMarkdown ? (/^#+ /.test(line) ? 0 : -1) : depthOf(line);
      if (depth < 0) continue;
      while (open.length > 0 && open.at(-1)!.depth >= depth) open.pop();
      open.push({ depth, text: line.trim() });
    }
    const depth = isMarkdown || wanted > text.count ? Infinity : startOf(wanted).search(/\S|$/);
    const isBlank = wanted <= text.count && startOf(wanted).trim() === "";
    const heading = open.findLast((each) => isMarkdown || ((each.depth < depth || isBlank) && declares(each.text)));
    return heading?.text.replace(/ *[{:]$/, "").slice(0, MOST_SHOWN);
  });
}

/** Negative for a line that opens and closes nothing: a blank one, a lone brace, or the end of long parameters. */
const depthOf = (line: string): number => (/^\s*(?:$|\{\s*$|\).*[{:]\s*$)/.test(line) ? -1 : line.search(/\S/));

const declares = (line: string): boolean =>
  !STATEMENT.test(line) && (KEYWORD.test(line) || (SIGNATURE.test(line) && !CALL.test(line)));
