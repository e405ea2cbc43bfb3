import { createHash } from "node:crypto";
import type { Lines } from "./lines.ts";

const LABEL = "hashline-checksum-v1";

/** Kept so that paging through a large file hashes it once. */
const known = new WeakMap<Lines, { path: string; checksum: string }>();

/** Covers the path, so that one file's checksum never unlocks its twin. */
export function checksumOf(path: string, lines: Lines): string {
  const earlier = known.get(lines);
  if (earlier?.path === path) return earlier.checksum;

  const digest = createHash("sha256").update(LABEL);
  for (const part of [Buffer.from(path), lines.bytes]) {
    const length = Buffer.alloc(8);
    length.writeBigUInt64BE(BigInt(part.length));
    digest.update(length).update(part);
  }
  const checksum = digest.digest().toString("base64url", 0, 16);
  known.set(lines, { path, checksum });
  return checksum;
}
