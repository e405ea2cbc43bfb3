import type { ServerSetting, Settings } from "../../config/settings.ts";
import type { Editor } from "../../editors/editor.ts";
import { swallow } from "../../platform/debug-log.ts";
import type { Lines } from "../../text/lines.ts";
import { isNamedBy } from "./language-server.ts";
import type { ServerResponse, LentDocument, Relay, ServerState } from "./relay.ts";
import type { ServerProcess } from "./server-process.ts";

const IDLE_MS = 10 * 60_000;
/** One that fails is left alone for this long. */
const REST_MS = 60_000;

interface Slot {
  readonly id: string;
  readonly setting: ServerSetting;
  process?: ServerProcess;
  idle?: NodeJS.Timeout;
  failedAt?: number;
}

/** The servers of the setting `languageServers`. Each starts when it is first needed, and stops when it is idle. */
export class OwnServers implements Relay {
  onNotice: (server: string, method: string, params: unknown) => void = () => {};
  private readonly editor: Editor;
  private readonly settings: () => Settings;
  /** By its setting and the roots, so that a change of either starts another. */
  private readonly slots = new Map<string, Slot>();
  private readonly failures = new Map<string, { isTold: boolean }>();
  private lastId = 0;

  constructor(editor: Editor, settings: () => Settings) {
    this.editor = editor;
    this.settings = settings;
  }

  get configured(): readonly ServerSetting[] {
    return this.editor.policy.roots.length > 0 ? this.settings().languageServers : [];
  }

  owns = (server: string): boolean => server.startsWith("own ");

  async startFor(paths: readonly string[]): Promise<void> {
    const { roots } = this.editor.policy;
    const keyOf = (setting: ServerSetting): string => JSON.stringify([setting, roots]);
    for (const [key, slot] of this.slots) if (!this.configured.some((setting) => keyOf(setting) === key)) stop(slot);
    for (const setting of this.configured.filter(({ files }) => paths.some((path) => isNamedBy(files, roots, path)))) {
      const { ServerProcess: Process } = await import("./server-process.ts");
      let slot = this.slots.get(keyOf(setting));
      if (Date.now() - (slot?.failedAt ?? 0) < REST_MS) continue;
      if (!slot?.process) {
        const fresh: Slot = { id: `own ${++this.lastId}`, setting };
        fresh.process = new Process(fresh.id, setting, roots, {
          onNotice: (method, params) => this.onNotice(fresh.id, method, params),
          onFailure: (reason) => {
            Object.assign(fresh, { process: undefined, failedAt: Date.now() });
            if (!this.failures.has(reason)) this.failures.set(reason, { isTold: false });
          },
        });
        this.slots.set(keyOf(setting), (slot = fresh));
      }
      clearTimeout(slot.idle);
      slot.idle = setTimeout(stop, IDLE_MS, slot).unref();
    }
  }

  /** Each is given once. */
  takeFailures(): string[] {
    const untold = [...this.failures].filter(([, { isTold }]) => !isTold);
    for (const [, failure] of untold) failure.isTold = true;
    return untold.map(([reason]) => `${reason}. Ask the person to check the setting languageServers`);
  }

  async list(): Promise<ServerState[]> {
    const { editor } = this;
    const states: ServerState[] = [];
    for (const { setting, process: server } of this.slots.values()) {
      if (!server) continue;
      const texts = new Map<string, Lines>();
      for (const path of [...editor.openFiles().keys()].filter((each) =>
        isNamedBy(setting.files, editor.policy.roots, each),
      )) {
        const buffer = await editor.buffer(path).catch(swallow);
        if (buffer && !buffer.behind) texts.set(path, buffer.lines);
      }
      server.show(texts);
      states.push(server.state);
    }
    return states;
  }

  async request(server: string, method: string, params: unknown): Promise<ServerResponse> {
    return this.find(server)?.request(method, params) ?? { error: { message: "the server has stopped" } };
  }

  async notify(server: string, method: string, params: unknown): Promise<void> {
    this.find(server)?.notify(method, params);
  }

  async lend(server: string, open: readonly LentDocument[], close: readonly string[]): Promise<void> {
    this.find(server)?.lend(open, close);
  }

  private find(id: string): ServerProcess | undefined {
    return [...this.slots.values()].find((slot) => slot.id === id)?.process;
  }
}

function stop(slot: Slot): void {
  slot.process?.stop();
  slot.process = undefined;
}
