import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { digestOfBytes } from "../text/digest.ts";
import { swallow } from "./debug-log.ts";
import { isMissing } from "./system-error.ts";

/** For small state that a process may lose. Nothing if it is missing, damaged or in another format. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- The digest and format vouch for the type.
export function readJsonFile<T>(file: string, format: number): T | undefined {
  try {
    const [header, body = ""] = fs.readFileSync(file, "utf8").split("\n");
    return header === `${format} ${digestOfBytes(body)}` ? JSON.parse(body) : undefined;
  } catch (error) {
    return isMissing(error) ? undefined : swallow(error);
  }
}

/** Privately, and whole or not at all. */
export function writeJsonFile(file: string, format: number, value: object): void {
  const [body, temporary] = [JSON.stringify(value), `${file}.${randomBytes(4).toString("hex")}.tmp`];
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(temporary, `${format} ${digestOfBytes(body)}\n${body}\n`, { mode: 0o600 });
    fs.renameSync(temporary, file);
  } catch (error) {
    fs.rmSync(temporary, { force: true });
    throw error;
  }
}

/** Those that are whole. */
export function jsonFilesIn(folder: string): string[] {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.filter((name) => !name.endsWith(".tmp")).map((name) => path.join(folder, name));
}
