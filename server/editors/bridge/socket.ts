import type { Socket } from "node:net";
import { createMessageConnection, type MessageConnection, SocketMessageReader } from "vscode-jsonrpc/node";
import { WholeMessageWriter } from "../../platform/message-writer.ts";

/** Either end may vanish at any moment, which must fail its requests and nothing more. */
export function connectionOver(socket: Socket): MessageConnection {
  const connection = createMessageConnection(new SocketMessageReader(socket), new WholeMessageWriter(socket));
  socket.on("error", () => socket.destroy());
  socket.on("close", () => connection.dispose());
  return connection;
}
