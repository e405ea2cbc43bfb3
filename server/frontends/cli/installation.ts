import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const DIST = path.dirname(fileURLToPath(import.meta.url));

export const EXECUTABLE: string = path.join(DIST, "hashline-lsp.cjs");

export const clientFolder = (name: string): string => path.resolve(DIST, "../clients", name);

export const isOnPath = (program: string): boolean => foundOnPath(program).length > 0;

/**
 * Absolute, since an editor started from a desktop often has another PATH. But an upgrade removes a folder that is named
 * after its version, as Homebrew's and nvm's are, so that is named by a link to it, or else left to PATH.
 */
export function nodePath(): string {
  const isLasting = (file: string): boolean => !/\d+\.\d+\.\d+|fnm_multishells/.test(file);
  if (isLasting(process.execPath)) return process.execPath;
  const links = foundOnPath("node").filter((link) => fs.realpathSync(link) === fs.realpathSync(process.execPath));
  return links.find(isLasting) ?? (links.length > 0 ? "node" : process.execPath);
}

function foundOnPath(program: string): string[] {
  const names = process.platform === "win32" ? [`${program}.cmd`, `${program}.exe`] : [program];
  const folders = (process.env["PATH"] ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders
    .flatMap((folder) => names.map((name) => path.join(folder, name)))
    .filter((file) => fs.existsSync(file));
}

/** For PowerShell on Windows, and else for any POSIX shell. */
export const shellWord = (word: string): string =>
  /^[\w/.@-]+$/.test(word) ? word : `'${word.replaceAll("'", process.platform === "win32" ? "''" : "'\\''")}'`;
