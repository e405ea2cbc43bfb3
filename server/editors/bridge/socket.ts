import type { Socket } from "node:net";
import { createMessageConnection, type MessageConnection, SocketMessageReader } from "vscode-jsonrpc/node";
import { WholeMessageWriter } from "../../platform/message-writer.ts";
import type { Mount } from "./mounts.ts";

/** Either end may vanish at any moment, which must fail its requests and nothing more. */
export function connectionOver(socket: Socket, mount: () => Mount | undefined = () => undefined): MessageConnection {
  const [reader, writer] = [new SocketMessageReader(socket), new WholeMessageWriter(socket)];
  const [listen, write] = [reader.listen.bind(reader), writer.write.bind(writer)];
  reader.listen = (take) => listen((message) => take(mount()?.here(message) ?? message));
  writer.write = (message) => write(mount()?.there(message) ?? message);
  const connection = createMessageConnection(reader, writer);
  socket.on("error", () => socket.destroy());
  socket.on("close", () => connection.dispose());
  return connection;
}
