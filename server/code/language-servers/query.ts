import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import type { Editor } from "../../editors/editor.ts";
import { readDiskFile } from "../../platform/disk-file.ts";
import type { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import type { LanguageServer } from "./language-server.ts";
import type { LentDocument } from "./relay.ts";
import { ServerText } from "./server-text.ts";
import type { TimeLimit } from "./time-limit.ts";
import { swallow } from "../../platform/debug-log.ts";

const POLL_MS = 50;
/** A larger file is generated or data, and would stall the editor on its way through. */
const MOST_LENT_BYTES = 2 * 1024 * 1024;

/** Far above an editor's own versions, so that a late push about a loan is never taken for a buffer's. */
let lastLoanVersion = 1_000_000_000;

/** A file that a server has open, with the text that it has. */
export interface Held {
  readonly path: string;
  readonly uri: string;
  readonly version: number;
  readonly text: ServerText;
}

/** What a query needs of the server list. */
interface Servers {
  readonly editor: Editor;
  readonly all: readonly LanguageServer[];
  refresh(): Promise<void>;
}

/** A series of questions to the editor's servers, with a time limit. */
export class Query {
  readonly editor: Editor;
  readonly limit: TimeLimit;
  private readonly serverList: Servers;
  private readonly loans = new Map<LanguageServer, Map<string, Held>>();

  constructor(serverList: Servers, limit: TimeLimit) {
    this.editor = serverList.editor;
    this.limit = limit;
    this.serverList = serverList;
  }

  refresh(): Promise<void> {
    return this.limit.wait(this.editor.name, () => this.serverList.refresh());
  }

  serversOf(real: string): LanguageServer[] {
    return this.serverList.all.filter((server) => server.handles(real));
  }

  async waitWhile(server: LanguageServer, condition: () => boolean): Promise<void> {
    while (condition()) {
      await this.limit.wait(server.name, () => sleep(POLL_MS));
      await this.refresh();
      if (!this.serverList.all.includes(server)) throw new Refusal("E_EDITOR_BUSY", `${server.name} has stopped.`);
    }
  }

  /**
   * Sees to it that the server has the files open. Servers answer wrongly about others: pyright finds no errors in
   * them. A closed file is lent to the server without a buffer, so the person sees nothing and none of their hooks
   * run. Files that are missing, too large or behind the disk are left out.
   */
  async hold(server: LanguageServer, paths: readonly string[]): Promise<Map<string, Held>> {
    const loans = this.loans.get(server) ?? new Map<string, Held>();
    this.loans.set(server, loans);
    const held = new Map<string, Held>();
    const lending: LentDocument[] = [];
    for (const path of new Set(paths)) {
      const known = loans.get(path);
      const lines = known ? undefined : await this.linesOf(path);
      const open = server.documents.get(path);
      if (known) held.set(path, known);
      else if (lines && open) held.set(path, { ...open, path, text: new ServerText(lines, server.counting) });
      else if (lines && lines.bytes.length <= MOST_LENT_BYTES) {
        const [uri, version] = [pathToFileURL(path).href, ++lastLoanVersion];
        const loan = { path, uri, version, text: new ServerText(lines, server.counting) };
        lending.push({ uri, version, languageId: server.languageOf(path), text: loan.text.text });
        loans.set(path, loan);
        held.set(path, loan);
      }
    }
    if (lending.length > 0)
      await this.limit.wait(this.editor.name, () => server.relay.lend(server.state.id, lending, []));
    return held;
  }

  /** The file has not changed since the server was given it. */
  async isCurrent({ path, text }: Held): Promise<boolean> {
    return (await this.linesOf(path))?.sameBytes(text.lines) ?? false;
  }

  /** The buffer's text, or else the disk's. Nothing if that is in doubt. */
  async linesOf(path: string): Promise<Lines | undefined> {
    try {
      const buffer = await this.editor.buffer(path);
      if (buffer && !buffer.behind) return buffer.lines;
      return buffer && this.serverList.all.some(({ documents }) => documents.has(path))
        ? undefined
        : readDiskFile(path)?.lines;
    } catch (error) {
      swallow(error);
      return undefined;
    }
  }

  takeBackLoans(): void {
    for (const [server, loans] of this.loans) {
      const uris = [...loans.values()].map(({ uri }) => uri);
      if (uris.length > 0) server.relay.lend(server.state.id, [], uris).catch(swallow);
    }
  }
}
