import path from "node:path";
import { swallow } from "../../platform/debug-log.ts";
import { statOf } from "../../platform/disk-file.ts";
import { checksumOf } from "../../text/checksum.ts";
import { type LspDiagnostic, textOf } from "./answers.ts";
import { type DiagnoseParams, type Diagnosis, isOffered, type Problem, type Report, SEVERITIES } from "./calls.ts";
import type { Query } from "./query.ts";
import { type LanguageServer, PULL } from "./language-server.ts";
import { build, findingFor, type Question } from "./proofs.ts";
import { ServerText } from "./server-text.ts";

const MOST_CLOSED_FILES = 20;
const MOST_OTHER_FILES = 10;
/** A server that has owed us an answer for this long is not waited for again. */
const STUCK_MS = 5000;
const MOST_CHARACTERS = 300;

/** What each server that handles one of the files says of it. Silence and errors mean "not known". */
export async function diagnose(query: Query, params: DiagnoseParams): Promise<Diagnosis> {
  const paths = params.paths.filter((file) => isOffered(query.editor, file));
  const servers = [...new Set(paths.flatMap((file) => query.serversOf(file)))].filter((server) => !server.isMute);
  const reports = await Promise.all(servers.map((server) => reportsOf({ query, server, params }, paths)));
  const wholeProject = servers.filter(({ profile }) => profile?.proof === "build").map(({ state }) => state.id);
  return { mark: performance.now(), reports: reports.flat(), wholeProject };
}

async function reportsOf(question: Question, all: readonly string[]): Promise<Report[]> {
  const { query, server, params } = question;
  const { editor } = query;
  const isOwn = (file: string): boolean =>
    server.documents.has(file) || (server.handles(file) && statOf(file) !== undefined);
  const paths = all.filter(isOwn);
  const callers =
    server.profile?.proof === "build"
      ? []
      : (params.callers ?? []).filter((file) => isOffered(editor, file) && isOwn(file));
  const reports = new Map<string, Report>(
    [...paths, ...callers].map((file) => [file, { path: file, server: server.state.id }]),
  );
  const unsaved = [...paths, ...(server.profile?.proof === "build" ? server.documents.keys() : [])].find(
    (file) => server.profile?.readsFromDisk?.test(file) && editor.openFiles().get(file)?.unsaved,
  );
  const closed = paths.filter((file) => !server.documents.has(file));
  for (const file of closed.slice(MOST_CLOSED_FILES))
    reports.set(file, { ...reports.get(file)!, doubt: `closed files past the first ${MOST_CLOSED_FILES}` });
  let isBuilt = false;

  async function examine(files: readonly string[], how: { waits: boolean }): Promise<void> {
    const examining = [...(await query.hold(server, files)).values()].map(async (held) => {
      const finding = await findingFor(question, held, how);
      if (!finding) return;
      const isProved = finding.isProved && (isBuilt || server.profile?.proof !== "build") && !unsaved && !server.fault;
      const isCertain = isProved && !server.isLoading && (await query.isCurrent(held));
      reports.set(held.path, {
        path: held.path,
        server: server.state.id,
        problems: finding.diagnostics.map((diagnostic) => problemOf(diagnostic, held.text, server.name)),
        certainFor: isCertain ? checksumOf(held.path, held.text.lines) : undefined,
      });
    });
    await Promise.allSettled(examining);
  }

  try {
    if (server.hasKeptUsWaiting(Math.max(STUCK_MS, params.waitMs))) return [...reports.values()];
    if (params.isRetry && server.state.starting) return [...reports.values()];
    await query.waitWhile(server, () => (params.isPatient ? server.isLoading && !server.fault : server.state.starting));
    const builds = server.profile?.proof === "build";
    if (builds && !params.isBaseline && !unsaved) isBuilt = await build(question, paths[0] ?? all[0]!);
    const open = paths.filter((file) => server.documents.has(file));
    await examine([...open, ...closed.slice(0, MOST_CLOSED_FILES), ...callers], { waits: !params.isRetry });
    if (params.withOthers) await examine(await otherFiles(query, server, [...all, ...callers]), { waits: false });
    if (builds && params.withOthers)
      for (const report of await builtFiles(question, reports)) reports.set(report.path, report);
  } catch (error) {
    // What is not known by now is reported as such.
    swallow(error);
  }
  const neverProves = server.profile ? server.profile.proof === "none" : server.lacks.has(PULL);
  const doubt =
    server.fault ??
    (unsaved && `${server.name} checks the project against ${path.basename(unsaved)} only once that is saved`) ??
    (neverProves ? `${server.name} does not say when it has finished` : undefined);
  return [...reports.values()].map((report) => (report.certainFor ? report : { doubt, ...report }));
}

/** What the last build found in files that nobody has asked about. */
async function builtFiles({ query, server }: Question, known: ReadonlyMap<string, Report>): Promise<Report[]> {
  const reports: Report[] = [];
  for (const [file, { diagnostics }] of server.pushes) {
    const lines =
      diagnostics.length > 0 && !known.has(file) && isOffered(query.editor, file) && (await query.linesOf(file));
    if (!lines) continue;
    const text = new ServerText(lines, server.counting);
    reports.push({
      path: file,
      server: server.state.id,
      problems: diagnostics.map((each) => problemOf(each, text, server.name)),
    });
  }
  return reports;
}

/** The most recently used of the server's other open files. */
async function otherFiles({ editor }: Query, server: LanguageServer, asked: readonly string[]): Promise<string[]> {
  const paths = [...server.documents.keys()].filter((file) => !asked.includes(file) && isOffered(editor, file));
  const uses = await Promise.all(
    paths.map(async (file) => ({ file, at: (await editor.buffer(file).catch(swallow))?.usedAt ?? 0 })),
  );
  return uses
    .toSorted((a, b) => b.at - a.at)
    .slice(0, MOST_OTHER_FILES)
    .map(({ file }) => file);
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
