import { changesMode, type Side } from "./record.ts";
import { type Lens, takes } from "./weave/hunks.ts";
import type { Mark } from "./weave/weave.ts";

/** The names that a file has had, newest first. Like a line's states, one that is taken back leaves the chain. */
export interface Naming {
  /** Missing while there is no such file. */
  readonly side: Side | undefined;
  /** With `id`, missing unless an agent gave it this name. */
  readonly mark?: Mark;
  readonly id?: number;
  readonly newFolder?: string;
  /** The file got other bytes, which are not known. */
  readonly isReplaced?: boolean;
  readonly before?: Naming;
}

/** What the changes under a lens did to a file as a whole. */
export interface FileEvent {
  readonly id: number;
  readonly kind: "create" | "delete" | "rename" | "mode" | "replace";
  /** The file without those changes. */
  readonly was: Side | undefined;
  readonly mark: Mark;
  readonly newFolder?: string;
  /** It has been renamed or deleted again since. */
  readonly isOvertaken: boolean;
}

export function eventOf(naming: Naming, lens: Lens, keptAt: number): FileEvent | undefined {
  const own: Naming[] = [];
  for (let each: Naming | undefined = naming; each; each = each.before)
    if (takes(lens, each.mark, keptAt)) own.push(each);
  const [last, first] = [own[0], own.at(-1)];
  const was = first?.before?.side;
  if (!last || !first) return undefined;
  if (was?.path === last.side?.path) {
    const kind =
      was &&
      (own.some(({ isReplaced }) => isReplaced) ? "replace" : changesMode({ from: was, to: last.side }) && "mode");
    const isOvertaken = changesMode({ from: last.side, to: naming.side });
    return kind ? { id: first.id!, kind, was, mark: last.mark!, isOvertaken } : undefined;
  }
  // The person has put it back.
  if (was?.path === naming.side?.path && (naming.mark?.step ?? 0) < first.mark!.step) return undefined;
  return {
    id: first.id!,
    kind: !was ? "create" : last.side ? "rename" : "delete",
    was,
    mark: last.mark!,
    newFolder: own.find(({ newFolder }) => newFolder)?.newFolder,
    isOvertaken: last.side?.path !== naming.side?.path,
  };
}

/** Whether new lines alone turn the one into the other. */
export const isSameKind = (one: Side, other: Side): boolean =>
  one.linkTarget === other.linkTarget && (one.mode ?? other.mode) === (other.mode ?? one.mode);
