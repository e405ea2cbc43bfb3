import fs from "node:fs";
import os from "node:os";
import path from "node:path";

const NAME = "hashline-lsp";
const onWindows = process.platform === "win32";

const defaultConfigFolder = (): string => path.join(os.homedir(), onWindows ? "AppData/Roaming" : ".config", NAME);

export const defaultConfigFile = (): string => path.join(defaultConfigFolder(), "config.json");

export function configFile(): string {
  const base = process.env["XDG_CONFIG_HOME"];
  return base ? path.resolve(base, NAME, "config.json") : defaultConfigFile();
}

/** Depends on HOME alone, because MCP hosts strip the rest of the environment. */
export const stateRoot = (): string => path.join(os.homedir(), ".local", "state", NAME);

/** One for each machine, since a home folder may be shared and sockets are not. */
export const stateFolder = (): string => (knownStateFolder ??= path.join(stateRoot(), os.hostname()));
let knownStateFolder: string | undefined;

/** Beside the machines' folders, under a name that no host can have. */
export const pointerFolder = (): string => (knownPointerFolder ??= path.join(stateRoot(), "config+pointers"));
let knownPointerFolder: string | undefined;

/** For sockets whose path under a long HOME would be too long to bind. */
export const shortSocketFolder = (): string => `/tmp/${NAME}-${process.getuid?.() ?? 0}`;

/** Where an agent must never write, since it could lift its own limits there. */
export const ownFolders = (): string[] => [
  path.dirname(configFile()),
  configFile(),
  defaultConfigFolder(),
  defaultConfigFile(),
  stateRoot(),
  shortSocketFolder(),
];

/** Never searched and never written. Each is named after its tool. */
export const VERSION_CONTROL_FOLDERS: readonly string[] = [".git", ".hg", ".svn", ".jj"];

export function makePrivateFolder(folder: string): string {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const problem = privacyProblem(folder);
  if (problem) throw new Error(problem);
  return folder;
}

/** Why another user could reach into the folder, and how to fix it. */
export function privacyProblem(folder: string): string | undefined {
  const stats = onWindows ? undefined : fs.lstatSync(folder, { throwIfNoEntry: false });
  if (!stats) return undefined;
  if (!stats.isDirectory()) return `${folder} is not a real folder. Remove it.`;
  if (stats.uid !== process.getuid?.()) return `${folder} belongs to another user. Remove it.`;
  if (stats.mode & 0o077)
    return `${folder} is open to other users (mode ${(stats.mode & 0o777).toString(8)}). Run chmod 700 on it.`;
  return undefined;
}
