import * as z from "zod/mini";
import type { LspDiagnostic } from "./answers.ts";
import type { LanguageServer } from "./language-server.ts";
import type { TimeLimit } from "./time-limit.ts";

/** typescript-language-server has no pull, and its pushes name no version. This command reaches tsserver itself. */
export const TSSERVER_REQUEST = "typescript.tsserverRequest";

/** One server has them all, whichever of them the person has opened. */
export const TYPESCRIPT_LANGUAGES: ReadonlyMap<string, string> = new Map([
  ...[".ts", ".mts", ".cts"].map((kind) => [kind, "typescript"] as const),
  ...[".js", ".mjs", ".cjs"].map((kind) => [kind, "javascript"] as const),
  [".tsx", "typescriptreact"],
  [".jsx", "javascriptreact"],
]);

const place = z.object({ line: z.int().check(z.positive()), offset: z.int().check(z.positive()) });
const response = z.object({
  body: z.array(
    z.object({ start: place, end: place, text: z.string(), category: z.string(), source: z.nullish(z.string()) }),
  ),
});

const SEVERITY_OF: Readonly<Record<string, number>> = { warning: 2, message: 3, suggestion: 4 };

/** It answers only once the file's project has loaded, so this is also the way to wait for that. */
export async function typescriptDiagnostics(
  server: LanguageServer,
  uri: string,
  limit: TimeLimit,
): Promise<LspDiagnostic[]> {
  const ask = (name: string): Promise<z.infer<typeof response>> =>
    server.ask(
      "workspace/executeCommand",
      { command: TSSERVER_REQUEST, arguments: [name, { file: uri }] },
      response,
      limit,
    );
  const answers = await Promise.all([ask("syntacticDiagnosticsSync"), ask("semanticDiagnosticsSync")]);
  return answers
    .flatMap(({ body }) => body)
    .map(({ start, end, text, category, source }) => ({
      range: {
        start: { line: start.line - 1, character: start.offset - 1 },
        end: { line: end.line - 1, character: end.offset - 1 },
      },
      severity: SEVERITY_OF[category] ?? 1,
      message: text,
      source: source ?? "typescript",
    }));
}
