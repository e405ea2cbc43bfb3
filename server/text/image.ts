import { isUtf8 } from "node:buffer";

const SIGNATURES: [mimeType: string, hexPrefix: RegExp][] = [
  ["image/jpeg", /^ffd8ff/],
  ["image/png", /^89504e470d0a1a0a/],
  ["image/gif", /^474946383[79]61/],
  ["image/webp", /^52494646.{8}57454250/],
  ["image/bmp", /^424d/],
];

export function imageType(path: string, bytes: Buffer): string | undefined {
  const head = bytes.toString("hex", 0, 12);
  const [mimeType] = SIGNATURES.find(([, signature]) => signature.test(head)) ?? [];
  if (!mimeType || /\.(jpe?g|png|gif|webp|bmp)$/i.test(path)) return mimeType;
  // Text can start with "BM" or "GIF89a" too.
  const binary = bytes.includes(0) || (mimeType !== "image/bmp" && !isUtf8(bytes));
  return binary ? mimeType : undefined;
}
