import type { Connection } from "vscode-languageserver";
import type { Plan } from "../../text/plan.ts";
import type {
  BufferEdit,
  BufferState,
  Delivery,
  Editor,
  EditorCall,
  Notice,
  OpenFile,
  Question,
  Saving,
} from "../editor.ts";
import { showPath } from "../../platform/paths.ts";
import type { Policy } from "../../config/policy.ts";
import type { Workspace } from "../../config/workspace.ts";
import { Refusal } from "../../text/refusal.ts";
import type { Buffers } from "./buffers.ts";
import type { ClientTraits } from "./client-traits.ts";
import { EditSender } from "./edit-sender.ts";
import type { OpenBuffer } from "./open-buffer.ts";
import { type LandedEdit, saveEdit } from "./saving.ts";
import type { Screen } from "./screen.ts";

export interface EditorParts {
  readonly connection: Connection;
  readonly traits: ClientTraits;
  readonly workspace: Workspace;
  readonly buffers: Buffers;
  readonly screen: Screen;
}

/** The editor at the other end of standard input and output. */
export class LspEditor implements Editor {
  readonly name: string;
  lastDiff: string | undefined;
  private readonly parts: EditorParts;
  private readonly sender: EditSender;
  // oxlint-disable-next-line typescript/no-explicit-any -- `serve` and `call` tie each name to its types.
  private readonly handlers = new Map<string, (params: any, signal: AbortSignal) => Promise<any>>();
  private readonly awaitingSave = new WeakMap<Plan, LandedEdit>();

  constructor(parts: EditorParts) {
    this.name = parts.traits.name;
    this.parts = parts;
    this.sender = new EditSender(parts.connection, parts.traits);
  }

  get policy(): Policy {
    return this.parts.workspace.policy;
  }

  openFiles(): ReadonlyMap<string, OpenFile> {
    return this.parts.buffers.summary;
  }

  /** A request that came from the editor is proof enough. */
  async whyUnreachable(): Promise<undefined> {}

  async buffer(path: string): Promise<BufferState | undefined> {
    const buffer = this.parts.buffers.at(path);
    if (!buffer) return undefined;
    this.reloadIfBehind(buffer);
    const { lines, revision, uri, unsaved, diskChanged, behind, usedAt } = buffer;
    const editable = this.parts.traits.appliesEdits;
    return { lines, revision, uri, version: buffer.document.version, unsaved, diskChanged, behind, editable, usedAt };
  }

  async apply({ path, revision, plan }: BufferEdit, signal: AbortSignal): Promise<Delivery> {
    const buffer = this.parts.buffers.at(path);
    if (!buffer || buffer.behind) return "outdated";
    const diskBefore = buffer.disk?.lines;
    const delivery = await this.sender.deliver(buffer, revision, plan, signal);
    if (delivery === "landed") this.awaitingSave.set(plan, { buffer, plan, diskBefore });
    return delivery;
  }

  async save(path: string, plan: Plan): Promise<Saving> {
    const { buffers, connection, traits, workspace } = this.parts;
    const edit = this.awaitingSave.get(plan);
    if (!edit || edit.buffer.isClosed)
      return { saved: false, lines: undefined, whyNot: "the buffer was closed, so read the file to see what it holds" };
    const saving = await saveEdit(edit, connection, traits, workspace.current().settings);
    for (const buffer of buffers.allAt(path)) this.reloadIfBehind(buffer);
    return saving;
  }

  approve(question: Question, signal: AbortSignal): Promise<boolean> {
    return this.parts.screen.confirm(question, signal);
  }

  /** Offers a call to this process and, across the bridge, to others. */
  serve<Params, Result>(
    { name }: EditorCall<Params, Result>,
    handler: (params: Params, signal: AbortSignal) => Promise<Result>,
  ): void {
    this.handlers.set(name, handler);
  }

  get capabilities(): string[] {
    return [...this.handlers.keys()];
  }

  offers({ name }: { name: string }): boolean {
    return this.handlers.has(name);
  }

  async call<Params, Result>(
    { name }: EditorCall<Params, Result>,
    params: Params,
    signal: AbortSignal,
  ): Promise<Result> {
    const handler = this.handlers.get(name);
    if (!handler) throw new Refusal("E_UNSUPPORTED", `${this.name} does not offer ${name}.`);
    return handler(params, signal);
  }

  async announce({ diff, onDisk }: Notice): Promise<void> {
    const { buffers, screen, traits } = this.parts;
    this.lastDiff = diff;
    if (onDisk.length === 0) return;
    const behind = onDisk.flatMap((path) => buffers.allAt(path)).filter((buffer) => buffer.behind);
    for (const buffer of behind) this.reloadIfBehind(buffer);
    const others = onDisk.length > 1 ? ` and ${onDisk.length - 1} more` : "";
    const advice = behind.length > 0 && !traits.plugin.reload ? "; reload its buffer" : "";
    screen.say(`an agent edited ${showPath(onDisk[0]!, this.policy.roots[0])}${others} on disk${advice}`);
  }

  private reloadIfBehind({ behind, uri }: OpenBuffer): void {
    const { connection, traits } = this.parts;
    if (behind && traits.plugin.reload) connection.sendNotification("hashline/reload", { uri }).catch(() => {});
  }
}
