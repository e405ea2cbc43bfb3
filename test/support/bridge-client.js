import fs from "node:fs";
import net from "node:net";
import os from "node:os";
import path from "node:path";
import { createMessageConnection, SocketMessageReader, SocketMessageWriter } from "vscode-jsonrpc/node";

export const stateFolder = (box) => path.join(box.home, ".local/state/hashline-lsp", os.hostname());

/** The file in which one of the sandbox's editors describes itself. */
export const entryFile = (box, index = 0) =>
  path.join(stateFolder(box), fs.readdirSync(stateFolder(box)).filter((name) => name.endsWith(".json"))[index]);

/** A bare connection to that editor's server, as an agent's process has. */
export function connectToBridge(box, index) {
  const socket = net.connect(JSON.parse(fs.readFileSync(entryFile(box, index), "utf8")).socket);
  const bridge = createMessageConnection(new SocketMessageReader(socket), new SocketMessageWriter(socket));
  box.onDispose(() => socket.destroy());
  bridge.listen();
  return bridge;
}
