import { nearTwinOf } from "../../server/platform/near-twin.ts";
import { resolvePath } from "../../server/platform/paths.ts";
import { sandbox } from "../support/sandbox.js";

function twinOf(asked, names, isAllowed = () => true) {
  const { root } = sandbox(Object.fromEntries(names.map((name) => [name, ""])));
  return nearTwinOf(resolvePath(asked.replace("ROOT", root), root), root, isAllowed);
}

test.each([
  ["readme.md", "README.md"],
  ["Shot 3.04 PM.png", "Shot 3.04\u202fPM.png"],
  ["cafe.txt", "cafe\u0301.txt"],
  ["it's - done", "it\u2019s \u2013 done"],
  ["config.js", "\u0441onfig\u200b.js"],
  ["user_name.ts", "user-name.ts"],
  ["userName.test.ts", "user_name_test.ts"],
  ["src\\lib\\a.ts", "src/lib/a.ts"],
  ["@src/a.ts", "src/a.ts"],
  ["@ROOT/a.ts", "a.ts"],
  ["types/a.ts", "@types/a.ts"],
  ["My Docs/Sub/a.ts", "my-docs/sub/a.ts"],
])("%s has the twin %s", (asked, name) => {
  expect(twinOf(asked, [name, "other"])).toBe(name);
});

test.each([
  ["a.ts", "a.js"],
  ["env", ".env"],
  ["a.ts", "d/a.ts"],
  ["SRC", "src/a.ts"],
])("%s is no twin of %s", (asked, name) => {
  expect(twinOf(asked, [name])).toBeUndefined();
});

test("a folder's twin is tried when the folder itself lacks the file", () => {
  expect(twinOf("src/a.ts", ["src/b.ts", "Src/a.ts"])).toBe("Src/a.ts");
});

test("a file that is not allowed is not named", () => {
  expect(twinOf(".ENV", [".env"], () => false)).toBeUndefined();
});
