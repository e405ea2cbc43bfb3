import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { digestOfBytes } from "../text/digest.ts";
import { swallow } from "./debug-log.ts";
import { isMissing } from "./system-error.ts";

/** A line with the format and a digest, and then the JSON. So damage shows, and so does a newer release's file. */
export const framed = (format: number, json: string): string => `${format} ${digestOfBytes(json)}\n${json}\n`;

export function unframed(text: string, format: number): { json: string } | "damaged" | "newer" {
  const [header = "", json = ""] = text.split("\n");
  if (header === `${format} ${digestOfBytes(json)}`) return { json };
  return Number.parseInt(header) > format ? "newer" : "damaged";
}

/** For small state that a process may lose. Nothing if it is missing, damaged or in another format. */
// oxlint-disable-next-line typescript/no-unnecessary-type-parameters -- The digest and format vouch for the type.
export function readJsonFile<T>(file: string, format: number): T | undefined {
  try {
    const found = unframed(fs.readFileSync(file, "utf8"), format);
    return typeof found === "object" ? JSON.parse(found.json) : undefined;
  } catch (error) {
    return isMissing(error) ? undefined : swallow(error);
  }
}

export function writeJsonFile(file: string, format: number, value: object, options?: { flush: boolean }): void {
  writePrivateFile(file, framed(format, JSON.stringify(value)), options);
}

/** Whole or not at all. */
export function writePrivateFile(file: string, content: Buffer | string, { flush = false } = {}): void {
  const temporary = `${file}.${randomBytes(4).toString("hex")}.tmp`;
  fs.mkdirSync(path.dirname(file), { recursive: true, mode: 0o700 });
  try {
    fs.writeFileSync(temporary, content, { mode: 0o600, flush });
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
