import { ConfigurationRequest, type Connection, WorkspaceFoldersRequest } from "vscode-languageserver";
import { Pulse } from "../../platform/deadline.ts";
import type { Silence } from "../bridge/messages.ts";
import type { ClientTraits } from "./client-traits.ts";
import { swallow } from "../../platform/debug-log.ts";

const ANSWER_MS = 1000;

/** Finds out whether the editor's own process answers. It can be stopped while this server runs on. */
export class EditorPulse {
  /** Set by a plugin: in the middle of a command, such as after `g`, Neovim answers no request. */
  isBusy = false;
  private readonly pulse: Pulse;

  constructor(connection: Connection, { hasFolders }: ClientTraits) {
    // Any answer will do, an error too. These are requests that editors answer without a word to the person.
    const ask = (): Promise<unknown> =>
      hasFolders
        ? connection.sendRequest(WorkspaceFoldersRequest.type)
        : connection.sendRequest(ConfigurationRequest.type, { items: [] });
    this.pulse = new Pulse(() => ask().catch(swallow), ANSWER_MS);
  }

  async ping(): Promise<Silence | undefined> {
    if (await this.pulse.answers()) {
      this.isBusy = false;
      return undefined;
    }
    return this.isBusy
      ? { unreachable: "is waiting for the person's next key", isBusy: true }
      : { unreachable: "is stopped or not answering" };
  }
}
