import path from "node:path";
import { pathToFileURL } from "node:url";
import { stampOf, statOf } from "../../platform/disk-file.ts";
import type { FileEvent } from "./file-calls.ts";
import type { LanguageServer } from "./language-server.ts";

const CHANGE_TYPES = { created: 1, changed: 2, deleted: 3 };
const MOST_FILES = 100_000;
/** The file system's clock ticks more coarsely than ours. */
const CLOCK_SLACK_MS = 50;

/** Tells servers what has changed on disk behind them. pyright and gopls would answer from the files as they were. */
export class DiskNews {
  private readonly stamps = new WeakMap<LanguageServer, Map<string, string>>();

  /** Looks at all the server's files that are not ignored, so it finds the changes of any program. */
  async catchUp(server: LanguageServer, signal: AbortSignal): Promise<void> {
    if (server.state.starting) return;
    const { Walk } = await import("../search/walk.ts");
    const names = [
      ...server.kinds.map((kind) => (kind.startsWith(".") ? `*${kind}` : kind)),
      ...(server.profile?.projectFiles ?? []),
    ];
    const args = [
      "--files",
      ...names.filter((name) => !name.includes(":")).map((name) => `--type-add=own:${name}`),
      "--type=own",
    ];
    const [earlier, now] = [this.stamps.get(server), new Map<string, string>()];
    const events: FileEvent[] = [];
    const take = (file: string): boolean => {
      const stats = statOf(file);
      if (!stats) return false;
      now.set(file, stampOf(stats));
      const isNews = earlier?.has(file)
        ? earlier.get(file) !== now.get(file)
        : Number(stats.ctimeMs) > server.firstSeenOn - CLOCK_SLACK_MS;
      if (isNews) events.push({ path: file, kind: earlier?.has(file) ? "changed" : "created" });
      return now.size >= MOST_FILES;
    };
    for (const root of names.length > 0 ? server.roots : [])
      await new Walk(root, server.roots).list(args, take, signal);
    for (const file of earlier?.keys() ?? [])
      if (!now.has(file) && !statOf(file)) events.push({ path: file, kind: "deleted" });
    this.stamps.set(server, now);
    // To pyright, a file that it knows is not changed by being created.
    await this.send(server, earlier ? events : events.flatMap((event) => [event, { ...event, kind: "changed" }]));
  }

  async tell(server: LanguageServer, files: readonly FileEvent[]): Promise<void> {
    const own = files.filter((file) => server.covers(file.path));
    if (server.state.starting) return;
    const stamps = this.stamps.get(server);
    for (const { path: file } of own) {
      const stats = statOf(file);
      if (stats) stamps?.set(file, stampOf(stats));
      else stamps?.delete(file);
    }
    await this.send(server, own);
  }

  private async send(server: LanguageServer, files: readonly FileEvent[]): Promise<void> {
    if (files.length === 0) return;
    server.hasNewFiles ||= files.some((file) => file.kind === "created" && server.handles(file.path));
    const changes = files.map((file) => ({ uri: pathToFileURL(file.path).href, type: CHANGE_TYPES[file.kind] }));
    await server.notify("workspace/didChangeWatchedFiles", { changes });
    // Only a save makes clangd check its open files against their headers again.
    const header =
      server.profile?.proof === "sync" &&
      files.find((file) => server.profile!.readsFromDisk!.test(path.basename(file.path)));
    if (header) await server.notify("textDocument/didSave", { textDocument: { uri: pathToFileURL(header.path).href } });
  }
}
