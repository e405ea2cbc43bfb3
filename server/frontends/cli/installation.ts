import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const DIST = path.dirname(fileURLToPath(import.meta.url));

export const EXECUTABLE: string = path.join(DIST, "hashline-lsp.cjs");

export const clientFolder = (name: string): string => path.resolve(DIST, "../clients", name);

export const isOnPath = (program: string): boolean => foundOnPath(program).length > 0;

/** Absolute, since an editor started from a desktop often has another PATH. A link on PATH outlives an upgrade. */
export function nodePath(): string {
  const isLasting = (link: string): boolean =>
    !/fnm_multishells/.test(link) && fs.realpathSync(link) === fs.realpathSync(process.execPath);
  return foundOnPath("node").find((link) => link !== process.execPath && isLasting(link)) ?? process.execPath;
}

function foundOnPath(program: string): string[] {
  const names = process.platform === "win32" ? [`${program}.cmd`, `${program}.exe`] : [program];
  const folders = (process.env["PATH"] ?? "").split(path.delimiter).filter((folder) => path.isAbsolute(folder));
  return folders
    .flatMap((folder) => names.map((name) => path.join(folder, name)))
    .filter((file) => fs.existsSync(file));
}
