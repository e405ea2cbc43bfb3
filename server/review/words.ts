import { someOf } from "../text/some-of.ts";
import type { ListedComment } from "./comments.ts";
import { brief, counted, escaped, localTime, placeName, STATE_NAMES } from "./labels.ts";
import type { ListedChange, ListedTurn } from "./lists.ts";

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
    change.state !== "pending" && STATE_NAMES[change.state],
    change.ignored ? "ignored" : change.generated && "generated",
    change.group && `group ${change.group}`,
    turn !== undefined && `turn ${turn}`,
  ];
  return escaped(
    `${placeName(path, kind || binary ? undefined : [start, end])}  ${remarks.filter(Boolean).join(", ")}`,
  );
}

export function describeTurn({ id, number, time, host, branch, prompt, files, pending }: ListedTurn): string {
  const columns = [id, localTime(time), host, branch, `${pending} pending`, someOf(files, 3)];
  return escaped([...columns, prompt && `prompt ${number}: "${brief(prompt, 200)}"`].filter(Boolean).join("  "));
}

/** As `git diff --stat` does. */
export function describeSizes(changes: readonly ListedChange[]): string[] {
  const files = new Map<string, number[]>();
  for (const { path, new_text, old_text } of changes) {
    const [count = 0, added = 0, removed = 0] = files.get(escaped(path)) ?? [];
    files.set(escaped(path), [count + 1, added + lineCount(new_text), removed + lineCount(old_text)]);
  }
  const width = [...files.keys()].reduce((most, { length }) => Math.max(most, length), 0);
  const size = ([count, added, removed]: readonly number[]): string => `${counted(count!)}, +${added} -${removed}`;
  const total = [0, 1, 2].map((i) => [...files.values()].reduce((sum, counts) => sum + counts[i]!, 0));
  const rows = [...files].map(([name, counts]) => ` ${name.padEnd(width)} | ${size(counts)}`);
  return files.size > 0 ? [...rows, ` ${counted(files.size, "file")}, ${size(total)}`] : [];
}

export function describeComment(comment: ListedComment): string {
  const { id, path, start, end, text, state, reply } = comment;
  const columns = [
    id,
    placeName(path, end > 0 ? [start, end] : undefined),
    state,
    text,
    reply && `→ ${brief(reply, 200)}`,
  ];
  return escaped(columns.filter(Boolean).join("  "));
}
