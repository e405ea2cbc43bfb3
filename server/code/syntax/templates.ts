import type { Dialect } from "./parsers/messages.ts";

const QUOTED = /"(?:[^"\\\n]|\\.){0,500}"|'[^'\n]{0,500}'|`[^`\n]{0,500}`/g;
/** Go, Jinja, Liquid, ERB, Maven and their kin. JSX's `={{` and a workflow's `${{` are not among them. */
const PLACEHOLDER = /(?<![=$])\{\{|\{%|<%|<\?(?:php|=)|(?<=[:=] )@[\w.-]{1,80}@/;
const FRONT_MATTER = /^---\n(?:.*\n){0,50}?---\n/;
const CODE: ReadonlySet<Dialect> = new Set(["javascript", "typescript", "tsx", "typescript-declarations", "python"]);

/** Whether the text may be a template for its language, so that the error on a line could be the template's doing. */
export function mayBeTemplate(dialect: Dialect, text: string, errorLine: string): boolean {
  if (dialect !== "yaml" && FRONT_MATTER.test(text)) return true;
  // Code has braces of its own, so there only the line at fault is telling.
  return PLACEHOLDER.test((CODE.has(dialect) ? errorLine : text).replaceAll(QUOTED, ""));
}
