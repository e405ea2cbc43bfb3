import { textOf } from "../revisions.js";
import { wordsAnchor } from "../words-anchor.js";
import { around, coveredBy, widenHunks } from "./hunks.js";
import { occursOnce } from "./replace-tools.js";

/** Nobody quotes the whole of a line this long to change a part of it. */
const LONG_LINE = 200;
const EXCERPT_STEP = 10;

/**
 * How a model that makes no mistakes words a change to one file in each format. `lines` is the text that it
 * believes in, and `shown` holds the anchors and the checksum that replies have given it.
 */
export function anchoredRequest({ hunks, shown }) {
  const anchor = (line) => shown.rows.get(line).anchor;
  return { ops: hunks.map((hunk) => opFor(hunk, anchor)) };
}

/**
 * A line that was read goes by the number that it was shown with, and one that the model wrote by its current one.
 * Only after a refusal does it take care that a range from the one kind to the other has current numbers at both ends.
 */
export function numberedRequest({ lines, hunks, shown, isRetry }) {
  const asShown = (line) => shown.rows.get(line).anchor;
  const ops = hunks.map((hunk) => {
    const { first, last } = coveredBy(hunk);
    const renumbers = isRetry && !(asShown(first) && asShown(last));
    const anchor = (line) => wordsAnchor(renumbers ? line : (asShown(line) ?? line), lines[line - 1]);
    const retyped = opFor(hunk, anchor);
    const part = hunk.count === 1 && hunk.lines.length === 1 && changedWords(lines[hunk.start - 1], hunk.lines[0]);
    const found = part && { start: retyped.start, ...part };
    return found && JSON.stringify(found).length < JSON.stringify(retyped).length ? found : retyped;
  });
  return { ops };
}

function opFor({ start, count, lines }, anchor) {
  const text = lines.at(-1) === "" ? textOf(lines) : lines.join("\n");
  if (count === 1) return { start: anchor(start), text };
  if (count > 1) return { start: anchor(start), end: anchor(start + count - 1), text };
  return start === 1 ? { op: "insert_head", text } : { op: "insert_after", start: anchor(start - 1), text };
}

/** The whole words that differ between two lines, with enough beside them to occur once. Nothing for a blank line. */
function changedWords(oldLine, newLine) {
  if (oldLine.trim() === "") return undefined;
  const [old, current] = [oldLine, newLine].map((line) => line.match(/[\p{L}\p{N}_]+|\s+|./gsu) ?? []);
  let { head, tail } = commonEnds(old, current);
  const cut = (words) => words.slice(head, words.length - tail).join("");
  while (cut(old).trim() === "" || !occursOnce(cut(old), oldLine))
    [head, tail] = [head, tail].map((length) => Math.max(0, length - 1));
  return { find: cut(old), text: cut(current) };
}

function commonEnds(old, current) {
  const shorter = Math.min(old.length, current.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === current[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === current.at(-1 - tail)) tail++;
  return { head, tail };
}

export function checksumRequest({ lines, hunks, shown }) {
  const changes = widenHunks(lines, hunks, coveredBy).map(({ start, count, lines: content_lines }) => ({
    range: [start, start + count - 1],
    content_lines,
  }));
  return { checksum: shown.checksum, changes };
}

export function replaceRequest({ lines, hunks }, { context }) {
  const text = textOf(lines);
  const widened = widenHunks(lines, hunks, (hunk) => {
    const changed = { first: hunk.start, last: hunk.start + hunk.count - 1 };
    return smallestUnique(lines, text, around(changed, context, lines));
  });
  const edits = widened.map(({ start, count, lines: replacement }) => {
    const old = lines.slice(start - 1, start - 1 + count);
    const edit = { old_text: textOf(old), new_text: textOf(replacement) };
    if (old.some((line) => line.length > LONG_LINE)) return excerpt(edit, text);
    const unended = { old_text: old.join("\n"), new_text: replacement.join("\n") };
    return replacement.length > 0 && occursOnce(unended.old_text, text) ? unended : edit;
  });
  return { edits };
}

/** The fewest whole lines that hold the span and occur once. The whole file always does. */
function smallestUnique(lines, text, span) {
  for (let extra = 0; ; extra++) {
    for (let above = extra; above >= 0; above--) {
      const [first, last] = [span.first - above, span.last + extra - above];
      if (first < 1 || last > lines.length) continue;
      if (occursOnce(textOf(lines.slice(first - 1, last)), text)) return { first, last };
    }
  }
}

/** The characters that differ, with enough on each side to occur once. */
function excerpt({ old_text, new_text }, text) {
  const [old, current] = [Array.from(old_text), Array.from(new_text)];
  let { head, tail } = commonEnds(old, current);
  const cut = (characters) => characters.slice(head, characters.length - tail).join("");
  do [head, tail] = [head, tail].map((length) => Math.max(0, length - EXCERPT_STEP));
  while (!occursOnce(cut(old), text));
  return { old_text: cut(old), new_text: cut(current) };
}
