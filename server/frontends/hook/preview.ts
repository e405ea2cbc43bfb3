import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { realPath } from "../../platform/paths.ts";
import { otherWorktree } from "../../platform/worktree.ts";
import { createService } from "../../requests/service.ts";
import { dispatch } from "../../requests/dispatch.ts";
import { abridge } from "../../text/abridge.ts";
import type { ToolInput } from "./dialects.ts";

const PATIENCE_MS = 5000;

/**
 * The diff of a dry run. This process has not seen the server's reads, so it finds only lines that still have the
 * anchors' numbers. Where they do, the server takes the same lines or refuses.
 */
export async function previewOf(tool: string, input: ToolInput, project: string, cwd: string): Promise<string> {
  const text = abridge(await dryRun(tool, input, project, cwd));
  // A file's text must not be able to drive the terminal.
  return text.replaceAll(/(?![\t\n])\p{Cc}/gu, (control) => (control === "\r" ? "" : "\uFFFD"));
}

async function dryRun(tool: string, input: ToolInput, project: string, cwd: string): Promise<string> {
  try {
    const workspace = new Workspace([otherWorktree(realPath(cwd), realPath(project)) ?? realPath(project)]);
    const { result } = await dispatch(createService({ workspace, editors: new Discovery() }), {
      method: tool === "hashline_write" ? "write" : "edit",
      params: { ...input, dry_run: true },
      signal: AbortSignal.timeout(PATIENCE_MS),
      format: "numbered",
    });
    const files = result.kind === "batch" ? result.files : result.kind === "edit" ? [result] : [];
    return (
      files
        .map(({ diff }) => diff)
        .join("")
        .trimEnd() || "No lines change."
    );
  } catch {
    return ["The old lines cannot be shown. The call asks for:", ...sketchOf(input)].join("\n");
  }
}

/** Each op as a line of its keys, and then its text as added lines. */
function sketchOf({ ops, files, text, ...keys }: ToolInput): string[] {
  const heading = Object.entries(keys).map(([key, value]) => `${key} ${JSON.stringify(value)}`);
  const lines = text === "" ? [] : [text].flat().flatMap((part) => (typeof part === "string" ? part.split("\n") : []));
  return [
    `@@ ${heading.join(", ")}${text === "" ? ", with no text" : ""}`,
    ...lines.map((line) => `+${line}`),
    ...[ops, files].flat().flatMap(sketchOfPart),
  ];
}

/** The server also takes ops as a JSON string. */
function sketchOfPart(part: unknown): string[] {
  if (typeof part === "string") return [part];
  return typeof part === "object" && part ? sketchOf({ ...part }) : [];
}
