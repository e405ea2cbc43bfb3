import { doubtfulCharacter } from "../../server/editors/lsp/legacy-encoding.ts";

const FRENCH = ["déjà très", Buffer.from("déjà très", "latin1")];
const RUSSIAN = ["да", Buffer.from([0xe4, 0xe0])];
const JAPANESE = ["日本", Buffer.from([0x93, 0xfa, 0x96, 0x7b])];

test.each([
  ["ASCII", "plain", FRENCH, undefined],
  ["a letter that the file has", "été", FRENCH, undefined],
  ["a letter of every encoding that fits", "brûlée", FRENCH, undefined],
  ["a letter of only some that fit", "þ", FRENCH, "þ"],
  ["an arrow in Latin-1", "a → b", FRENCH, "→"],
  ["more Cyrillic", "нет", RUSSIAN, undefined],
  ["French in Cyrillic", "é", RUSSIAN, "é"],
  ["more kanji", "語", JAPANESE, undefined],
  ["an emoji in Shift JIS", "😀", JAPANESE, "😀"],
  ["anything in UTF-16", "😀", ["a", Buffer.from("\ufeffa", "utf16le")], undefined],
  ["a new letter in an unknown encoding", "é", ["☃", Buffer.from([0xe9])], "é"],
])("%s", (_, added, [shown, file], expected) => {
  expect(doubtfulCharacter(added, shown, file)).toBe(expected);
});
