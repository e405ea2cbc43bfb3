import { LRUCache } from "lru-cache";
import { openCommands } from "../capture/watch-state.ts";
import { pathAfter } from "../history/operation.ts";
import { swallow } from "../platform/debug-log.ts";
import { statOf } from "../platform/disk-file.ts";
import { tryTo } from "../platform/system-error.ts";
import { deliver, isFor } from "../review/mail.ts";
import type { Reader } from "../review/news.ts";
import { Agents } from "../store/agents.ts";
import { Mailbox } from "../store/mailbox.ts";
import type { OperationLog } from "../store/operation-log.ts";
import { type Call, identityOf } from "./dispatch.ts";
import type { Service } from "./service.ts";

/** The rows leave this much room for the person's comments, and for news. Both also get what the notes leave. */
const MAIL_BYTES = 8000;
const NEWS_BYTES = 800;
/** For the lines that follow the last message. */
const SPARE_BYTES = 300;
const MOST_FILES = 50;

/** How a checkout was when a caller last got a reply. While it stays so there is no news, and none is looked for. */
interface Mark {
  readonly newest: number;
  /** The files that the caller's own calls have changed, and their times. */
  readonly files: readonly string[];
  readonly times: string;
}

const marks = new LRUCache<string, Mark>({ max: 1000 });

const timesOf = (files: readonly string[]): string => files.map((real) => statOf(real)?.ctimeNs).join();

/** What goes with the reply to one call of a tool. Make it before the call runs. */
export class ReplyMail {
  readonly room: number = 0;
  private readonly service: Service;
  private readonly signal: AbortSignal;
  private readonly reader: Pick<Reader, "author" | "startedAt" | "isSubagent" | "mayRead">;
  private readonly checkouts: { log: OperationLog; newest: number; hasMail: boolean; hearsNews: boolean }[] = [];

  constructor(service: Service, call: Omit<Call, "method" | "params"> & { params: { caller?: unknown } }) {
    const given = typeof call.params.caller === "string" ? call.params.caller : "";
    this.service = service;
    this.signal = call.signal;
    this.reader = {
      author: identityOf(service, call, given).author,
      startedAt: service.startedAt,
      isSubagent: call.conversation !== undefined && given !== "",
      mayRead: (real) => call.hostRules?.({ real, given: real }, "read") === undefined,
    };
    for (const { log } of service.state.histories.all) {
      tryTo(() => {
        const [mark, newest] = [marks.get(this.keyOf(log)), log.store.exists ? log.store.newest() : 0];
        const hasMoved = mark ? mark.newest !== newest || mark.times !== timesOf(mark.files) : !!call.conversation;
        const hearsNews = hasMoved && newest > 0 && openCommands(log.worktree).every((each) => each.isBackground);
        const hasMail = new Mailbox(log.worktree).messages().some((each) => isFor(each, this.reader, log.worktree));
        this.checkouts.push({ log, newest, hasMail, hearsNews });
      });
    }
    if (this.checkouts.some(({ hearsNews }) => hearsNews)) this.room = NEWS_BYTES;
    if (this.checkouts.some(({ hasMail }) => hasMail)) this.room = MAIL_BYTES;
  }

  async take(mostBytes: number): Promise<string[]> {
    const texts: string[] = [];
    const { author } = this.reader;
    for (const { log, newest, hasMail, hearsNews } of this.checkouts) {
      tryTo(() => this.mark(log, newest));
      if (!hasMail && !hearsNews) continue;
      const hasHooks = !!author.conversation && !!new Agents(log.worktree).get(author.conversation);
      const bytesLeft = mostBytes - SPARE_BYTES - Buffer.byteLength(texts.join("\n"));
      const reader = { ...this.reader, hasHooks, hearsNews, mostBytes: bytesLeft };
      const opening = { signal: this.signal, place: log.worktree.top, recovers: false };
      const delivery = await this.service.review.open(opening, (review) => deliver(review, reader)).catch(swallow);
      texts.push(...(delivery?.texts ?? []));
      tryTo(() => delivery?.finish());
    }
    return texts;
  }

  private mark(log: OperationLog, before: number): void {
    const newest = log.store.exists ? log.store.newest() : 0;
    const changed = newest > before ? (log.read(newest)?.files.map(pathAfter) ?? []) : [];
    const files = [...new Set([...changed, ...(marks.get(this.keyOf(log))?.files ?? [])])].slice(0, MOST_FILES);
    marks.set(this.keyOf(log), { newest, files, times: timesOf(files) });
  }

  private keyOf({ worktree }: OperationLog): string {
    return `${this.reader.author.caller} ${worktree.top}`;
  }
}
