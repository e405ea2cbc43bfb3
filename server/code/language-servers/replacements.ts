import type { TextEdit } from "./answers.ts";
import type { Replacement } from "./calls.ts";
import type { ServerText } from "./server-text.ts";

export interface Expectation {
  /** The name that is being renamed. Without one, the edits are of import paths. */
  readonly name: string | undefined;
  /** The server had exactly this text, so its ranges may be as narrow or as wide as it likes. */
  readonly isServersText: boolean;
}

/** A server's edits of one file, in bytes. Nothing if they overlap, or if the old text is not what it must be. */
export function replacementsIn(
  text: ServerText,
  edits: readonly TextEdit[],
  expectation: Expectation,
): Replacement[] | undefined {
  const sorted = edits
    .map(({ range, newText }) => ({ from: text.offsetOf(range.start), to: text.offsetOf(range.end), text: newText }))
    .toSorted((a, b) => a.from - b.from || a.to - b.to);
  // A file that is in two projects is listed by both.
  const replacements = sorted.filter((each, i) => !isSame(each, sorted[i - 1]));
  const areSound = replacements.every(
    (each, i) => each.from <= each.to && each.from >= (replacements[i - 1]?.to ?? 0) && fits(text, each, expectation),
  );
  return areSound ? replacements : undefined;
}

const isSame = (a: Replacement, b: Replacement | undefined): boolean =>
  a.from === b?.from && a.to === b.to && a.text === b.text;

function fits(text: ServerText, { from, to }: Replacement, { name, isServersText }: Expectation): boolean {
  const { bytes } = text.lines;
  if (name === undefined) return isServersText || isWholeString(bytes, from, to);
  if (!isServersText) return text.slice(from, to) === name;
  // Some servers insert beside the name, send only the letters that differ, or replace the whole file.
  const reach = Buffer.byteLength(name);
  return text.slice(Math.max(0, from - reach), to + reach).includes(name);
}

function isWholeString(bytes: Buffer, from: number, to: number): boolean {
  return /^(["'`])[^"'`\n]+\1$/.test(bytes.toString("latin1", Math.max(0, from - 1), to + 1));
}
