import * as z from "zod/mini";
import { checksumOf } from "../../text/checksum.ts";
import { Refusal } from "../../text/refusal.ts";
import { type Position, pulled } from "./answers.ts";
import { changedMeanwhile, checkOffered, isOffered, kindOf, type Mention } from "./calls.ts";
import type { Held, Query } from "./query.ts";
import { type LanguageServer, PULL } from "./language-server.ts";
import { unlessLate } from "./time-limit.ts";
import { typescriptDiagnostics } from "./typescript.ts";

export const MOST_LOANS = 100;

/** A server that is ready for questions about a name, and the params that point at each of its occurrences. */
export interface Subject {
  readonly server: LanguageServer;
  readonly held: Held;
  readonly pointers: readonly { textDocument: { uri: string }; position: Position }[];
}

export async function prepareSymbol(
  query: Query,
  method: string,
  mention: Mention,
  asked: readonly LanguageServer[] = [],
): Promise<Subject> {
  const { path, checksum, offsets, alsoIn } = mention;
  const server = await serverOffering(query, method, path, asked);
  if (!server) {
    const message = `No language server in ${query.editor.name} offers ${method} for this ${kindOf(path)} file.`;
    throw new Refusal("E_UNSUPPORTED", message);
  }
  const held = await readyFor(query, server, path, alsoIn);
  if (checksumOf(path, held.text.lines) !== checksum) throw changedMeanwhile(server);
  const pointers = offsets.map((offset) => ({
    textDocument: { uri: held.uri },
    position: held.text.positionOf(offset),
  }));
  return { server, held, pointers };
}

export async function serverOffering(
  query: Query,
  method: string,
  path: string,
  asked: readonly LanguageServer[] = [],
): Promise<LanguageServer | undefined> {
  checkOffered(query.editor, path);
  const servers = query.serversOf(path).filter((server) => !asked.includes(server));
  for (const server of servers.toSorted((a, b) => Number(a.state.starting) - Number(b.state.starting))) {
    await query.waitWhile(server, () => server.state.starting);
    if (server.state.offers.includes(method)) return server;
  }
  return undefined;
}

/** Gives the server the file and those that may use it, and waits until it has taken them in. */
export async function readyFor(
  query: Query,
  server: LanguageServer,
  path: string,
  alsoIn: readonly string[],
): Promise<Held> {
  const others = alsoIn.filter((other) => server.handles(other) && isOffered(query.editor, other));
  const held = (await query.hold(server, [path, ...others.slice(0, MOST_LOANS)])).get(path);
  if (!held) throw new Refusal("E_UNSUPPORTED", `This file cannot be given to ${server.name}: it may be too large.`);
  await warmUp(query, server, held);
  return held;
}

/** A cold server answers at once from the little that it has read: TypeScript renames in one file only. */
async function warmUp(query: Query, server: LanguageServer, { uri }: Held): Promise<void> {
  const { limit } = query;
  if (server.profile?.lastStartToken) await query.waitWhile(server, () => server.isLoading);
  // Another server may have TypeScript's command, or no pull, so only lateness counts against it.
  if (server.isTypeScript) await typescriptDiagnostics(server, uri, limit).catch(unlessLate);
  else if (!server.lacks.has(PULL)) await server.ask(PULL, { textDocument: { uri } }, pulled, limit).catch(unlessLate);
  await query.refresh();
  await query.waitWhile(server, () => server.isLoading || (server.state.busy && server.builds.running.size === 0));
  if (server.profile?.proof === "sync") await server.ask("sync", undefined, z.unknown(), limit).catch(unlessLate);
}
