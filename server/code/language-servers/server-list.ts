import { EventEmitter } from "node:events";
import type { Editor } from "../../editors/editor.ts";
import { swallow } from "../../platform/debug-log.ts";
import { Query } from "./query.ts";
import { DiskNews } from "./disk-news.ts";
import type { FileEvent } from "./file-calls.ts";
import { LanguageServer } from "./language-server.ts";
import type { OwnServers } from "./own-servers.ts";
import type { Relay } from "./relay.ts";
import type { TimeLimit } from "./time-limit.ts";

/** The editor's other language servers, and our own. Emits "refresh" when it has heard of them anew. */
export class ServerList extends EventEmitter<{ refresh: [] }> {
  readonly editor: Editor;
  readonly own: OwnServers;
  private readonly plugin: Relay | undefined;
  private readonly diskNews = new DiskNews();
  private byId = new Map<string, LanguageServer>();
  private lastQuery: Promise<unknown> = Promise.resolve();
  private lastNotice: Promise<unknown> = Promise.resolve();

  constructor(editor: Editor, own: OwnServers, plugin?: Relay) {
    super();
    [this.editor, this.own, this.plugin] = [editor, own, plugin];
    own.onNotice = (...notice) => this.takeNotice(...notice);
  }

  get all(): LanguageServer[] {
    return [...this.byId.values()];
  }

  /** Once this resolves, every server has the text that the editor has. */
  async refresh(): Promise<void> {
    const states = [...((await this.plugin?.list()) ?? []), ...(await this.own.list())];
    const relayOf = (id: string): Relay => (this.own.owns(id) ? this.own : this.plugin!);
    this.byId = new Map(
      states.map((state) => [state.id, this.byId.get(state.id) ?? new LanguageServer(relayOf(state.id), state)]),
    );
    for (const state of states) this.byId.get(state.id)!.update(state);
    this.emit("refresh");
  }

  /** In order, even while a new server is being looked up. */
  takeNotice(id: string, method: string, params: unknown): void {
    const take = async (): Promise<void> => {
      if (!this.byId.has(id)) await this.refresh();
      this.byId.get(id)?.takeNotice(method, params);
    };
    this.lastNotice = this.lastNotice.then(take).catch(swallow);
  }

  async tell(files: readonly FileEvent[]): Promise<void> {
    await Promise.allSettled(this.all.map((server) => this.diskNews.tell(server, files)));
  }

  /** One at a time, since each lends the servers files that it takes back at its end. */
  async query<T>(
    limit: TimeLimit,
    about: { paths: readonly string[]; looksAtDisk: boolean },
    work: (query: Query) => Promise<T>,
  ): Promise<T> {
    const earlier = this.lastQuery;
    const query = new Query(this, limit);
    const take = async (): Promise<T> => {
      await limit.wait("The language server", () => earlier);
      await query.refresh();
      const isLent = (path: string): boolean =>
        this.all.some((server) => !server.state.files && !server.isMute && server.handles(path));
      if (this.own.configured.length > 0)
        await this.own.startFor(about.paths.filter((path) => !isLent(path))).then(() => query.refresh());
      const asked = new Set(about.looksAtDisk ? about.paths.flatMap((path) => query.serversOf(path)) : []);
      await limit.wait("The scan of the disk", () =>
        Promise.all([...asked].map((server) => this.diskNews.catchUp(server, limit.signal).catch(swallow))),
      );
      return work(query);
    };
    const running = take().finally(() => query.takeBackLoans());
    this.lastQuery = Promise.allSettled([earlier, running]).then(() => {});
    return running;
  }
}
