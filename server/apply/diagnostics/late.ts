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
  async take(caller: string): Promise<Warning[]> {
    const known = this.byCaller.get(caller);
    if (!known) return [];
    const found: Diagnostic[] = [];
    for (const each of known.waiting.splice(0)) {
      const diagnostics = await each.askAgain().catch(swallow);
      if (diagnostics?.mayFollow && Date.now() - each.since < LONGEST_MS) known.waiting.push(each);
      for (const error of diagnostics?.added.filter(({ severity }) => severity === "error") ?? []) {
        if (!known.told.has(keyOf(error))) found.push(error);
        known.told.add(keyOf(error));
      }
    }
    if (known.waiting.length === 0) this.byCaller.delete(caller);
    if (found.length === 0) return [];
    const list = found.slice(0, MOST_TOLD).map(({ path, line, message }) => `\n${path}:${line}: ${message}`);
    const more = found.length > MOST_TOLD ? `\nand ${found.length - MOST_TOLD} more` : "";
    return [{ code: "W_LATE_ERRORS", message: `New errors since an earlier edit:${list.join("")}${more}` }];
  }
}

const keyOf = ({ path, message }: Diagnostic): string => `${path}\0${message}`;
