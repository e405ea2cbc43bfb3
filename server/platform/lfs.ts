import { hash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Lines } from "../text/lines.ts";
import { readDiskFile } from "./disk-file.ts";
import type { Checkout } from "./git.ts";
import { tryTo } from "./system-error.ts";

// Git LFS commits a pointer, and keeps the file under its digest. Going by that layout needs no filter to be run.

const objectsOf = ({ repository }: Checkout): string => path.join(repository, "lfs/objects");

function objectOf(checkout: Checkout, pointer: Buffer): string | undefined {
  const digest = /^version [^]*^oid sha256:([\da-f]{64})$/m.exec(pointer.toString("latin1", 0, 200))?.[1];
  return digest && path.join(objectsOf(checkout), digest.slice(0, 2), digest.slice(2, 4), digest);
}

const pointerTo = (bytes: Buffer): Buffer =>
  Buffer.from(
    `version https://git-lfs.github.com/spec/v1\noid sha256:${hash("sha256", bytes)}\nsize ${bytes.length}\n`,
  );

/** The file that a blob points at, if it is a pointer and the file has been fetched. */
export function lfsFileOf(checkout: Checkout, blob: Buffer): Lines | undefined {
  const object = objectOf(checkout, blob);
  return object === undefined ? undefined : tryTo(() => readDiskFile(object)?.lines);
}

/** Nothing unless LFS holds these bytes. */
export function lfsPointerOf(checkout: Checkout, bytes: Buffer): Buffer | undefined {
  const pointer = fs.existsSync(objectsOf(checkout)) ? pointerTo(bytes) : undefined;
  return pointer && fs.existsSync(objectOf(checkout, pointer)!) ? pointer : undefined;
}

/** Gives the pointer. An empty file is its own. */
export function storeInLfs(checkout: Checkout, bytes: Buffer): Buffer {
  if (bytes.length === 0) return bytes;
  const pointer = pointerTo(bytes);
  const object = objectOf(checkout, pointer)!;
  fs.mkdirSync(path.dirname(object), { recursive: true });
  fs.writeFileSync(`${object}.tmp`, bytes, { flush: true });
  fs.renameSync(`${object}.tmp`, object);
  return pointer;
}
