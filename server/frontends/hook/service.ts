import type { HostRules } from "../../config/host-rules.ts";
import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { type Author, effectOf, pathAfter } from "../../history/operation.ts";
import type { ToolInput } from "../../hosts/host.ts";
import { optionsOfHost } from "../../hosts/command-line.ts";
import { Rulebook } from "../../hosts/rules.ts";
import { hostNamed } from "../../hosts/table.ts";
import { swallow } from "../../platform/debug-log.ts";
import { showPath } from "../../platform/paths.ts";
import { tryTo } from "../../platform/system-error.ts";
import { dispatch } from "../../requests/dispatch.ts";
import { createService, type Service } from "../../requests/service.ts";
import { type Delivery, deliver, describeSelection } from "../../review/mail.ts";
import { abridge } from "../../text/abridge.ts";
import { digestOfBytes } from "../../text/digest.ts";
import { looksBinary } from "../../text/encoding.ts";
import { unifiedDiff } from "../../text/unified-diff.ts";
import type { Answer, Speaker } from "./event.ts";
import type { OwnCall } from "./permission.ts";

// What a hook needs the whole service for. It is loaded only then, and never runs crash recovery.

const PATIENCE_MS = 5000;
/** Claude Code cuts what a hook adds at 10,000 characters. */
const MAIL_BYTES = 7000;

const serviceIn = (...roots: string[]): Service =>
  createService({ workspace: new Workspace([...new Set(roots)]), editors: new Discovery() });

/** What the person has for the agent, and what became of its work. A prompt of their own also carries their selection. */
export async function mailFor(
  speaker: Speaker,
  occasion: "prompt" | "waking" | "step",
): Promise<Answer & { said: string[] }> {
  const { event, root, worktrees, conversation } = speaker;
  const { author, host } = event;
  const { review, state } = serviceIn(root);
  let rules: HostRules | undefined;
  tryTo(() => (rules = Rulebook.of(host, { roots: [root], options: optionsOfHost(host) }).binding(() => false)));
  const mayRead = (real: string): boolean => !!rules && rules({ real, given: real }, "read") === undefined;
  const reader = { author, startedAt: conversation.startedAt, isSubagent: false, hasHooks: true, mayRead };

  const deliveries: Delivery[] = [];
  const texts = (): string[] => deliveries.flatMap((delivery) => delivery.texts);
  for (const { top } of worktrees) {
    const mostBytes = MAIL_BYTES - Buffer.byteLength(texts().join("\n\n"));
    const own = { ...reader, mostBytes, takesOne: mostBytes === MAIL_BYTES, hearsNews: occasion !== "step" };
    const opening = { signal: AbortSignal.timeout(PATIENCE_MS), place: top, recovers: false };
    const delivery = await review.open(opening, (opened) => deliver(opened, own)).catch(swallow);
    if (delivery) deliveries.push(delivery);
  }
  const forModel = texts();
  if (occasion === "waking" && forModel.length === 0)
    forModel.push("You have had it already, so there is nothing to do.");
  // A selection that the model has been given costs nothing the second time.
  const selected = occasion === "prompt" && (await describeSelection(await state.openScope(), mayRead).catch(swallow));
  const selection = selected ? digestOfBytes(selected) : undefined;
  if (selected && selection !== conversation.selection) forModel.push(selected);
  const onSent = (): void => {
    for (const delivery of deliveries) delivery.finish();
    if (occasion === "prompt" && selection !== conversation.selection) speaker.update({ selection });
  };
  return { forModel, onSent, said: deliveries.flatMap(({ said }) => said) };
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
