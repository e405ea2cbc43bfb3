import { crc32, deflateSync } from "node:zlib";
import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { checkModelTakes } from "../../server/requests/model-image.ts";
import { describeTools } from "../../server/requests/tools.ts";
import { inProcess } from "../support/in-process.js";
import { at, nth, numbered } from "../support/rows.js";

test("the numbered definitions and instructions take at most 1,000 tokens", async () => {
  const { instructions, tools } = await describeTools("numbered");
  const sent = tools.map(({ name, description, input_schema }) => ({ name, description, input_schema }));
  expect(countTokens(instructions + JSON.stringify(sent))).toBeLessThanOrEqual(1000);
});

test("a model is advised no field that its tool lacks", async () => {
  const text = await inProcess({}, { format: "numbered" }).tool("edit", { path: "f", ops: [], colour: 1 });
  expect(text).toContain("Its keys are path, ops");
  expect(text).not.toMatch(/context|files|checksum|caller/);
});

test("every row of a call is in its format", async () => {
  const editor = inProcess({}, { format: "checksum" });
  const [, checksum] = /checksum:(\S+)/.exec(await editor.tool("read", { path: "f" }));
  await editor.tool("edit", { path: "f", checksum, changes: [{ range: [1, 1], content_lines: ["x"] }] });
  expect(await editor.tool("undo", {})).toMatch(/\nchecksum:\S+\n1│a\n2│b\n3│c$/);
});

describe.each([600, 5000, 32_000])("within a maxOutputBytes of %d", (maxOutputBytes) => {
  const FILES = { f: numbered(4000), wide: "😀".repeat(50_000), odd: `a\r\n${"é".repeat(40)}\rb\n`.repeat(900) };
  const whole = { start: nth(1), end: nth(4000) };

  test.each([
    ["a page", "read", { path: "f" }, /Continue with offset \d+\.\]$/],
    ["a page with warnings", "read", { path: "odd" }, /Continue with offset \d+\.\]\nW_MIXED_EOL/],
    [
      "one long line",
      "read",
      { path: "wide", max_line_length: 1e6 },
      /😀…\[line cut, 200000 bytes in all\]\n\[To change/,
    ],
    ["a preview", "edit", { path: "f", ops: [{ ...whole, text: "" }], dry_run: true }, /^Preview[^]*cut to fit\]$/],
    ["fresh rows", "edit", { path: "f", ops: [{ find: "line", text: "row", all: true }] }, /^Edited.*4000 for op 1/],
    [
      "a refusal",
      "edit",
      { path: "f", ops: Array.from({ length: 999 }, (_, i) => ({ start: at(3 * i + 1, "?"), text: "" })) },
      /^Failed, E_STALE/,
    ],
    ["a refusal that quotes its input", "read", { path: "../x/".repeat(800) }, /^Failed, E_/],
  ])("%s fits", async (_, tool, params, shape) => {
    const text = await inProcess(FILES, { settings: { maxOutputBytes } }).tool(tool, params);
    expect(Buffer.byteLength(text)).toBeLessThanOrEqual(maxOutputBytes);
    expect(text).toMatch(shape);
  });
});

function png(width, height) {
  const chunk = (type, data) => {
    const body = Buffer.concat([Buffer.from(type), data]);
    const [length, sum] = [data.length, crc32(body)].map((value) =>
      Buffer.from(value.toString(16).padStart(8, "0"), "hex"),
    );
    return Buffer.concat([length, body, sum]);
  };
  const header = Buffer.from([0, 0, width >> 8, width & 255, 0, 0, height >> 8, height & 255, 8, 0, 0, 0, 0]);
  const pixels = deflateSync(Buffer.alloc((width + 1) * height));
  return Buffer.concat([
    Buffer.from("89504e470d0a1a0a", "hex"),
    chunk("IHDR", header),
    chunk("IDAT", pixels),
    chunk("IEND", Buffer.alloc(0)),
  ]);
}

test("a whole image of a usual size goes to a model", () => {
  expect(() => checkModelTakes("image/png", png(8000, 2))).not.toThrow();
});

test.each([
  ["too wide", "image/png", png(8001, 1), "8001 by 1 pixels"],
  ["too large", "image/png", Buffer.concat([png(1, 1), Buffer.alloc(4e6)]), "3.75 MB"],
  ["cut short", "image/png", png(50, 50).subarray(0, -12), "cut short"],
  ["a JPEG with no end", "image/jpeg", Buffer.from("ffd8ffe00002ffd9ffda0002aabb", "hex"), "cut short"],
  ["a bitmap", "image/bmp", Buffer.from("BM\0\0"), "Convert"],
])("an image that is %s does not", (_, type, bytes, reason) => {
  expect(() => checkModelTakes(type, bytes)).toThrow(reason);
});
