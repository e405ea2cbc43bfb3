import type { ListedChange } from "./review.ts";

/** The list for the person to read: each change under its `path:line`. */
export function changesAsDiff(changes: readonly ListedChange[]): string {
  return changes
    .map((change) => `@@ ${heading(change)} @@\n${signed("-", change.old_text)}${signed("+", change.new_text)}`)
    .join("\n");
}

function heading({ path, start, kind, from, typed }: ListedChange): string {
  const remarks = [kind && `${kind}d${from ? ` from ${from}` : ""}`, typed && "typed in since"];
  return [`${path}:${start}`, ...remarks.filter(Boolean)].join(", ");
}

const signed = (sign: string, text: string): string =>
  text.replaceAll(/[^\n]*\n|[^\n]+$/g, (line) => `${sign}${line.replace(/\r?\n$/, "")}\n`);
