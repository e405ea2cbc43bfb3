import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { swallow } from "../../platform/debug-log.ts";
import { type LspDiagnostic, pulled } from "./answers.ts";
import type { DiagnoseParams } from "./calls.ts";
import type { Query, Held } from "./query.ts";
import { type LanguageServer, PULL, type Push } from "./language-server.ts";
import { typescriptDiagnostics } from "./typescript.ts";

export interface Finding {
  readonly diagnostics: readonly LspDiagnostic[];
  /** Nothing is missing from them. */
  readonly isProved: boolean;
}

export interface Question {
  readonly query: Query;
  readonly server: LanguageServer;
  readonly params: DiagnoseParams;
}

/** Some servers push nothing about a clean file, so patience with one that has loaded must end sooner. */
const SILENCE_MS = 5000;
/** A push, or the end of a build, that is soon followed by another was not the last word. */
const SETTLE_MS = 150;
const BUILD_START_MS = 1000;

/** What the server says of a file that it holds. Nothing if it has not said. */
export async function findingFor(
  question: Question,
  held: Held,
  { waits }: { waits: boolean },
): Promise<Finding | undefined> {
  const { query, server, params } = question;
  const proof = server.profile?.proof;
  const pushOf = (since: number): Push | undefined => {
    const last = server.pushes.get(held.path);
    return last && last.at > since && (last.version ?? held.version) === held.version ? last : undefined;
  };
  if (proof === "sync" && !server.isLoading) {
    await server.ask("sync", undefined, z.unknown(), query.limit);
    // No push is owed when nothing changed, so an old one for this version holds.
    const push = pushOf(0);
    if (push?.version !== undefined) return { diagnostics: push.diagnostics, isProved: true };
  }
  const since = params.since ?? 0;
  const answer = await pull(question, held);
  if (answer && proof === "tsserver") return { diagnostics: answer, isProved: true };
  if (answer)
    return {
      diagnostics: joined(answer, (proof === "build" ? server.pushes.get(held.path) : pushOf(since))?.diagnostics),
      isProved: true,
    };

  const limit = params.isPatient ? query.limit.atMost(SILENCE_MS) : query.limit;
  // clangd always answers a loan with a push.
  const isOwed = waits || (proof === "sync" && !server.documents.has(held.path));
  if (isOwed && !server.isMute && !pushOf(since)) {
    while (!pushOf(since)) await server.nextEvent(limit);
    if (proof === "none") await limit.wait(server.name, () => sleep(SETTLE_MS)).catch(swallow);
  }
  const push = pushOf(since);
  return push && { diagnostics: push.diagnostics, isProved: false };
}

/** Every server is tried, since pyright and gopls answer even where they do not say that they will. */
async function pull({ query: { limit }, server }: Question, { uri }: Held): Promise<LspDiagnostic[] | undefined> {
  try {
    if (server.isTypeScript) return await typescriptDiagnostics(server, uri, limit);
    return server.lacks.has(PULL)
      ? undefined
      : (await server.ask(PULL, { textDocument: { uri } }, pulled, limit)).items;
  } catch (error) {
    return swallow(error);
  }
}

function joined(pulledOnes: readonly LspDiagnostic[], pushed: readonly LspDiagnostic[] = []): LspDiagnostic[] {
  const keyOf = ({ range: { start }, message }: LspDiagnostic): string => JSON.stringify([start.line, message]);
  const known = new Set(pulledOnes.map(keyOf));
  return [...pulledOnes, ...pushed.filter((each) => !known.has(keyOf(each)))];
}

/** Has the saved project built, and gives whether that has ended. It leaves time for the questions that follow. */
export async function build({ query, server, params }: Question, path: string): Promise<boolean> {
  const isDone = (): boolean => server.builds.running.size === 0 && server.builds.startedAt > server.builds.askedAt;
  const hasSettled = (): boolean => isDone() && performance.now() - server.builds.endedAt >= SETTLE_MS;
  const save = async (): Promise<void> => {
    server.builds.askedAt = performance.now();
    await server.notify("textDocument/didSave", { textDocument: { uri: pathToFileURL(path).href } });
  };
  // rust-analyzer drops a save that comes just as it takes in a changed file.
  const wasDropped = (): boolean =>
    server.builds.running.size === 0 && !isDone() && performance.now() - server.builds.askedAt > BUILD_START_MS;
  if (params.isRetry && server.builds.askedAt > params.since! && !wasDropped()) return hasSettled();
  // A save during its start would be lost.
  if (server.isLoading) return false;
  await save();
  const limit = query.limit.atMost(params.isRetry ? 0 : query.limit.left - SETTLE_MS);
  try {
    while (!hasSettled()) await limit.wait(server.name, () => (wasDropped() ? save() : sleep(SETTLE_MS / 5)));
  } catch (error) {
    swallow(error);
  }
  return hasSettled();
}
