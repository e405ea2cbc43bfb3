import type { Policy } from "../../config/policy.ts";
import type { Workspace } from "../../config/workspace.ts";
import { Calls } from "../../editors/calls.ts";
import type { BufferState, OpenFile } from "../../editors/editor.ts";
import { RunningEditors } from "../../editors/running-editors.ts";
import { Refusal } from "../../text/refusal.ts";
import { type Lender, lendServers } from "./lending.ts";
import { OwnServers } from "./own-servers.ts";
import { ServerList } from "./server-list.ts";

/** Runs the servers of `languageServers` in this process, behind an editor's interface, where no editor runs them. */
export class LocalServers extends Calls implements Lender {
  /** The editors of the latest request, whose unsaved text the servers get. */
  editors: RunningEditors = new RunningEditors(undefined, []);
  private readonly workspace: Pick<Workspace, "policy" | "settings">;
  private readonly serverList: ServerList;

  constructor(workspace: LocalServers["workspace"]) {
    super("hashline-lsp");
    this.workspace = workspace;
    this.serverList = new ServerList(this, new OwnServers(this, () => workspace.settings));
    lendServers(this.serverList, this, () => {});
  }

  get policy(): Policy {
    return this.workspace.policy;
  }

  beside(editors: RunningEditors): this {
    this.editors = editors;
    // The settings may have changed.
    this.serverList.emit("refresh");
    return this;
  }

  openFiles(): ReadonlyMap<string, OpenFile> {
    return new Map(this.editors.all.flatMap((editor) => [...editor.openFiles()].filter(([, { unsaved }]) => unsaved)));
  }

  async buffer(path: string): Promise<BufferState | undefined> {
    return this.openFiles().has(path) ? (await this.editors.holderOf(path, []))?.buffer : undefined;
  }

  async whyUnreachable(): Promise<undefined> {}
  async announce(): Promise<void> {}
  apply = refuse;
  save = refuse;
  approve = refuse;
}

const refuse = (): Promise<never> => Promise.reject(new Refusal("E_UNSUPPORTED", "This needs an editor."));
