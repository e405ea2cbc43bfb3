import { Refusal } from "./refusal.ts";

export const MEGABYTE: number = 2 ** 20;
export const MAX_FILE_BYTES: number = 100 * MEGABYTE;
const MAX_RESULT_LINES = 1_000_000;
export const MAX_OPS = 10_000;
export const MAX_ROWS = 2000;
export const DEFAULT_LINE_LENGTH = 1000;

export function checkFileSize(bytes: number): void {
  if (bytes <= MAX_FILE_BYTES) return;
  throw new Refusal("E_FILE_TOO_LARGE", `${bytes} bytes is over the limit of 100 MB for a file.`);
}

export function checkResultLines(count: number): void {
  if (count <= MAX_RESULT_LINES) return;
  throw new Refusal("E_FILE_TOO_LARGE", `The result would have ${count} lines, over the limit of 1,000,000.`);
}
