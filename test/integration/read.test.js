import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { at, codes, numbered, parseRows, refusal, row } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { latin1, serve } from "../support/serve.js";

test("anchors have the published hashes", async () => {
  const hashes = {
    "": "811",
    a: "e40",
    abc: "1a4",
    v629: "000",
    "}": "f80",
    "return nil": "48d",
    こんにちは: "1cf",
    "\u00e9": "1e9",
    "e\u0301": "fa9",
  };
  const { editor } = await serve({ f: Object.keys(hashes).join("\n") });
  const rows = Object.entries(hashes).map(([text, hash], i) => `${i + 1}:${hash}|${text}`);
  expect(await editor.read("f")).toMatchObject({ content: rows.join("\n"), total_lines: 9, final_newline: false });
});

test.each([
  ["CRLF", "a\r\nb\r\n", []],
  ["a BOM", "\ufeffa\nb\n", []],
  ["no final newline", "a\r\nb", []],
  ["mixed endings", "a\r\nb\n", ["W_MIXED_EOL"]],
])("%s gives the rows of a clean file", async (_, text, warnings) => {
  const { editor } = await serve({ f: text });
  const result = await editor.read("f");
  expect([result.content, codes(result)]).toEqual([`${row(1, "a")}\n${row(2, "b")}`, warnings]);
});

test("odd bytes are content, with a warning", async () => {
  const { editor } = await serve({ cr: "a\rb\x01\n", old: latin1("caf\xe9\n") });
  const [cr, old] = [await editor.read("cr"), await editor.read("old")];
  expect([cr.content, codes(cr)]).toEqual([row(1, "a\rb\x01"), ["W_LONE_CR"]]);
  expect([old.content, codes(old)]).toEqual([`${at(1, latin1("caf\xe9"))}|caf\ufffd`, ["W_NOT_UTF8"]]);
});

test("following next_offset gives every row once, within the byte limit", async () => {
  const { editor } = await serve({ f: numbered(300) }, { settings: { maxOutputBytes: 500 } });
  let text = "";
  for (let offset = 1; offset;) {
    const page = await editor.read("f", { offset });
    expect(Buffer.byteLength(page.content)).toBeLessThanOrEqual(500);
    expect(page.truncated).toBe(page.next_offset !== undefined);
    text += parseRows(page.content)
      .map((each) => `${each.text}\n`)
      .join("");
    offset = page.next_offset;
  }
  expect(text).toBe(numbered(300));
});

test("a page has at most 2,000 rows and at least one", async () => {
  const { editor } = await serve({ f: numbered(2500), wide: "x".repeat(60_000) });
  expect((await editor.read("f", { limit: 9999 })).next_offset).toBe(2001);
  expect((await editor.read("wide", { max_line_length: 60_000 })).content).toBe(row(1, "x".repeat(60_000)));
});

test("a long line is cut by code points and keeps its whole hash", async () => {
  const { editor } = await serve({ f: "😀😀😀\n😀😀😀😀\n" });
  const { content } = await editor.read("f", { max_line_length: 3 });
  expect(content).toBe(`${row(1, "😀😀😀")}\n${at(2, "😀😀😀😀")}|😀😀😀…[line cut, 16 bytes in all]`);
});

test("what cannot be read is refused by name", async () => {
  const { editor, box } = await serve({
    "d/x": "",
    huge: "",
    binary: "a\0b\n",
    wide: Buffer.from("\ufeffa\n", "utf16le"),
  });
  execFileSync("mkfifo", [box.path("pipe")]);
  fs.truncateSync(box.path("huge"), 2 ** 32);
  fs.symlinkSync("loop", box.path("loop"));
  const expected = {
    missing: "E_NOT_FOUND",
    "f/x": "E_NOT_FOUND",
    "f/x/y": "E_NOT_FOUND",
    d: "E_NOT_A_FILE",
    pipe: "E_NOT_A_FILE",
    huge: "E_FILE_TOO_LARGE",
    wide: "E_ENCODING",
    binary: "E_BINARY",
    loop: "E_IO",
  };
  for (const [path, code] of Object.entries(expected))
    expect(await refusal(editor.read(path))).toMatchObject({ code, path });
  expect(await refusal(editor.read("f", { offset: 4 }))).toMatchObject({
    code: "E_BAD_RANGE",
    message: expect.stringContaining("3 lines"),
  });
  expect(await editor.read("d/x")).toMatchObject({ content: "", total_lines: 0, truncated: false });
});

test("a missing file's near twin is named, unless the rules hide it", async () => {
  const { editor } = await serve({ "Key.pem": "" }, { settings: { denyPaths: ["Key.pem"] } });
  expect((await refusal(editor.read("@f"))).message).toContain('Did you mean "f"?');
  expect((await refusal(editor.read("@Key.pem"))).message).not.toContain("Did you mean");
});

test("an image comes as data, and text that starts like one does not", async () => {
  const png = Buffer.from("89504e470d0a1a0a0000000d49484452", "hex");
  const { editor } = await serve({ picture: png, cars: "BMW\n" });
  expect((await editor.read("picture")).image).toEqual({ mime_type: "image/png", data: png.toString("base64") });
  expect((await editor.read("cars")).content).toBe(row(1, "BMW"));
});

test("the cache never serves changed bytes, even with the same size and modification time", async () => {
  const { editor, box } = await serve({ f: "0\n" });
  await until(() => Date.now() - fs.statSync(box.path("f")).ctimeMs > 100);
  for (let digit = 0; digit < 10; digit++) {
    expect((await editor.read("f")).content).toBe(row(1, `${digit}`));
    box.write("f", `${(digit + 1) % 10}\n`);
    fs.utimesSync(box.path("f"), 1, 1);
  }
});
