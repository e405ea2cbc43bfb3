import { once } from "node:events";
import net from "node:net";
import path from "node:path";
import { within } from "../../platform/deadline.ts";
import { privacyProblem, stateFolder } from "../../platform/folders.ts";
import { Mount } from "./mounts.ts";
import { type Entry, listIds, parseEntry, provesDeath, readEntryText } from "./registry.ts";
import { swallow } from "../../platform/debug-log.ts";

// The bridge for a process that lives for one message. Loading `Discovery` would take longer than starting Node does.

/** A stopped editor must not hold its caller up. */
const PATIENCE_MS = 1000;

/** Editors that have crashed are among them. */
export function publishedEditors(roots: readonly string[]): Entry[] {
  if (privacyProblem(stateFolder())) return [];
  const entries = listIds().flatMap((id) => parseEntry(readEntryText(id) ?? "", id) ?? []);
  return entries.map((entry) => Mount.between(entry, roots)?.here(entry) ?? entry);
}

export async function isDead(entry: Entry): Promise<boolean> {
  const socket = net.connect(entry.socket);
  try {
    await within(PATIENCE_MS, once(socket, "connect"));
    return false;
  } catch (error) {
    return provesDeath(entry, error);
  } finally {
    socket.destroy();
  }
}

/** Once it has answered, the editor's server has taken in all that the editor did before. */
export async function pingBriefly({ socket: address }: Entry): Promise<void> {
  if (privacyProblem(path.dirname(address))) return;
  const socket = net.connect(address);
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "bridge/ping", params: {} });
  socket.write(`Content-Length: ${body.length}\r\n\r\n${body}`);
  await within(PATIENCE_MS, once(socket, "data")).catch(swallow);
  socket.destroy();
}
