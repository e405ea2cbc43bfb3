import fs from "node:fs";
import path from "node:path";

/** The agent hosts that have a set-up, by the name of their command. */
export const HOST_TITLES = {
  claude: "Claude Code",
  codex: "Codex",
  opencode: "opencode",
  gemini: "Gemini CLI",
  pi: "pi",
} as const;

export type HostName = keyof typeof HOST_TITLES;

export const isHostName = (name: string): name is HostName => Object.hasOwn(HOST_TITLES, name);

export function isOnPath(program: string): boolean {
  const names = process.platform === "win32" ? [`${program}.cmd`, `${program}.exe`] : [program];
  const folders = (process.env["PATH"] ?? "").split(path.delimiter).filter(Boolean);
  return folders.some((folder) => names.some((name) => fs.existsSync(path.join(folder, name))));
}
