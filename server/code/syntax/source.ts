import type { Lines } from "../../text/lines.ts";
import type { Span } from "../../text/span.ts";

/** The text as parsers get it: no BOM, and LF after every line, since an alignment ignores endings. */
export function sourceOf(lines: Lines, span: Span = lines.all): string {
  const text = lines.raw(span).toString().replaceAll("\r\n", "\n");
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
