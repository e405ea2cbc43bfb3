import { EventEmitter } from "node:events";
import type { Editor } from "../editors/editor.ts";
import { Consultation } from "./consultation.ts";
import { LanguageServer } from "./language-server.ts";
import type { Relay } from "./relay.ts";
import type { TimeLimit } from "./time-limit.ts";

/** The editor's other language servers. Emits "refresh" when it has heard of them anew. */
export class Roster extends EventEmitter<{ refresh: [] }> {
  readonly editor: Editor;
  readonly relay: Relay;
  private byId = new Map<string, LanguageServer>();
  private lastTurn: Promise<unknown> = Promise.resolve();

  constructor(editor: Editor, relay: Relay) {
    super();
    this.editor = editor;
    this.relay = relay;
  }

  get all(): LanguageServer[] {
    return [...this.byId.values()];
  }

  /** Once this resolves, every server has the text that the editor has. */
  async refresh(): Promise<void> {
    const states = await this.relay.list();
    this.byId = new Map(
      states.map((state) => [state.id, this.byId.get(state.id) ?? new LanguageServer(this.relay, state)]),
    );
    for (const state of states) this.byId.get(state.id)!.update(state);
    this.emit("refresh");
  }

  async takePush(id: string, params: unknown): Promise<void> {
    if (!this.byId.has(id)) await this.refresh();
    this.byId.get(id)?.takePush(params);
  }

  /** One at a time, since each lends the servers files that it takes back at its end. */
  async consult<T>(limit: TimeLimit, work: (consultation: Consultation) => Promise<T>): Promise<T> {
    const earlier = this.lastTurn;
    const consultation = new Consultation(this, limit);
    const turn = limit
      .wait("The language server", () => earlier)
      .then(() => consultation.refresh())
      .then(() => work(consultation))
      .finally(() => consultation.takeBackLoans());
    this.lastTurn = Promise.allSettled([earlier, turn]).then(() => {});
    return turn;
  }
}
