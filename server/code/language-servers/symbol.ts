import * as z from "zod/mini";
import { checksumOf } from "../../text/checksum.ts";
import { Refusal } from "../../text/refusal.ts";
import { type Position, pulled } from "./answers.ts";
import { changedMeanwhile, kindOf, type Mention } from "./calls.ts";
import type { Consultation, Held } from "./consultation.ts";
import { checkOffered, isOffered } from "./path-checks.ts";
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
  consultation: Consultation,
  method: string,
  mention: Mention,
  asked: readonly LanguageServer[] = [],
): Promise<Subject> {
  const { path, checksum, offsets, alsoIn } = mention;
  const server = await serverOffering(consultation, method, path, asked);
  if (!server) {
    const message = `No language server in ${consultation.editor.name} offers ${method} for this ${kindOf(path)} file.`;
    throw new Refusal("E_UNSUPPORTED", message);
  }
  const held = await readyFor(consultation, server, path, alsoIn);
  if (checksumOf(path, held.text.lines) !== checksum) throw changedMeanwhile(server);
  const pointers = offsets.map((offset) => ({
    textDocument: { uri: held.uri },
    position: held.text.positionOf(offset),
  }));
  return { server, held, pointers };
}

export async function serverOffering(
  consultation: Consultation,
  method: string,
  path: string,
  asked: readonly LanguageServer[] = [],
): Promise<LanguageServer | undefined> {
  checkOffered(consultation.editor, path);
  const servers = consultation.serversOf(path).filter((server) => !asked.includes(server));
  for (const server of servers.toSorted((a, b) => Number(a.state.starting) - Number(b.state.starting))) {
    await consultation.waitWhile(server, () => server.state.starting);
    if (server.state.offers.includes(method)) return server;
  }
  return undefined;
}

/** Gives the server the file and those that may use it, and waits until it has taken them in. */
export async function readyFor(
  consultation: Consultation,
  server: LanguageServer,
  path: string,
  alsoIn: readonly string[],
): Promise<Held> {
  const others = alsoIn.filter((other) => server.handles(other) && isOffered(consultation.editor, other));
  const held = (await consultation.hold(server, [path, ...others.slice(0, MOST_LOANS)])).get(path);
  if (!held) throw new Refusal("E_UNSUPPORTED", `This file cannot be given to ${server.name}: it may be too large.`);
  await warmUp(consultation, server, held);
  return held;
}

/** A cold server answers at once from the little that it has read: TypeScript renames in one file only. */
async function warmUp(consultation: Consultation, server: LanguageServer, { uri }: Held): Promise<void> {
  const { limit } = consultation;
  if (server.profile?.lastStartToken) await consultation.waitWhile(server, () => server.isLoading);
  // Another server may have TypeScript's command, or no pull, so only lateness counts against it.
  if (server.isTypeScript) await typescriptDiagnostics(server, uri, limit).catch(unlessLate);
  else if (!server.lacks.has(PULL)) await server.ask(PULL, { textDocument: { uri } }, pulled, limit).catch(unlessLate);
  await consultation.refresh();
  await consultation.waitWhile(
    server,
    () => server.isLoading || (server.state.busy && server.builds.running.size === 0),
  );
  if (server.profile?.proof === "sync") await server.ask("sync", undefined, z.unknown(), limit).catch(unlessLate);
}
