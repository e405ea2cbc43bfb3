import { statOf } from "../platform/disk-file.ts";
import { checksumOf } from "../text/checksum.ts";
import { type LspDiagnostic, pulled, textOf } from "./answers.ts";
import { type DiagnoseParams, type Diagnosis, type Problem, type Report, SEVERITIES } from "./calls.ts";
import type { Consultation, Held } from "./consultation.ts";
import { isOffered } from "./path-checks.ts";
import { type LanguageServer, PULL, type Push } from "./language-server.ts";
import type { ServerText } from "./server-text.ts";
import { typescriptDiagnostics } from "./typescript.ts";
import { swallow } from "../platform/debug-log.ts";

const MOST_CLOSED_FILES = 20;
const MOST_OTHER_FILES = 10;
/** A server that has owed us an answer for this long is not waited for again. */
const STUCK_MS = 5000;
/** Some servers push nothing about a clean file, so patience with one that has loaded must end sooner. */
const SILENCE_MS = 5000;
const MOST_CHARACTERS = 300;

interface Finding {
  readonly diagnostics: readonly LspDiagnostic[];
  readonly isCertain: boolean;
}

/** What each server that handles one of the files says of it. Silence and errors mean "not known". */
export async function diagnose(consultation: Consultation, params: DiagnoseParams): Promise<Diagnosis> {
  const paths = params.paths.filter((path) => isOffered(consultation.editor, path));
  const servers = new Set(paths.flatMap((path) => consultation.serversOf(path)).filter((server) => !server.isMute));
  const reports = await Promise.all([...servers].map((server) => reportsOf(consultation, server, paths, params)));
  return { mark: performance.now(), reports: reports.flat() };
}

async function reportsOf(
  consultation: Consultation,
  server: LanguageServer,
  all: readonly string[],
  params: DiagnoseParams,
): Promise<Report[]> {
  const paths = all.filter((path) => server.documents.has(path) || (server.handles(path) && statOf(path)));
  const reports = new Map<string, Report>(paths.map((path) => [path, { path, server: server.state.id }]));

  async function examine(files: readonly string[], { waitsForPush }: { waitsForPush: boolean }): Promise<void> {
    const examining = [...(await consultation.hold(server, files)).values()].map(async (held) => {
      const finding = (await pull(consultation, server, held)) ?? (await push(held, waitsForPush));
      if (!finding) return;
      const isCertain = finding.isCertain && !server.isLoading && (await consultation.isCurrent(held));
      reports.set(held.path, {
        path: held.path,
        server: server.state.id,
        problems: finding.diagnostics.map((diagnostic) => problemOf(diagnostic, held.text, server.name)),
        certainFor: isCertain ? checksumOf(held.path, held.text.lines) : undefined,
      });
    });
    await Promise.allSettled(examining);
  }

  async function push({ path, version }: Held, waits: boolean): Promise<Finding | undefined> {
    const latest = (): Push | undefined => {
      const last = server.pushes.get(path);
      return last && last.at > (params.since ?? 0) && (last.version ?? version) === version ? last : undefined;
    };
    const limit = params.isPatient ? consultation.limit.atMost(SILENCE_MS) : consultation.limit;
    if (waits && !server.isMute) while (!latest()) await server.nextPush(limit);
    const found = latest();
    return found && { diagnostics: found.diagnostics, isCertain: found.version !== undefined };
  }

  try {
    if (server.hasKeptUsWaiting(Math.max(STUCK_MS, params.waitMs))) return [...reports.values()];
    await consultation.waitWhile(server, () => (params.isPatient ? server.isLoading : server.state.starting));
    const open = paths.filter((path) => server.documents.has(path));
    const closed = paths.filter((path) => !server.documents.has(path)).slice(0, MOST_CLOSED_FILES);
    await examine([...open, ...closed], { waitsForPush: true });
    if (params.withOthers) await examine(await otherFiles(consultation, server, all), { waitsForPush: false });
  } catch (error) {
    // What is not known by now is reported as such.
    swallow(error);
  }
  return [...reports.values()];
}

/** Every server is tried, since pyright and gopls answer even where they do not say that they will. */
async function pull({ limit }: Consultation, server: LanguageServer, { uri }: Held): Promise<Finding | undefined> {
  try {
    if (server.isTypeScript) return { diagnostics: await typescriptDiagnostics(server, uri, limit), isCertain: true };
    if (server.lacks.has(PULL)) return undefined;
    const { items } = await server.ask(PULL, { textDocument: { uri } }, pulled, limit);
    return { diagnostics: items, isCertain: true };
  } catch (error) {
    swallow(error);
    return undefined;
  }
}

/** The most recently used of the server's other open files. */
async function otherFiles(
  { editor }: Consultation,
  server: LanguageServer,
  asked: readonly string[],
): Promise<string[]> {
  const paths = [...server.documents.keys()].filter((path) => !asked.includes(path) && isOffered(editor, path));
  const uses = await Promise.all(
    paths.map(async (path) => ({ path, at: (await editor.buffer(path).catch(swallow))?.usedAt ?? 0 })),
  );
  return uses
    .toSorted((a, b) => b.at - a.at)
    .slice(0, MOST_OTHER_FILES)
    .map(({ path }) => path);
}

export function problemOf({ range, severity, message, source }: LspDiagnostic, text: ServerText, by: string): Problem {
  const line = text.lineOf(range.start);
  const brief = (words: string): string =>
    words.replaceAll(/\s+/g, " ").trim().slice(0, MOST_CHARACTERS).toWellFormed();
  return {
    line,
    lineText: line <= text.lines.count ? brief(text.lines.text(line)) : "",
    severity: SEVERITIES[(severity ?? 1) - 1] ?? "error",
    message: brief(textOf(message)),
    source: brief(source ?? by),
  };
}
