import { A, ABC, B, C } from "./rows.js";

/** Each is a name, a text, ops and the text that they make. */
export const EDITS = [
  ["one line", ABC, [{ start: B, text: "x\n" }], "a\nx\nc\n"],
  ["a blank line", ABC, [{ start: B, text: "\n" }], "a\n\nc\n"],
  ["a range given backwards", ABC, [{ start: C, end: B, text: "x" }], "a\nx\n"],
  ["every line deleted", ABC, [{ start: A, end: C, text: [] }], ""],
  ["a list with one blank line", ABC, [{ start: A, text: [""] }], "\nb\nc\n"],
  [
    "inserts around a replace",
    ABC,
    [
      { op: "insert_after", start: B, text: "q" },
      { start: B, text: "x" },
      { op: "insert_before", start: B, text: "p" },
    ],
    "a\np\nx\nq\nc\n",
  ],
  [
    "both ends",
    ABC,
    [
      { op: "insert_tail", text: "t" },
      { op: "insert_head", text: "h" },
    ],
    "h\na\nb\nc\nt\n",
  ],
  ["an empty file", "", [{ op: "insert_head", text: "x" }], "x\n"],
  ["an append with no final newline", "a\r\nb", [{ op: "insert_tail", text: "x" }], "a\r\nb\r\nx"],
  ["an append after a last CR", "a\nb\r", [{ op: "insert_tail", text: "x" }], "a\nb\r\r\nx"],
  ["a blank last line", "a\nb", [{ start: B, text: "\n" }], "a\n\n"],
  [
    "mixed endings",
    "a\r\nb\nc\r\n",
    [
      { start: B, text: "x\r\ny" },
      { start: C, text: "z" },
    ],
    "a\r\nx\ny\nz\r\n",
  ],
  ["repeated lines keep their endings", "a\r\nb\nc\r\n", [{ start: A, end: C, text: "x\nb\nc" }], "x\r\nb\nc\r\n"],
  ["a BOM", "\ufeffa\nb\n", [{ op: "insert_head", text: "h" }], "\ufeffh\na\nb\n"],
  [
    "a move down",
    ABC,
    [
      { start: A, text: "" },
      { op: "insert_tail", from: A, text: "" },
    ],
    "b\nc\na\n",
  ],
  [
    "a swap with an unterminated line",
    "a\nb",
    [
      { start: A, from: B },
      { start: B, from: A },
    ],
    "b\na",
  ],
];
