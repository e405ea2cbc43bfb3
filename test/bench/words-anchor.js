/** A line's first two words, with a long one cut. */
const firstWords = (line) => /^\S{0,20}(?: \S{1,20})?/u.exec(line.trimStart())[0];

/** A numbered anchor, as a model writes one. */
export const wordsAnchor = (number, line) => `${number} ${firstWords(line)}`.trimEnd();

/** Whether the anchor of `line` would fit `other` as well. */
export const startsAlike = (line, other) =>
  other !== undefined && (line.trim() === "" ? other.trim() === "" : other.trimStart().startsWith(firstWords(line)));
