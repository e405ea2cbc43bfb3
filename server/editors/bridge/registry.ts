import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { makePrivateFolder, shortSocketFolder, stateFolder } from "../../platform/folders.ts";
import { tryTo } from "../../platform/system-error.ts";

/**
 * What an editor's server publishes in a file, for the times when it cannot be asked.
 * Every version must be able to read every other's, so fields may only be added.
 */
const entrySchema = z.object({
  protocol: z.number(),
  version: z.string(),
  name: z.string(),
  pid: z.number(),
  socket: z.string(),
  roots: z.array(z.string()),
  rules: z.object({
    allowPaths: z.readonly(z.array(z.string())),
    denyPaths: z.readonly(z.array(z.string())),
    secretScan: z.readonly(z.array(z.string())),
    confirm: z.boolean(),
  }),
  files: z.array(z.object({ path: z.string(), unsaved: z.boolean(), recoded: z.boolean() })),
  /** The names of the calls that it offers. The first release has none. */
  capabilities: z.optional(z.array(z.string())),
});

export type Entry = z.infer<typeof entrySchema>;

const ENTRY_SUFFIX = ".json";
/** The smallest limit on a socket's path, which is macOS's. */
const MAX_SOCKET_PATH = 103;

const entryPath = (id: string): string => path.join(stateFolder(), id + ENTRY_SUFFIX);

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
  const temporary = `${entryPath(id)}.new`;
  fs.writeFileSync(temporary, JSON.stringify(entry), { mode: 0o600 });
  fs.renameSync(temporary, entryPath(id));
}

export function withdraw(id: string): void {
  const files = [
    entryPath(id),
    `${entryPath(id)}.new`,
    ...[stateFolder(), shortSocketFolder()].map((folder) => path.join(folder, `${id}.sock`)),
  ];
  for (const file of [...files, shownFolder(id)]) tryTo(() => fs.rmSync(file, { force: true, recursive: true }));
}

/** Where a server puts text for its editor to open. It goes when the server's entry does. */
export const shownFolder = (id: string): string => path.join(stateFolder(), `${id}.shown`);

export function listIds(): string[] {
  if (!fs.existsSync(stateFolder())) return [];
  return fs
    .readdirSync(stateFolder())
    .flatMap((name) => (name.endsWith(ENTRY_SUFFIX) ? name.slice(0, -ENTRY_SUFFIX.length) : []));
}

/** Nothing if the editor has just left. */
export function readEntryText(id: string): string | undefined {
  try {
    return fs.readFileSync(entryPath(id), "utf8");
  } catch {
    return undefined;
  }
}

export function parseEntry(text: string): Entry | undefined {
  try {
    return entrySchema.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}
