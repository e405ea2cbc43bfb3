import { escaped } from "./labels.ts";
import type { ListedChange, ListedTurn } from "./lists.ts";
import { someOf } from "../text/some-of.ts";

// What the person reads, on a command line or in an editor. Each is one line.

const lineCount = (text: string): number => text.match(/[^\n]*\n|[^\n]+$/g)?.length ?? 0;

export function describeChange(change: ListedChange): string {
  const { path, start, end, kind, from, binary, typed, moved, turn, uncertain, irreversible } = change;
  const remarks = [
    kind === "mode" ? "mode changed" : kind && `${kind.replace(/e?$/, "ed")}${from ? ` from ${from}` : ""}`,
    binary
      ? !irreversible && "binary"
      : kind !== "rename" && kind !== "mode" && `+${lineCount(change.new_text)} -${lineCount(change.old_text)}`,
    moved !== undefined && "moved",
    change.clash ? "the agent's text lost to yours" : typed && "typed in since",
    uncertain && "perhaps not the agent's",
    irreversible && "cannot be reverted",
    turn !== undefined && `turn ${turn}`,
  ];
  const place = kind || binary ? path : `${path}:${start}${end > start ? `-${end}` : ""}`;
  return escaped(`${place}  ${remarks.filter(Boolean).join(", ")}`);
}

export function describeTurn({ id, time, host, prompt, files, pending }: ListedTurn): string {
  const when = new Date(time).toLocaleString("sv-SE", { dateStyle: "short", timeStyle: "short" });
  const names = someOf(files, 3);
  return escaped([id, when, host, `${pending} pending`, names, prompt && `"${prompt}"`].filter(Boolean).join("  "));
}
