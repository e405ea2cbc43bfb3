import { utf16Encoding } from "../../text/encoding.ts";
import type { Plan } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import type { OpenBuffer } from "./open-buffer.ts";

/** What editors guess that a file which is not UTF-8 may be in. */
const ENCODINGS = [
  ...[1250, 1251, 1252, 1253, 1254, 1255, 1256, 1257, 1258, 874].map((page) => `windows-${page}`),
  ...[2, 4, 5, 6, 7, 8, 13].map((part) => `iso-8859-${part}`),
  ..."koi8-u ibm866 shift_jis euc-jp euc-kr gbk big5".split(" "),
];
const SAMPLE_BYTES = 64 * 1024;

/** For a buffer whose file is not UTF-8, in an editor that would not decline the edit itself. */
export function checkEncodable({ document, disk }: OpenBuffer, plan: Plan, editorName: string): void {
  const added = plan.hunks.map(({ after }) => plan.after.raw(after).toString()).join("");
  const character = disk && doubtfulCharacter(added, document.text, disk.lines.bytes);
  if (!character) return;
  throw new Refusal(
    "E_ENCODING",
    `The file is not UTF-8, and its encoding may lack "${character}", which ${editorName} would then save as something else. Do without it, or ask the person to convert the file.`,
  );
}

/**
 * The first character of `added` that the file's encoding may lack. LSP does not say which encoding the editor chose,
 * so a character must be in the buffer already, or in every encoding that reads the file as the buffer shows it.
 */
export function doubtfulCharacter(added: string, shown: string, file: Buffer): string | undefined {
  if (utf16Encoding(file)) return undefined;
  const present = beyondAscii(shown);
  const fresh = [...beyondAscii(added)].filter((character) => !present.has(character));
  if (fresh.length === 0) return undefined;

  const start = file.findIndex((byte) => byte >= 0x80);
  const sample = file.subarray(start, start + SAMPLE_BYTES);
  const readsAsShown = (encoding: string): boolean =>
    [...beyondAscii(new TextDecoder(encoding).decode(sample, { stream: true }))].every((each) => present.has(each));
  const repertoires = ENCODINGS.filter(readsAsShown).map(repertoireOf);
  return fresh.find((each) => repertoires.length === 0 || repertoires.some((held) => !held.has(each)));
}

const beyondAscii = (text: string): Set<string> => new Set(text.replaceAll(/\p{ASCII}+/gu, ""));

/** Node has no encoders for these, so this decodes every code of one or two bytes. */
function repertoireOf(encoding: string): Set<string> {
  const codes: number[] = [];
  for (let lead = 0x80; lead <= 0xff; lead++)
    for (let trail = 0x40; trail <= 0xff; trail++) codes.push(lead, trail, 10);
  const held = beyondAscii(new TextDecoder(encoding).decode(Uint8Array.from(codes)));
  held.delete("\ufffd");
  return held;
}
