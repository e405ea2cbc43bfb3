import { LRUCache } from "lru-cache";
import { swallow } from "../../platform/debug-log.ts";
import type { Warning } from "../../text/refusal.ts";
import type { Diagnostic, Diagnostics } from "./diagnostics.ts";

const LONGEST_MS = 3 * 60_000;
const MOST_WAITING = 3;
const MOST_TOLD = 5;

interface Waiting {
  readonly since: number;
  readonly askAgain: () => Promise<Diagnostics | undefined>;
}

/** Errors that a server finds after an edit's reply has gone, as a build does, come with the caller's next reply. */
export class LateProblems {
  private readonly byCaller = new LRUCache<string, { waiting: Waiting[]; told: Set<string> }>({ max: 100 });

  /** `askAgain` is given if the edit's answer may yet come. */
  note(caller: string, { added }: Diagnostics, askAgain: Waiting["askAgain"] | undefined): void {
    const { waiting = [], told = new Set<string>() } = this.byCaller.get(caller) ?? {};
    // The oldest has the baseline from before them all.
    if (askAgain) waiting.splice(MOST_WAITING - 1, 1, { since: Date.now(), askAgain });
    for (const each of added) told.add(keyOf(each));
    if (waiting.length > 0) this.byCaller.set(caller, { waiting, told });
  }

  /** Call this before the caller's next edit, whose baseline would take them for old. */
  async take(caller: string): Promise<LateErrors> {
    const { waiting = [], told = new Set<string>() } = this.byCaller.get(caller) ?? {};
    const errors: Diagnostic[] = [];
    const sources: Waiting[] = [];
    for (const each of waiting.splice(0)) {
      const diagnostics = await each.askAgain().catch(swallow);
      if (diagnostics?.mayFollow && Date.now() - each.since < LONGEST_MS) waiting.push(each);
      const untold = diagnostics?.added.filter((error) => error.severity === "error" && !told.has(keyOf(error))) ?? [];
      for (const error of untold) told.add(keyOf(error));
      errors.push(...untold);
      if (untold.length > 0) sources.push(each);
    }
    if (waiting.length === 0) this.byCaller.delete(caller);
    return {
      warnings: warningOf(errors, "New errors since an earlier edit"),
      async afterEdit({ isChecked }) {
        const answers = isChecked ? await Promise.all(sources.map((each) => each.askAgain().catch(swallow))) : [];
        if (!isChecked || answers.some((answer) => answer?.status !== "checked" || answer.omitted))
          return warningOf(errors, "Errors from before this edit, which it may have fixed");
        const left = answers
          .flatMap((answer) => answer!.added)
          .filter((now) => errors.some((old) => keyOf(old) === keyOf(now)));
        return warningOf(
          [...new Map(left.map((each) => [keyOf(each), each])).values()],
          "New errors since an earlier edit",
        );
      },
    };
  }
}

export interface LateErrors {
  readonly warnings: Warning[];
  /** For a call that has changed files since, and may have fixed them. `isChecked` if the servers have caught up. */
  afterEdit(edit: { isChecked: boolean }): Promise<Warning[]>;
}

function warningOf(errors: readonly Diagnostic[], heading: string): Warning[] {
  const list = errors.slice(0, MOST_TOLD).map(({ path, line, message }) => `\n${path}:${line}: ${message}`);
  const more = errors.length > MOST_TOLD ? `\nand ${errors.length - MOST_TOLD} more` : "";
  return errors.length === 0 ? [] : [{ code: "W_LATE_ERRORS", message: `${heading}:${list.join("")}${more}` }];
}

const keyOf = ({ path, message }: Diagnostic): string => `${path}\0${message}`;
