import fs from "node:fs";
import { ConfigFile } from "../../server/config/config-file.ts";
import { sandbox } from "../support/sandbox.js";

const TEXT = '{\n  // Keys.\n  "denyPaths": ["clé/**",], /* Ask. */\n  "confirm": true,\n}\n';

function configWith(content) {
  const box = sandbox({ "config.json": content });
  return { box, file: new ConfigFile(box.path("config.json")) };
}

test.each([
  ["comments and trailing commas", TEXT],
  ["CRLF", TEXT.replaceAll("\n", "\r\n")],
  ["CR", TEXT.replaceAll("\n", "\r")],
  ["a BOM", `\ufeff${TEXT}`],
  ["UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le")],
  ["big-endian UTF-16", Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16()],
])("a file with %s gives the same rules", (_, content) => {
  const layer = { values: { denyPaths: ["clé/**"], confirm: true }, problems: [], faults: [] };
  expect(configWith(content).file.read()).toEqual(layer);
});

test.each([
  ['{\n  "confirm": true\n  "denyPaths": []\n}', "comma expected at line 3, column 3"],
  ["{“denyPaths”: []}", "line 1, column 2"],
  ['{"denyPaths": ["a"],\n"denyPaths": ["b"]}', "second time at line 2"],
  ['[".env"]', "does not hold an object"],
  ['{"denyPaths": ".env"}', '"denyPaths" must be a list'],
  ['{"secretScan": ["a", "[b"]}', 'in "secretScan", "[b" is no valid rule'],
  ['{"denyPaths": ["routes/$id/**", "$HOME/.ssh", "$KEYS/a"]}', '"$KEYS/a" starts with a variable'],
  ['{"deny_paths": [".env"]}', '"deny_paths" is not a setting'],
  ['{"confirm": "always"}', '"confirm" must be true or false'],
  [Buffer.from(TEXT, "latin1"), "utf-8"],
])("%s is a fault that names its place", (content, place) => {
  expect(configWith(content).file.read().faults).toEqual([expect.stringContaining(place)]);
});

test.each(["link", "link/config.json", "link/hashline-lsp/config.json"])(
  "a link to nothing at %s is a fault",
  (name) => {
    const box = sandbox();
    fs.symlinkSync("dotfiles/gone", box.path("link"));
    expect(new ConfigFile(box.path(name)).read().faults).toHaveLength(1);
  },
);

test.each(["", "\n"])("a file emptied to %j keeps its last good rules", (text) => {
  const { box, file } = configWith(TEXT);
  file.read();
  box.write("config.json", text);
  expect(file.read()).toMatchObject({ values: { confirm: true }, problems: [expect.stringContaining("empty")] });
});

test("a bad preference is only a problem", () => {
  const layer = configWith('{"save": "often", "confirm": true}').file.read();
  expect(layer).toEqual({ values: { confirm: true }, problems: [expect.stringContaining('"save"')], faults: [] });
});

test.each([
  ["", '{\n  "autoRead": false\n}\n'],
  ["// Nothing yet.", '// Nothing yet.\n{\n  "autoRead": false\n}\n'],
  ['{\n  "autoRead": true, // Rows.\n}', '{\n  "autoRead": false, // Rows.\n}'],
  ['{\r\n\t"confirm": true // Ask.\r\n}\r\n', '{\r\n\t"autoRead": false,\r\n\t"confirm": true // Ask.\r\n}\r\n'],
  [TEXT, TEXT.replace("{", '{\n  "autoRead": false,')],
])("storing a setting in %j keeps the rest", (before, after) => {
  const { box, file } = configWith(before);
  file.store({ autoRead: false });
  expect(box.text("config.json")).toBe(after);
});
