import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { type Author, effectOf, pathAfter } from "../../history/operation.ts";
import type { ToolInput } from "../../hosts/host.ts";
import { optionsOfHost } from "../../hosts/command-line.ts";
import { Rulebook } from "../../hosts/rules.ts";
import { hostNamed } from "../../hosts/table.ts";
import { swallow } from "../../platform/debug-log.ts";
import { showPath } from "../../platform/paths.ts";
import { dispatch } from "../../requests/dispatch.ts";
import { createService, type Service } from "../../requests/service.ts";
import { takeMail } from "../../review/mail.ts";
import { abridge } from "../../text/abridge.ts";
import { looksBinary } from "../../text/encoding.ts";
import { unifiedDiff } from "../../text/unified-diff.ts";
import type { OwnCall } from "./permission.ts";

// What a hook needs the whole service for. It is loaded only then, and never runs crash recovery.

const PATIENCE_MS = 5000;
const MAIL_BYTES = 9000;

const serviceIn = (...roots: string[]): Service =>
  createService({ workspace: new Workspace([...new Set(roots)]), editors: new Discovery() });

export function mailFor(root: string, author: Author, startedAt: number): Promise<string[]> {
  const reader = { author, startedAt, isSubagent: false, mostBytes: MAIL_BYTES };
  const opening = { signal: AbortSignal.timeout(PATIENCE_MS), recovers: false };
  return serviceIn(root).review.open(opening, (review) => takeMail(review, reader));
}

/** Of the edit that the caller has just made to a file which the reply names. */
export function diffOfReply({ root }: OwnCall, { caller }: Author, reply: string): string[] {
  if (/Failed, E_|dry run/i.test(reply.slice(0, 200))) return [];
  for (const { time, action, files } of serviceIn(root).state.histories.of(root).log.newestFirst()) {
    if (Date.now() - time > 4 * PATIENCE_MS) break;
    const isOwn = action.kind === "edit" && !action.isWatched && action.by.caller === caller;
    if (!isOwn || !files.some((file) => reply.includes(showPath(pathAfter(file), root)))) continue;
    const texts = files.filter(({ plan }) => !looksBinary(plan.before));
    const diff = texts.map((file) => unifiedDiff(file.plan, showPath(pathAfter(file), root), effectOf(file))).join("");
    return diff ? [forTerminal(diff)] : [];
  }
  return [];
}

/**
 * The diff of a dry run. This process has not seen the server's reads, so it finds only lines that still have the
 * anchors' numbers. Where they do, the server takes the same lines or refuses.
 */
export async function previewOf({ host: name, tool, input, root }: OwnCall): Promise<string> {
  const host = hostNamed(name)!;
  try {
    const { result } = await dispatch(serviceIn(root), {
      method: tool === "hashline_write" ? "write" : "edit",
      params: { ...input, dry_run: true },
      signal: AbortSignal.timeout(PATIENCE_MS),
      format: "numbered",
      hostRules: Rulebook.of(host, { roots: [root], options: optionsOfHost(host) }).binding(() => true),
      isReadOnly: true,
    });
    const files = result.kind === "batch" ? result.files : result.kind === "edit" ? [result] : [];
    return forTerminal(files.map(({ diff }) => diff).join("")) || "No lines change.";
  } catch (error) {
    swallow(error);
    return forTerminal(["The old lines cannot be shown. The call asks for:", ...sketchOf(input)].join("\n"));
  }
}

/** A file's text must not be able to drive the terminal. */
const forTerminal = (text: string): string =>
  abridge(text.trimEnd()).replaceAll(/(?![\t\n])\p{Cc}/gu, (control) => (control === "\r" ? "" : "\uFFFD"));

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
