import * as fc from "fast-check";
import { Lines } from "../../server/text/lines.ts";
import { changeBetween, merge } from "../../server/text/merge.ts";

/** Each letter is a line. */
const lines = (letters) => Lines.ofFile(Buffer.from(letters.replaceAll(/./g, "$&\n")));
const letters = ({ bytes }) => bytes.toString().replaceAll("\n", "");

function merged(base, ours, theirs) {
  const { plan, lost } = merge(lines(ours), changeBetween(lines(base), lines(theirs)));
  return [letters(plan.after), letters(lost.after)];
}

test.each([
  ["changes apart", "abcde", "Abcde", "abcdE", "AbcdE", "AbcdE"],
  ["changes side by side", "abc", "Abc", "aBc", "ABc", "ABc"],
  ["the same change", "abc", "aXc", "aXc", "aXc", "aXc"],
  ["the same change beside one of ours", "abc", "YXc", "aXc", "YXc", "YXc"],
  ["one clash among other hunks", "abcdefg", "abcXefg", "A1bcDefG", "A1bcXefG", "A1bcDefG"],
  ["one clash in a run of changed lines", "abcde", "abXde", "ABCDE", "ABXDE", "ABCDE"],
  ["two insertions at one place", "ab", "aXb", "aYb", "aXb", "aYb"],
  ["an insertion among lines that we rewrote", "abcd", "aXYd", "abZcd", "aXYd", "abZcd"],
  ["a deletion of a line that we changed", "abcde", "abXde", "ae", "abXde", "ae"],
  ["a change to lines that we deleted", "abcde", "ae", "aBcDe", "ae", "aBcDe"],
])("%s", (_, base, ours, theirs, ...expected) => {
  expect(merged(base, ours, theirs)).toEqual(expected);
});

test("takes our line endings, and their final newline", () => {
  const [base, ours, theirs] = ["a\nb", "X\r\nb", "a\nb\nc\n"].map((text) => Lines.ofFile(Buffer.from(text)));
  expect(merge(ours, changeBetween(base, theirs)).plan.after.bytes.toString()).toBe("X\r\nb\r\nc\r\n");
});

test("no line of ours is lost, and each of theirs is merged or in a clash", () => {
  const base = "abcdefgh";
  const fates = fc.array(fc.constantFrom("", "=", "=", "=", "+", "=+", "+="), { minLength: 8, maxLength: 8 });
  const side = (fate, fresh) => fate.map((each, i) => each.replace("=", base[i]).replace("+", fresh[i])).join("");
  fc.assert(
    fc.property(fates, fates, (one, other) => {
      const [ours, theirs] = [side(one, "ABCDEFGH"), side(other, "01234567")];
      const [text, withTheirSide] = merged(base, ours, theirs);
      expect(text.replaceAll(/[^A-H]/g, "")).toBe(ours.replaceAll(/[^A-H]/g, ""));
      expect(withTheirSide.replaceAll(/\D/g, "")).toBe(theirs.replaceAll(/\D/g, ""));
      expect(new Set(withTheirSide).size).toBe(withTheirSide.length);
    }),
    { seed: 31, numRuns: 2000 },
  );
});
