import { type Author, isAgents, type Operation, pathAfter } from "./operation.ts";

/** The work for one prompt. Its id is that of its first operation, which is the prompt if a hook has reported that. */
export interface Turn {
  readonly id: number;
  readonly time: number;
  readonly by: Author;
  /** Among the turns of its conversation that changed something. */
  readonly number?: number;
  readonly prompt?: string;
  readonly reply?: string;
  readonly branch?: string;
  /** Those that changed something, with the command and the caller of each. */
  readonly operations: readonly { readonly id: number; readonly command?: string; readonly caller?: string }[];
  readonly worktrees: readonly string[];
  readonly files: readonly { readonly path: string }[];
}

/** The turn that a conversation, or a caller without one, is in. */
export interface Thread {
  readonly turn: number;
  /** How many of its turns have changed something. */
  readonly count: number;
  /** When it last changed something, unless a hook reports its prompts. */
  readonly lastTime?: number;
}

/** A map whose entries may be read only when they are asked for. */
export interface Table<Value> {
  get(key: string): Value | undefined;
  set(key: string, value: Value): void;
  keys(): Iterable<string>;
}

/** Where no prompts are reported, a caller's turn ends with a pause this long. */
const PAUSE_MS = 2 * 60_000;
const IDS_A_PAGE = 512;
const MOST_THREADS = 1000;

/** Sorts the agents' operations into turns. They are held in pages, so that a question reads only those that it needs. */
export class Turns {
  private readonly pages: Table<readonly Turn[]>;
  /** The one used last is last. */
  private readonly threads: Map<string, Thread>;

  constructor(pages: Table<readonly Turn[]>, threads: Map<string, Thread>) {
    this.pages = pages;
    this.threads = threads;
  }

  get(id: number | undefined): Turn | undefined {
    return id === undefined ? undefined : this.pages.get(pageOf(id))?.find((turn) => turn.id === id);
  }

  /** The turn that the conversation is in, or was in last. */
  current(conversation: string): Turn | undefined {
    return this.get(this.threads.get(conversation)?.turn);
  }

  /** Those that changed something. */
  *newestFirst(): Generator<Turn> {
    for (const page of [...this.pages.keys()].toSorted((a, b) => Number(b) - Number(a)))
      yield* (this.pages.get(page) ?? []).filter(({ operations }) => operations.length > 0).toReversed();
  }

  /** The turn of each operation from this one on. */
  byOperation(first: number): Map<number, number> {
    const later = [...this.newestFirst()].filter(({ operations }) => operations.at(-1)!.id >= first);
    return new Map(later.flatMap((turn) => turn.operations.map(({ id }) => [id, turn.id])));
  }

  /** Gives the id of the turn, for an operation that changed something. */
  add({ id, time, action, files, worktree }: Operation): number | undefined {
    if (!("by" in action)) return undefined;
    const { by } = action;
    const prompted = by.conversation !== undefined && this.threads.get(by.conversation)?.lastTime === undefined;
    const key =
      action.kind === "prompt" || (prompted && this.threads.has(by.conversation)) ? by.conversation! : by.caller;
    const thread = this.threads.get(key);
    const isOver = action.kind === "prompt" || time - (thread?.lastTime ?? time) > PAUSE_MS;
    const earlier = isOver ? undefined : this.get(thread?.turn);
    if (action.kind === "reply") {
      if (earlier) this.put({ ...earlier, reply: action.reply });
      return undefined;
    }

    let turn: Turn = earlier ?? { id, time, by, operations: [], worktrees: [], files: [] };
    let count = thread?.count ?? 0;
    if (action.kind === "prompt") turn = { ...turn, prompt: action.prompt, branch: action.branch };
    if (isAgents(action)) {
      const command = action.kind === "edit" ? action.command : undefined;
      const paths = new Set([...turn.files.map(({ path }) => path), ...files.map(pathAfter)]);
      turn = {
        ...turn,
        number: turn.number ?? ++count,
        operations: [...turn.operations, { id, command, caller: by.caller === turn.by.caller ? undefined : by.caller }],
        worktrees: [...new Set([...turn.worktrees, worktree])],
        files: [...paths].map((path) => ({ path })),
      };
    }
    this.put(turn);
    this.threads.delete(key);
    this.threads.set(key, { turn: turn.id, count, lastTime: turn.prompt === undefined ? time : undefined });
    if (this.threads.size > MOST_THREADS) this.threads.delete(this.threads.keys().next().value!);
    return turn.id;
  }

  private put(turn: Turn): void {
    const page = this.pages.get(pageOf(turn.id)) ?? [];
    const index = page.findLastIndex(({ id }) => id === turn.id);
    this.pages.set(pageOf(turn.id), index < 0 ? [...page, turn] : page.with(index, turn));
  }
}

const pageOf = (id: number): string => String(Math.floor(id / IDS_A_PAGE));

/** Who made one operation of the turn. */
export const authorOf = ({ by, operations }: Turn, operation: number): Author => ({
  ...by,
  caller: operations.find(({ id }) => id === operation)?.caller ?? by.caller,
});
