import os from "node:os";
import path from "node:path";
import type { Progress } from "../anchors/seen-guard.ts";
import type { TranscriptReader } from "../store/progress.ts";
import type { PathSet } from "./path-sets.ts";
import type { SettingsFiles } from "./settings-files.ts";

/** All that is particular to one program that runs agents. It is data and small functions, since every hook loads it. */
export interface Host {
  /** Its command. */
  readonly name: string;
  readonly title: string;
  /** How it names itself over MCP. */
  readonly clientNames: readonly string[];
  /** The most that it passes on to its model whole. What it cut would count as seen, though the model never got it. */
  readonly limits: { readonly maxBytes: number; readonly maxRows?: number };
  /** The files of instructions that its own read tool loads from the folders above a file. */
  readonly instructionFiles: readonly string[];
  /** A folder of such files, each for the globs that it lists under `paths`. */
  readonly instructionFolder?: string;
  /** A shell script that connects it. `quoted` has been applied to the folder. */
  steps(clientFolder: string, quoted: (word: string) => string): string[];
  inspect(settings: SettingsFiles, root: string, clientFolder: string): Findings;
  /** What none of this can guard, for `doctor` to say. */
  readonly gaps: readonly string[];
  /** What it says beside a call. Nothing if the call is not this host's. */
  callOf?(meta: Meta): HostCall | undefined;
  /** What its own files say of a conversation, for a host that says nothing beside a call. */
  sessionOf?(id: string, options: HostOptions | undefined): Promise<HostCall>;
  /** Its path rules, as far as they can be known. */
  rulesOf?(settings: SettingsFiles, context: RuleContext): HostRule[];
  /** Matches the path of its program, if its command line can give rules. */
  readonly program?: RegExp;
  /** For a host whose transcript tells what its hooks do not. */
  readonly transcriptReader?: () => TranscriptReader;
  readonly hook: Dialect;
}

export type Meta = Readonly<Record<string, unknown>>;

export interface HostCall {
  readonly conversation?: string;
  /** A subagent. */
  readonly agent?: string;
  readonly isReadOnly?: boolean;
  readonly progress?: Progress;
  /** Paths or file URIs, the working folder first. */
  readonly roots?: readonly string[];
}

/** What a host's rules depend on, besides its files. */
export interface RuleContext {
  /** The working folder, and then the added ones. */
  readonly roots: readonly string[];
  readonly meta?: Meta;
  readonly options?: HostOptions;
  /** The kind of subagent that calls. */
  readonly agentType?: string;
}

/** The options that a host was started with. Each has the words from it to the next option. */
export type HostOptions = ReadonlyMap<string, readonly string[]>;

export interface HostRule {
  /** For messages, such as "Claude Code's permissions". */
  readonly source: string;
  /** "ask" asks the person whatever else allows the call. "dialog" only keeps us from approving it in their place. */
  readonly effect: "deny" | "ask" | "dialog";
  /** A rule on reading covers writing too. */
  readonly access: "read" | "write";
  /** The host comes with it. The person wrote all others. */
  readonly isDefault?: boolean;
  readonly paths: PathSet;
}

export interface Findings {
  readonly hasPlugin?: boolean;
  readonly entries: readonly unknown[];
  /** With the plugin. */
  readonly problem?: string | false;
  /** With an entry alone. */
  readonly missing?: (string | false)[];
}

export type Phase =
  | "conversationStart"
  | "before"
  | "after"
  | "permission"
  | "permissionEnd"
  | "batchEnd"
  | "prompt"
  | "interrupt"
  | "turnEnd"
  | "conversationEnd";

export type ToolInput = Readonly<Record<string, unknown>>;

/** How its hooks speak. */
export interface Dialect {
  readonly phases: Readonly<Record<string, Phase>>;
  /** For a host that words its events and answers unlike Claude Code. */
  readonly translateEvent?: (event: ToolInput) => ToolInput;
  readonly translateAnswer?: (answer: { systemMessage?: string; hookSpecificOutput?: object }) => string;
  /** It has no event for a batch's end, but asks the hook about all of a batch's calls before it runs one. */
  readonly announcesWholeBatch?: boolean;
  readonly fileTools: Readonly<Record<string, (input: ToolInput) => FileUse>>;
  readonly shellTools: readonly string[];
  /** Those that write nothing in the project, or only through other calls. Every other tool is watched. */
  readonly harmlessTools?: readonly string[];
  /** Set if the call has returned and its command runs on. `task` is the host's name for it. */
  backgroundOf?(response: unknown): { task?: string; pid?: number } | undefined;
  /** The events within a turn at which the model gets what the hook adds. */
  readonly stepEvents: readonly string[];
  /** The agent's last message, if the event of a turn's end does not have it as `last_assistant_message`. */
  replyOf?(event: ToolInput): string | undefined;
  /** The command that starts a turn in an idle conversation. */
  wake?(session: string, prompt: string): string[];
  /** Or it is woken by a waiter: the hook, run with `HASHLINE_LSP_WAIT` at each turn's end. False where that would hold it up. */
  takesWaiter?(options: HostOptions | undefined): boolean;
  /** The variable in which it names the project. */
  readonly projectVariable?: string;
  /** Where the person sees the diff of our edit: in its approval dialog, above that, or in the transcript afterwards. */
  readonly showsDiff: readonly ("inArguments" | "asMessage" | "afterwards")[];
  /** The answer that changes a call's arguments, if its calls do not name their conversation. */
  withInput?(input: ToolInput): object;
  deny(reason: string): object;
  /** The answer that puts a call to the person, whatever else allows it. */
  ask?(reason: string): { readonly hookSpecificOutput?: object; readonly decision?: string; readonly reason?: string };
}

/** What one of a host's own tools does with files. */
export interface FileUse {
  readonly paths: readonly string[];
  readonly writes: boolean;
  /** It replaces the whole file without looking at it. */
  readonly overwrites?: boolean;
  /** Given a relative path that leads nowhere, the tool looks for a file whose path ends with it. */
  readonly searches?: boolean;
  /** Set if the paths may be folders or globs: the globs that it leaves out. */
  readonly exclude?: readonly string[];
}

export const USUAL_LIMITS = { maxBytes: 32_000 };
export const PLUGIN = "hashline@hashline-lsp";
/** A server that lists this capability gets Codex's sandbox with each call, under the same key. */
export const CODEX_SANDBOX = "codex/sandbox-state-meta";
export const GUARD = "the guard on its own file tools";

export const folderOf = (variable: string, fallback: string): string =>
  process.env[variable] || path.join(os.homedir(), fallback);

/** Where an administrator keeps a host's settings: under /etc, or else among the system's applications. */
export function systemFolderOf(inEtc: string, elsewhere: string): string {
  if (process.platform === "darwin") return `/Library/Application Support/${elsewhere}`;
  return process.platform === "win32" ? `C:\\Program Files\\${elsewhere}` : `/etc/${inEtc}`;
}

/** For a transcript in which each entry names the one before it, unless turns were dropped in between. */
export function chainReader(): TranscriptReader {
  let last: unknown;
  return ({ id, parentId }) => {
    const isRewound = parentId !== last;
    last = id;
    return isRewound ? "rewind" : undefined;
  };
}

export const stringsIn = (value: unknown): string[] => [value].flat().filter((each) => typeof each === "string");

export const reads = (key: string) => (input: ToolInput) => ({ paths: stringsIn(input[key]), writes: false });
export const writes = (key: string) => (input: ToolInput) => ({ paths: stringsIn(input[key]), writes: true });
export const overwrites = (key: string) => (input: ToolInput) => ({ ...writes(key)(input), overwrites: true });

/** In a shell, the patch may follow `cd FOLDER &&`. */
export const patches = (key: string) => (input: ToolInput) => {
  const patch = stringsIn(input[key]).join("\n");
  const [, , folder] = /^\s*cd +(["']?)(.+?)\1\s*&&/.exec(patch) ?? [];
  const headers = patch.includes("*** Begin Patch")
    ? patch.matchAll(/^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to):(.+)/gm)
    : [];
  const names = [...headers].map(([, name]) => name!.trim());
  return {
    paths: names.map((name) => (folder && !path.isAbsolute(name) ? path.join(folder, name) : name)),
    writes: true,
  };
};

/** Claude Code's, which Codex, Copilot CLI and our plugins for opencode and pi share. */
export const COMMON_DIALECT = {
  phases: {
    SessionStart: "conversationStart",
    PreToolUse: "before",
    PostToolUse: "after",
    PostToolUseFailure: "after",
    PostToolBatch: "batchEnd",
    PermissionRequest: "permission",
    PermissionReply: "permissionEnd",
    UserPromptSubmit: "prompt",
    Interrupt: "interrupt",
    StopFailure: "interrupt",
    Stop: "turnEnd",
    SessionEnd: "conversationEnd",
  },
  stepEvents: ["PostToolUse"],
  deny: (reason: string) => decision("deny", reason),
} as const;

/** For the hosts that take them. */
export const withInput = (updatedInput: ToolInput): object => ({ hookEventName: "PreToolUse", updatedInput });
export const ask = (reason: string): { hookSpecificOutput: object } => decision("ask", reason);

const decision = (permissionDecision: string, permissionDecisionReason: string): { hookSpecificOutput: object } => ({
  hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason },
});
