import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import {
  makePrivateFolder,
  privacyProblem,
  shortSocketFolder,
  stateFolder,
  stateRoot,
} from "../../platform/folders.ts";
import { errorCode, tryTo } from "../../platform/system-error.ts";
import { swallow } from "../../platform/debug-log.ts";
import { writePrivateFile } from "../../platform/json-file.ts";

const names = z.readonly(z.array(z.string()));

/**
 * What an editor's server publishes in a file, for the times when it cannot be asked.
 * Fields may only be added: a release that cannot talk to this editor must still learn which files are unsaved.
 */
const entrySchema = z.object({
  protocol: z.number(),
  version: z.string(),
  name: z.string(),
  pid: z.number(),
  socket: z.string(),
  roots: z.array(z.string()),
  rules: z.object({
    allowPaths: names,
    denyPaths: names,
    secretScan: names,
    confirm: z.boolean(),
    lists: z.optional(z.readonly(z.array(z.object({ denyPaths: names, secretScan: names })))),
    unreadable: z.optional(z.string()),
  }),
  files: z.array(
    z.object({ path: z.string(), unsaved: z.boolean(), recoded: z.boolean(), hasFile: z.optional(z.boolean()) }),
  ),
  /** The names of the calls that it offers. */
  capabilities: z.catch(z.array(z.string()), []),
  checks: z.catch(
    z.optional(
      z.object({
        syntaxCheck: z.optional(z.enum(["warn", "block", "off"])),
        diagnosticsWaitMs: z.optional(z.number()),
        watchShell: z.optional(z.boolean()),
      }),
    ),
    undefined,
  ),
  /** Tells machines apart where host names cannot. Only Linux has one. */
  boot: z.optional(z.string()),
  /** The namespace in which `pid` counts. */
  pids: z.optional(z.string()),
  /** By these, a process that has the project at another path knows it. */
  folders: z.optional(z.array(z.object({ path: z.string(), id: z.string() }))),
});

export type Entry = z.infer<typeof entrySchema>;

const ENTRY_SUFFIX = ".json";
/** The smallest limit on a socket's path, which is macOS's. */
const MAX_SOCKET_PATH = 103;

/** The id of an entry that lies under another host name than ours is "HOST/ID". */
const isUnderOtherName = (id: string): boolean => id.includes("/");

const entryPath = (id: string): string =>
  path.join(isUnderOtherName(id) ? stateRoot() : stateFolder(), id + ENTRY_SUFFIX);

/** Creates the folders. Throws if another user could reach into one. */
export function prepareSocketPath(id: string): string {
  const folder = makePrivateFolder(stateFolder());
  if (process.platform === "win32") return `\\\\.\\pipe\\hashline-lsp-${id}`;
  const beside = path.join(folder, `${id}.sock`);
  return Buffer.byteLength(beside) <= MAX_SOCKET_PATH
    ? beside
    : path.join(makePrivateFolder(shortSocketFolder()), `${id}.sock`);
}

export function publish(id: string, entry: Entry): void {
  writePrivateFile(entryPath(id), JSON.stringify({ ...entry, boot: bootId(), pids: pidNamespace() }));
}

/** Leaves alone what lies under another host name: in a shared home folder, it may be alive on another machine. */
export function withdraw(id: string): void {
  if (isUnderOtherName(id)) return;
  const files = [
    entryPath(id),
    ...[stateFolder(), shortSocketFolder()].map((folder) => path.join(folder, `${id}.sock`)),
  ];
  for (const file of [...files, shownFolder(id)]) tryTo(() => fs.rmSync(file, { force: true, recursive: true }));
}

/** Where a server puts text for its editor to open. It goes when the server's entry does. */
export const shownFolder = (id: string): string => path.join(stateFolder(), `${id}.shown`);

/** The editors of this machine, whatever it was called when they started. */
export function listIds(): string[] {
  if (!fs.existsSync(stateRoot())) return [];
  const ids = fs.existsSync(stateFolder()) ? idsIn(stateFolder()) : [];
  for (const host of fs.readdirSync(stateRoot())) {
    const folder = path.join(stateRoot(), host);
    if (folder === stateFolder() || host.includes("+")) continue;
    // Another machine's folder may be unreadable, or gone by now.
    tryTo(() => {
      const unseen = idsIn(folder).filter((id) => !ids.some((seen) => path.basename(seen) === id));
      if (unseen.length > 0 && !privacyProblem(folder))
        ids.push(...unseen.map((id) => `${host}/${id}`).filter(mayRunHere));
    });
  }
  return ids;
}

const idsIn = (folder: string): string[] =>
  fs.readdirSync(folder).flatMap((name) => (name.endsWith(ENTRY_SUFFIX) ? name.slice(0, -ENTRY_SUFFIX.length) : []));

/** Its socket settles the matter: that of another machine refuses the connection. */
function mayRunHere(id: string): boolean {
  const entry = parseEntry(readEntryText(id) ?? "", id);
  if (!entry) return false;
  if (entry.boot && bootId()) return entry.boot === bootId();
  return isRunning(entry.pid) && (process.platform === "win32" || fs.existsSync(entry.socket));
}

let knownBootId: string | undefined;

function bootId(): string | undefined {
  if (process.platform === "linux")
    tryTo(() => (knownBootId ??= fs.readFileSync("/proc/sys/kernel/random/boot_id", "utf8").trim()));
  return knownBootId;
}

let knownPidNamespace: string | undefined;

function pidNamespace(): string | undefined {
  if (process.platform === "linux") tryTo(() => (knownPidNamespace ??= fs.readlinkSync("/proc/self/ns/pid")));
  return knownPidNamespace;
}

/** Whether a connection that failed so proves that the editor has gone. A sandbox can hide both its socket and its process. */
export function provesDeath({ socket, pid, pids, boot }: Entry, error: unknown): boolean {
  const code = errorCode(error);
  // A pipe goes with its process, whose id may have been reused.
  if (process.platform === "win32") return code === "ENOENT";
  // macOS also refuses a connection while a living server's backlog is full.
  if (code === "ECONNREFUSED") return process.platform === "linux" || !isRunning(pid);
  if (code !== "ENOENT") return false;
  if (boot && bootId() && boot !== bootId()) return true;
  const seesProcess = pids === undefined ? fs.existsSync(path.dirname(socket)) : pids === pidNamespace();
  return seesProcess && !isRunning(pid);
}

export const isPublished = (id: string): boolean => fs.existsSync(entryPath(id));

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

/** Nothing if the editor has just left. */
export function readEntryText(id: string): string | undefined {
  try {
    return fs.readFileSync(entryPath(id), "utf8");
  } catch (error) {
    swallow(error);
    return undefined;
  }
}

/** Under another HOME, the socket is not where the editor says but beside its entry. */
export function parseEntry(text: string, id: string): Entry | undefined {
  try {
    const entry = entrySchema.parse(JSON.parse(text));
    const beside = path.join(path.dirname(entryPath(id)), path.basename(entry.socket));
    return beside !== entry.socket && fs.existsSync(beside) ? { ...entry, socket: beside } : entry;
  } catch (error) {
    swallow(error);
    return undefined;
  }
}
