import * as fc from "fast-check";
import { at } from "./rows.js";

/** Few distinct lines, so that repeats and no-ops are common. */
const line = fc.constantFrom("", "a", "b", "}", "  x = 1;", "😀é", "日本", "l\rm", "\x01", "$& \\n");
const typedLine = line.filter((text) => !text.includes("\r"));

/** A file as `{bom, lines: [{text, ending}]}`. */
export const files = fc
  .record({
    bom: fc.boolean(),
    style: fc.constantFrom("\n", "\r\n", "mixed"),
    texts: fc.array(fc.tuple(line, fc.constantFrom("\n", "\r\n")), { maxLength: 25, size: "max" }),
    terminated: fc.boolean(),
  })
  .map(({ bom, style, texts, terminated }) => {
    const lines = texts.map(([text, ending]) => ({ text, ending: style === "mixed" ? ending : style }));
    if (!terminated && lines.at(-1)?.text) lines.at(-1).ending = "";
    return { bom, lines };
  });

export const textOf = ({ bom, lines }) =>
  (bom ? "\ufeff" : "") + lines.map(({ text, ending }) => text + ending).join("");

export const linesOf = (text) =>
  [...text.replace(/^\ufeff/, "").matchAll(/([^\n]*?)(\r?\n)|([^\n]+)$/g)].map((match) => ({
    text: match[1] ?? match[3],
    ending: match[2] ?? "",
  }));

/** Steps down a file, from which `opsFor` makes ops that cannot conflict. */
export const steps = fc.array(
  fc.record({
    skip: fc.nat(6),
    length: fc.nat(3),
    texts: fc.array(typedLine, { maxLength: 3 }),
    after: fc.boolean(),
    order: fc.nat(100),
  }),
  { minLength: 1, maxLength: 5 },
);

/** Gives `{ops, splices}`; a splice's `from` and `to` count from 0. */
export function opsFor(lines, walk) {
  const anchor = (index) => at(index + 1, lines[index].text);
  const splices = [];
  let [position, lastGap] = [0, -1];
  for (const { skip, length, texts, after, order } of walk) {
    const from = Math.min(position + skip, lines.length);
    const to = Math.min(from + length, lines.length);
    if (from === to && from === lastGap) continue;
    const text = from === to && texts.length === 0 ? ["new"] : texts;
    let op = { start: to > from ? anchor(from) : undefined, end: to > from ? anchor(to - 1) : undefined };
    let beside = from;
    if (from === to) {
      lastGap = from;
      if (from === 0 && (after || lines.length === 0)) op = { op: "insert_head" };
      else if (from === lines.length && !after) op = { op: "insert_tail" };
      else if (after) [op, beside] = [{ op: "insert_after", start: anchor(from - 1) }, from - 1];
      else op = { op: "insert_before", start: anchor(from) };
    }
    splices.push({
      from,
      to,
      texts: text,
      beside,
      order,
      op: { ...op, text: text.map((each) => `${each}\n`).join("") },
    });
    position = to;
  }
  return { splices, ops: splices.toSorted((a, b) => a.order - b.order).map(({ op }) => op) };
}

/** The naive way: splice an array of lines. Lines that an op replaces in a mixed file get ending `undefined`. */
export function applyNaively({ bom, lines }, splices, finalNewline) {
  const endings = lines.map(({ ending }) => ending).filter(Boolean);
  const endingAt = (index) => endings[Math.min(index, endings.length - 1)] ?? "\n";
  const isMixed = new Set(endings).size > 1;
  const result = lines.map(({ text }, i) => ({ text, ending: endingAt(i) }));
  for (const { from, to, texts, beside } of splices.toReversed()) {
    result.splice(
      from,
      to - from,
      ...texts.map((text) => ({ text, ending: isMixed && to > from ? undefined : endingAt(beside) })),
    );
  }
  const terminated = finalNewline ? finalNewline === "add" : lines.at(-1)?.ending !== "";
  if (!terminated && result.at(-1)?.text) result.at(-1).ending = "";
  return { bom, lines: result };
}
