import { hash } from "node:crypto";
import type { Lines } from "./lines.ts";

const known = new WeakMap<Lines, string>();

/** Names a text by its bytes. In hex, since it is also a file's name on disks that ignore case. */
export function digestOf(lines: Lines): string {
  const digest = known.get(lines) ?? digestOfBytes(lines.bytes);
  known.set(lines, digest);
  return digest;
}

export const digestOfBytes = (bytes: Buffer | string): string => hash("sha256", bytes).slice(0, 32);
