import { isUtf8 } from "node:buffer";
import nodeFs from "node:fs";

// A file's name is bytes, which need not be UTF-8. In a string, a stray byte is the lone surrogate U+DC00 plus its value.

const SEQUENCE = /[\xc2-\xdf][\x80-\xbf]|[\xe0-\xef][\x80-\xbf]{2}|[\xf0-\xf4][\x80-\xbf]{3}|[\x80-\xff]/g;
const STRAY_BYTE = /([\udc80-\udcff])/u;

/** From a string that has one character for each byte. */
export const spellName = (raw: string): string =>
  raw.replaceAll(SEQUENCE, (sequence) => {
    const bytes = Buffer.from(sequence, "latin1");
    return isUtf8(bytes) ? bytes.toString() : String.fromCharCode(...[...bytes].map((byte) => 0xdc00 + byte));
  });

/** As `node:fs` must be given it. */
export function systemPath(file: string): string | Buffer {
  if (!STRAY_BYTE.test(file)) return file;
  const parts = file.split(STRAY_BYTE);
  return Buffer.concat(parts.map((part, i) => (i % 2 ? Buffer.of(part.charCodeAt(0) - 0xdc00) : Buffer.from(part))));
}

/** `node:fs`, with functions that take such names. They have no properties, such as `native`. */
export const fs: typeof nodeFs = new Proxy(nodeFs, {
  get(_, key) {
    const member: unknown = Reflect.get(nodeFs, key);
    if (typeof member !== "function") return member;
    return (...args: unknown[]): unknown =>
      member(...args.map((arg) => (typeof arg === "string" ? systemPath(arg) : arg)));
  },
});

export const systemRealPath = (file: string): string =>
  spellName(nodeFs.realpathSync.native(systemPath(file), "latin1"));

export const systemLinkTarget = (link: string): string => spellName(fs.readlinkSync(link, "latin1"));
