import { isAscii, isUtf8 } from "node:buffer";
import { CR, type Lines } from "./lines.ts";
import { Refusal, type Warning } from "./refusal.ts";

const knownWarnings = new WeakMap<Lines, Warning[]>();

/** What rows cannot show about a file's bytes. */
export function byteWarnings(lines: Lines): Warning[] {
  let warnings = knownWarnings.get(lines);
  if (!warnings) {
    warnings = lines.bytes.includes(CR) ? endingWarnings(lines) : [];
    if (!isUtf8(lines.bytes)) {
      const message =
        "The file is not UTF-8. Invalid bytes show as U+FFFD and survive outside your edit; new text must be ASCII.";
      warnings.push({ code: "W_NOT_UTF8", message });
    }
    knownWarnings.set(lines, warnings);
  }
  return warnings;
}

function endingWarnings(lines: Lines): Warning[] {
  let [crlf, loneCr] = [0, false];
  for (let at = lines.bytes.indexOf(CR); at >= 0; at = lines.bytes.indexOf(CR, at + 1)) {
    if (lines.bytes[at + 1] === 0x0a) crlf++;
    else loneCr = true;
  }
  const warnings: Warning[] = [];
  if (crlf > 0 && crlf < lines.count - (lines.finalNewline ? 0 : 1)) {
    warnings.push({ code: "W_MIXED_EOL", message: "The file mixes LF and CRLF. Each line keeps its ending." });
  }
  if (loneCr)
    warnings.push({
      code: "W_LONE_CR",
      message: "The file has a CR with no LF after it. That is content, not a line break.",
    });
  return warnings;
}

/** As far as git looks. */
export const BINARY_PROBE_BYTES = 8000;

export const looksBinary = ({ bytes }: Lines): boolean => bytes.subarray(0, BINARY_PROBE_BYTES).includes(0);

export function utf16Encoding(bytes: Buffer): "utf-16le" | "utf-16be" | undefined {
  if (bytes[0] === 0xff && bytes[1] === 0xfe) return "utf-16le";
  return bytes[0] === 0xfe && bytes[1] === 0xff ? "utf-16be" : undefined;
}

/** Refuses bytes that would leave the target in two encodings. */
export function checkEncoding(added: Buffer, targetIsUtf8: () => boolean, op?: number): void {
  if (isAscii(added) || isUtf8(added) === targetIsUtf8()) return;
  const problem = isUtf8(added)
    ? "The file is not UTF-8, so only ASCII can be written to it on disk. Send ASCII, or ask the person to open it in their editor."
    : "The lines to copy are not UTF-8, but this file is. Send them as text instead.";
  throw new Refusal("E_ENCODING", op === undefined ? problem : `Op ${op}: ${problem}`, { op });
}

/** Whether a buffer shows the file, leaving aside BOM, endings, encoding and an added final newline. */
export function showsFile(text: string, file: Buffer, { guessEncoding }: { guessEncoding: boolean }): boolean {
  const utf16 = utf16Encoding(file);
  const legacy = !utf16 && !isUtf8(file);
  const decoded = utf16 ? new TextDecoder(utf16).decode(file) : file.toString(legacy ? "latin1" : "utf8");
  const normal = (raw: string): string => {
    const plain = raw.replace(/^\ufeff/, "").replaceAll("\r\n", "\n");
    // The editor picked some code page. They all agree on ASCII.
    return legacy && guessEncoding ? plain.replaceAll(/\P{ASCII}+/gu, "?") : plain;
  };
  const [shown, stored] = [normal(text), normal(decoded)];
  return shown === stored || (!stored.endsWith("\n") && shown === `${stored}\n`);
}

export const withEndings = (bytes: Buffer, ending: string): Buffer =>
  Buffer.from(bytes.toString("latin1").replaceAll(/\r?\n/g, ending), "latin1");
