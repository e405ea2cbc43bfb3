import type { Warning } from "../../text/refusal.ts";

/** Why something that was asked for is not in the result. Each ends a sentence that begins with its names. */
const REASONS = {
  ignored: "skipped by ignore rules, with matches. Set no_ignore to search there",
  maybeIgnored: "ignored files were skipped, and may have matches. Set no_ignore to search them",
  worktree: "another git worktree, with matches. Give it as path to search it",
  linked: "a link, which is not followed. Give it as path to search there",
  folderGlob: 'has matches, but include names only its folder. End the glob in "/**"',
  extglob: "include reads ( | ) as plain characters. Write a choice as {a,b}",
  notUtf8: "not UTF-8, so text beyond ASCII cannot be matched. Search for an ASCII part of it",
  utf16: "has matches, but is UTF-16, so it must be open in an editor",
  tooLarge: "has matches, but is over 100 MB",
  binary: "binary, since it holds a NUL",
  badName: "has matches, but is gone or has a name that is not UTF-8",
  unreadable: "could not be read",
};

export type Reason = keyof typeof REASONS;

const NAMES_SHOWN = 3;
const MAX_NAME_LENGTH = 200;

/** What a search left out, as one short warning for each reason however many files it holds for. */
export class Omissions {
  private readonly names = new Map<Reason, Set<string>>();

  note(reason: Reason, name: string): void {
    const names = this.names.get(reason) ?? new Set();
    if (names.size <= NAMES_SHOWN)
      names.add(name.length > MAX_NAME_LENGTH ? `${name.slice(0, MAX_NAME_LENGTH)}…` : name);
    this.names.set(reason, names);
  }

  /** No further name would change the warning. */
  isFull(reason: Reason): boolean {
    return (this.names.get(reason)?.size ?? 0) > NAMES_SHOWN;
  }

  forget(reason: Reason): void {
    this.names.delete(reason);
  }

  warnings(): Warning[] {
    return [...this.names].map(([reason, names]) => {
      const listed = [...names].toSorted().slice(0, NAMES_SHOWN).join(", ");
      return {
        code: "W_NOT_SEARCHED",
        message: `${listed}${this.isFull(reason) ? " and more" : ""}: ${REASONS[reason]}.`,
      };
    });
  }
}
