import type { Lines } from "./lines.ts";

const KEYWORD =
  /^(?:[\w@]+(?:\([\w: ]*\))? +)*?(?:class|def|defp|enum|fn|fun|func|function\*?|impl|interface|module|namespace|struct|sub|trait)\b[ <(]|^\((?:cl-)?def/;
/** A name with its parameters, or one that is given a function. */
const SIGNATURE =
  /^[\w:<>,*&[\]?~#. ]*[\w>] ?\((?:[^;"']*[{,)])?$|^(?:\w+ )*[\w.]+(?::.*)? = (?:async )?(?:function\b|\(.*=>|\w+ =>)/;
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
  const open: { depth: number; line: number }[] = [];
  let next = 1;
  return lines.map((wanted) => {
    for (; next < wanted && next <= text.count; next++) {
      const depth = isMarkdown ? (text.bytes[text.offset(next)] === 0x23 ? 0 : undefined) : depthOf(text, next);
      if (depth === undefined) continue;
      while (open.length > 0 && open.at(-1)!.depth >= depth) open.pop();
      open.push({ depth, line: next });
    }
    const own = (isMarkdown || wanted > text.count ? undefined : depthOf(text, wanted)) ?? Infinity;
    const above = open.filter(({ depth }) => depth < own).map(({ line }) => text.head(line, LONGEST).trimEnd());
    const heading = isMarkdown ? above.at(-1) : above.findLast(declares);
    return heading?.replace(/ *[{:]$/, "").slice(0, MOST_SHOWN);
  });
}

/** Nothing for a line that opens and closes no block: a blank one, a lone brace, or the end of long parameters. */
function depthOf(text: Lines, line: number): number | undefined {
  const [{ bytes }, start, end] = [text, text.offset(line), text.contentEnd(line)];
  let at = start;
  while (at < end && bytes[at]! <= 0x20) at++;
  const first = String.fromCharCode(bytes[at]!);
  return at === end || first === ")" || (first === "{" && at + 1 === end) ? undefined : at - start;
}

const declares = (line: string): boolean =>
  !STATEMENT.test(line) && (KEYWORD.test(line) || (SIGNATURE.test(line) && !CALL.test(line)));
