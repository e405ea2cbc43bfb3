import { jest } from "@jest/globals";
import { numbered } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";
import { FORMATS, withTools } from "./formats/formats.js";
import replay from "./formats/replay.js";
import { numberedRequest, replaceRequest } from "./formats/requests.js";
import { SCENARIOS } from "./formats/scenarios.js";
import { playScenario } from "./formats/scripted-agent.js";
import { playSeries, seriesOf } from "./formats/series.js";
import { tokensOf } from "./formats/tokens.js";
import { readHistory } from "./revisions.js";
import { tinyRepository } from "./tiny-repository.js";

async function printedBy(args) {
  const log = jest.spyOn(console, "log").mockImplementation(() => {});
  await replay(args);
  return log.mock.calls[0][0];
}

afterEach(() => jest.restoreAllMocks());

test("every format completes every scenario to the byte", async () => {
  const printed = await printedBy([]);
  for (const name of [...SCENARIOS.map((each) => each.name), "Outline", "Move", "Fresh rows"])
    expect(printed).toContain(`| ${name}`);
  expect(printed).not.toMatch(/NaN|undefined/);
});

test("every format reproduces a repository's revisions", async () => {
  const repository = tinyRepository(sandbox(), [
    { "long.txt": numbered(2100), "same.txt": "a\na\na\n", "wide.txt": `${"wide ".repeat(300)}\n` },
    { "long.txt": `<|endoftext|>\n${numbered(2099).replace("line 2\n", "\nline 2\n")}`, "same.txt": "a\nb\n\na\na\n" },
    { "wide.txt": `${"wide ".repeat(300)}!\n`, "same.txt": "a\n" },
  ]);
  const printed = await printedBy([repository]);
  expect(printed).toContain("4 file revisions in 2 commits");
  expect(printed.match(/^\| Anchors \|/gm)).toHaveLength(2);
  expect(printed.match(/^\| Numbered \|/gm)).toHaveLength(3);
  expect(printed).toMatch(/Tokens written: at most 0.6× \| [\d.]+×: (met|missed)/);
});

test("a series is read once, keeps the numbers that were shown, and pays for an ambiguous one", async () => {
  const texts = ["a\n}\n}\nb\n", "top\na\n}\n}\nb\n", "top\na\n}\n}\nB\n", "top\na\n}\n]\nB\n"];
  const commits = [...texts, "top\na\n}\n]\nC\n", "a\n}\n]\nC\n", "a\n"].map((f) => ({ f }));
  const { revisions } = readHistory({ repository: tinyRepository(sandbox(), commits), limit: 10, include: [] });
  const series = seriesOf(revisions);
  expect(series).toHaveLength(1);
  const calls = (await withTools(FORMATS.numbered, (tools) => playSeries(tools, series[0]))).flat();
  const summaries = calls.map(
    ({ kind, input, failed }) => `${input.ops?.[0].start ?? kind}${failed ? " refused" : ""}`,
  );
  expect(summaries).toEqual(["read", "edit", "4 b", "3 } refused", "4 }", "5 B", "1 top"]);
});

test.each([
  [
    "  const total = price * count + count;",
    "  const total = price * count + tax;",
    { find: " count;", text: " tax;" },
  ],
  ["  const total = subtotal(order);", "  const total = subtotals(order);", { find: "subtotal", text: "subtotals" }],
  ["a = 1", "a = 2", { text: "a = 2" }],
])("a numbered edit of %j uses find, on whole words, only if that is shorter", (old, line, expected) => {
  const shown = { rows: new Map([[1, { anchor: "7" }]]) };
  const { ops } = numberedRequest({ lines: [old], hunks: [{ start: 1, count: 1, lines: [line] }], shown });
  expect(ops).toEqual([{ start: expect.stringMatching(/^7 (const total|a =)$/), ...expected }]);
});

test.each([
  ["replace", ["The line changed, and a retry"]],
  ["anchors", ["The line changed, and a retry", "An outside change that shifts lines"]],
  ["numbered", []],
  ["checksum", ["The line changed, and a retry", "An unrelated outside change", "An outside change that shifts lines"]],
])("%s pays for a retry only in %j", (format, expected) =>
  withTools(FORMATS[format], async (tools) => {
    const refused = [];
    for (const scenario of SCENARIOS) {
      if ((await playScenario(tools, scenario)).flat().some(({ failed }) => failed)) refused.push(scenario.name);
    }
    expect(refused).toEqual(expected);
  }),
);

test("the baseline quotes no more lines than make its text unique", () => {
  const lines = ["one", "}", "two", "}", "three"];
  const editsFor = (hunk) => replaceRequest({ lines, hunks: [hunk] }, { context: 0 }).edits;
  expect(editsFor({ start: 3, count: 1, lines: ["2"] })).toEqual([{ old_text: "two", new_text: "2" }]);
  expect(editsFor({ start: 4, count: 1, lines: ["]"] })).toEqual([{ old_text: "two\n}", new_text: "two\n]" }]);
});

test("the baseline refuses text that is missing, repeated or overlapping, and paths outside the project", () =>
  withTools(FORMATS.replace, async ({ box, call }) => {
    box.write("a.txt", "abc abd\n");
    const edit = async (...olds) =>
      (await call("edit", { path: "a.txt", edits: olds.map((old_text) => ({ old_text, new_text: "" })) })).text;
    expect(await edit("abc", "z")).toContain("not in the file");
    expect(await edit("ab")).toContain("more than once");
    expect(await edit("abc", "c a")).toContain("overlap");
    expect((await call("write", { path: "../b.txt", text: "" })).text).toContain("outside the project");
    expect((await call("grep", { pattern: "ab." })).text).toBe("a.txt\n1:abc abd");
    expect(box.text("a.txt")).toBe("abc abd\n");
  }));

test("tokens are counted once in the total, and on every later turn when resent", () => {
  const turns = [[{ kind: "read", request: "a", reply: "a b c" }], [{ kind: "edit", request: "a b", reply: "a" }]];
  const cost = tokensOf({ instructions: "", definitions: [] }, turns);
  expect(cost).toEqual({
    definitions: 1,
    read: 4,
    request: 2,
    reply: 1,
    total: 8,
    written: 3,
    turns: 2,
    resent: 2 + 7 + 8,
  });
});
