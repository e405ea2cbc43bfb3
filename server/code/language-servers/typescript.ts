import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import type { LspDiagnostic } from "./answers.ts";
import type { LanguageServer } from "./language-server.ts";
import { TSSERVER_REQUEST } from "./profiles.ts";
import { type TimeLimit, unlessLate } from "./time-limit.ts";

const EXECUTE = "workspace/executeCommand";

const place = z.object({ line: z.int().check(z.positive()), offset: z.int().check(z.positive()) });
const response = z.object({
  body: z.array(
    z.object({
      start: place,
      end: place,
      text: z.string(),
      category: z.string(),
      source: z.nullish(z.string()),
      code: z.nullish(z.int()),
    }),
  ),
});

const SEVERITY_OF: Readonly<Record<string, number>> = { warning: 2, message: 3, suggestion: 4 };

const CANNOT_FIND_MODULE = 2307;

/** It answers only once the file's project has loaded, so this is also the way to wait for that. */
export async function typescriptDiagnostics(
  server: LanguageServer,
  uri: string,
  limit: TimeLimit,
): Promise<LspDiagnostic[]> {
  const file = server.profile?.takesPaths ? fileURLToPath(uri) : uri;
  const askBoth = async (): Promise<z.infer<typeof response>["body"]> => {
    const asking = ["syntacticDiagnosticsSync", "semanticDiagnosticsSync"].map((name) =>
      server.ask(EXECUTE, { command: TSSERVER_REQUEST, arguments: [name, { file }] }, response, limit),
    );
    return (await Promise.all(asking)).flatMap(({ body }) => body);
  };
  const mayBeBehind = server.hasNewFiles;
  let found = await askBoth();
  if (mayBeBehind && found.some(({ code }) => code === CANNOT_FIND_MODULE)) {
    await takeInNewFiles(server, limit);
    found = await askBoth();
  }
  return found.map(({ start, end, text, category, source }) => ({
    range: {
      start: { line: start.line - 1, character: start.offset - 1 },
      end: { line: end.line - 1, character: end.offset - 1 },
    },
    severity: SEVERITY_OF[category] ?? 1,
    message: text,
    source: source ?? "typescript",
  }));
}

/**
 * tsserver remembers that an import led nowhere until its own watcher sees the file come, a second later. If the file is
 * open at that moment, as it is while we lend it, it remembers for good.
 */
export async function takeInNewFiles(server: LanguageServer, limit: TimeLimit): Promise<void> {
  if (!server.isTypeScript || !server.hasNewFiles) return;
  server.hasNewFiles = false;
  // Not every tsserver answers this. Told to expect nothing, the language server passes it on and reports a failure.
  const params = { command: TSSERVER_REQUEST, arguments: ["reloadProjects", {}, { expectsResult: false }] };
  await server.ask(EXECUTE, params, z.unknown(), limit).catch(unlessLate);
}
