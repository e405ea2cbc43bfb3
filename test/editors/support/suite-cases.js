import { A, ABC, at, B, C } from "../../support/rows.js";

const latin1 = (text) => Buffer.from(text, "latin1");
const FRENCH = "Le café était déjà très fréquenté.";

/**
 * Edits that must save the same bytes in every editor. The agent edits `file`. With `link`, the editor
 * opens it through a symlink of that name.
 */
export const CASES = [
  {
    title: "every op",
    before: "a\nb\nc\nd\ne\nf\ng\nh\n",
    ops: [
      { op: "insert_head", text: "head" },
      { start: B, end: C, text: "one\ntwo\nthree" },
      { op: "insert_before", start: at(5, "e"), text: "before e" },
      { op: "insert_after", start: at(5, "e"), from: A },
      { start: at(7, "g"), text: "" },
      { op: "insert_tail", text: "tail" },
    ],
    after: "head\na\none\ntwo\nthree\nd\nbefore e\ne\na\nf\nh\ntail\n",
  },
  {
    title: "finds that share a line, after wide characters",
    before: "😀 é old, old 😁 oldold gone\r\nkeep\r\nsplit here old",
    ops: [
      { find: "old", text: "nëw😀", all: true },
      { find: " gone", text: "" },
      { find: " here", text: "\nthere" },
    ],
    after: "😀 é nëw😀, nëw😀 😁 nëw😀nëw😀\r\nkeep\r\nsplit\r\nthere nëw😀",
  },
  {
    title: "CRLF",
    before: "a\r\nb\r\nc\r\n",
    ops: [
      { start: B, text: "one\ntwo" },
      { op: "insert_tail", text: "tail" },
    ],
    after: "a\r\none\r\ntwo\r\nc\r\ntail\r\n",
  },
  {
    title: "a BOM",
    before: `\uFEFF${ABC}`,
    ops: [
      { op: "insert_head", text: "head" },
      { start: A, text: "é" },
    ],
    after: "\uFEFFhead\né\nb\nc\n",
  },
  {
    title: "Latin-1",
    before: latin1(`${FRENCH}\nb\n${FRENCH}\n`),
    ops: [{ start: at(1, FRENCH), end: B, text: "Crème légère" }],
    after: latin1(`Crème légère\n${FRENCH}\n`),
  },
  { title: "an empty file", before: "", ops: [{ op: "insert_head", text: "one\ntwo" }], after: "one\ntwo\n" },
  { title: "deleting every line", before: ABC, ops: [{ start: A, end: C, text: "" }], after: "" },
  {
    title: "no final newline, appending",
    before: "a\nb\nc",
    ops: [{ op: "insert_tail", text: "tail" }],
    after: "a\nb\nc\ntail",
  },
  {
    title: "no final newline, deleting the last line",
    before: "a\nb\nc",
    ops: [{ start: C, text: "" }],
    after: "a\nb",
  },
  {
    title: "a lone CR",
    before: "a\nleft\rright\nc\nd\n",
    ops: [{ start: C, text: "new" }],
    after: "a\nleft\rright\nnew\nd\n",
  },
  {
    title: "emoji",
    before: "😀 a\nb\n👩‍🔬 c 😀",
    ops: [
      { start: at(1, "😀 a"), text: "🎉 one" },
      { op: "insert_after", start: at(3, "👩‍🔬 c 😀"), text: "🚀" },
    ],
    after: "🎉 one\nb\n👩‍🔬 c 😀\n🚀",
  },
  { title: "a symlinked path", link: "link.txt", before: ABC, ops: [{ start: B, text: "new" }], after: "a\nnew\nc\n" },
  {
    title: "a non-ASCII path",
    file: "données (1)/日本語 [a+b]@é.txt",
    before: ABC,
    ops: [{ start: B, text: "new" }],
    after: "a\nnew\nc\n",
  },
];
