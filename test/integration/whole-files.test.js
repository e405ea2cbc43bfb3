import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { FakeEditor } from "../support/fake-editor.js";
import { A, ABC, B, codes, numbered, refusal } from "../support/rows.js";
import { serve, serveWithFaults } from "../support/serve.js";

const send = (editor, ...ops) => editor.request("hashline/edit", { ops });
const rename = (path, to) => ({ op: "rename_file", path, to });
const remove = (path) => ({ op: "delete_file", path });
const modeOf = (box, name) => fs.statSync(box.path(name)).mode & 0o777;

const BINARY = Buffer.from("\xef\xbb\xbf\0\xff\r\n\x01", "latin1");
const FILES = { g: ABC, h: ABC, "gone.bin": BINARY };
const BATCH = [
  { path: "f", start: B, text: "x" },
  rename("f", "new/n"),
  { path: "g", start: A, text: "x" },
  remove("gone.bin"),
  { path: "h", start: A, text: "x" },
];

function expectAsBefore(box) {
  expect(box.list()).toEqual(["f", "g", "gone.bin", "h"]);
  expect(["f", "g", "h"].map(box.text)).toEqual([ABC, ABC, ABC]);
  expect(box.bytes("gone.bin")).toEqual(BINARY);
  expect(modeOf(box, "gone.bin")).toBe(0o751);
}

async function start() {
  const started = await serveWithFaults(FILES);
  fs.chmodSync(started.box.path("gone.bin"), 0o751);
  return started;
}

test("edits, a rename and a delete are one call and one undo", async () => {
  const { editor, box } = await start();
  const { files } = await send(editor, ...BATCH);
  expect(files).toMatchObject([{ path: "new/n", renamed_from: "f" }, { path: "g" }, { removed: true }, { path: "h" }]);
  expect(box.list()).toEqual(["g", "h", "new"]);
  expect(box.text("new/n")).toBe("a\nx\nc\n");
  await editor.undo();
  expectAsBefore(box);
});

test("git applies the diff of a rename, and of a deleted empty file", async () => {
  const { editor, box } = await serve({ empty: "", "../copy/f": ABC, "../copy/empty": "" });
  const { files } = await send(editor, rename("f", "é n"), { path: "f", start: B, text: "x" }, remove("empty"));
  execFileSync("git", ["apply"], {
    cwd: box.path("../copy"),
    env: box.env,
    input: files.map(({ diff }) => diff).join(""),
  });
  expect(box.list("../copy")).toEqual(["é n"]);
  expect(box.text("../copy/é n")).toBe("a\nx\nc\n");
});

test("anchors and undo history go with a renamed file", async () => {
  const { editor, box } = await serve();
  await editor.read("f");
  const { edit_id } = await editor.edit("f", [{ start: A, text: "x" }]);
  await send(editor, rename("f", "n"));
  expect((await editor.edit("n", [{ start: B, text: "y" }])).guard).toBe("seen");
  await editor.undo({ edit_id });
  expect(box.text("n")).toBe("a\ny\nc\n");
});

test("a link is deleted or renamed itself, wherever it points, and comes back", async () => {
  const { editor, box } = await serve({ "../outside": ABC });
  fs.symlinkSync("../outside", box.path("out"));
  fs.symlinkSync("f", box.path("in"));
  await send(editor, remove("out"), rename("in", "moved"));
  expect(box.list()).toEqual(["f", "moved"]);
  await editor.undo();
  expect(["out", "in"].map((name) => fs.readlinkSync(box.path(name)))).toEqual(["../outside", "f"]);
});

test("what would lose work or leave the rules is refused", async () => {
  const { editor, box } = await serve(
    { g: ABC, typed: ABC, "k.pem": "", "d/x": "" },
    { settings: { denyPaths: ["*.pem"] } },
  );
  editor.open("typed");
  editor.type("typed", "unsaved\n");
  for (const [code, ...ops] of [
    ["E_EXISTS", rename("f", "g")],
    ["E_EXISTS", rename("f", "d")],
    ["E_FORBIDDEN", rename("k.pem", "k.txt")],
    ["E_FORBIDDEN", rename("f", "f.pem")],
    ["E_FORBIDDEN", rename("f", "../out")],
    ["E_FORBIDDEN", rename("f", ".git/f")],
    ["E_UNSAVED_BUFFER", remove("typed")],
    ["E_UNSAVED_BUFFER", rename("typed", "n")],
    ["E_NOT_FOUND", remove("missing")],
    ["E_EDIT_CONFLICT", rename("f", "n"), rename("g", "n")],
    ["E_EDIT_CONFLICT", rename("f", "n"), remove("f")],
    ["E_EDIT_CONFLICT", remove("f"), { path: "f", start: A, text: "x" }],
  ])
    expect({ ops, code: (await refusal(send(editor, ...ops))).code }).toEqual({ ops, code });
  expect(box.list()).toEqual(["d", "f", "g", "k.pem", "typed"]);
});

test.each([`${ABC}theirs\n`, "a\nb\n", ""])(
  "a file that became %j unseen is deleted only at the second call",
  async (text) => {
    const { editor, box } = await serve();
    await editor.read("f");
    box.write("f", text);
    expect((await refusal(send(editor, remove("f")))).code).toBe("E_STALE_ANCHOR");
    expect((await send(editor, remove("f"))).removed).toBe(true);
  },
);

test("an undo does not put a file over one that took its name", async () => {
  const { editor, box } = await serve({ g: ABC });
  await send(editor, remove("f"));
  await send(editor, rename("g", "n"));
  for (const name of ["f", "g"]) box.write(name, "theirs\n");
  for (let i = 0; i < 2; i++) expect((await refusal(editor.undo())).code).toBe("E_STALE_ANCHOR");
  expect(["f", "g"].map(box.text)).toEqual(["theirs\n", "theirs\n"]);
});

/** Each system call of the batch that changes something, or prepares to. */
const STEPS = [
  { call: "fsyncSync", skip: 1 },
  ...[0, 1, 2].map((skip) => ({ call: "renameSync", skip })),
  { call: "unlinkSync", when: "gone.bin" },
  { call: "renameSync", when: "new/n" },
];

test("a failure at any step is rolled back", async () => {
  const { editor, box, inject } = await start();
  for (const step of STEPS) {
    inject({ ...step, error: "EIO" });
    expect((await refusal(send(editor, ...BATCH))).code).toBe("E_IO");
    expectAsBefore(box);
  }
});

describe("after kill -9", () => {
  async function crash(step, ops = BATCH) {
    const { editor, box, inject } = await start();
    inject({ ...step, kill: true });
    await refusal(send(editor, ...ops));
    expect(await editor.server.exited).toBe("SIGKILL");
    // As if the locks' heartbeat had been silent for long enough.
    for (const name of fs.readdirSync(box.base, { recursive: true }))
      if (/\.lock$|staged./.test(name)) fs.utimesSync(`${box.base}/${name}`, 1, 1);
    return box;
  }
  const journalsOf = (box) => fs.readdirSync(box.home, { recursive: true }).filter((name) => /staged./.test(name));

  test.each([...STEPS, { call: "linkSync", inLog: true }])(
    "at %j the next request undoes the batch, and says so once",
    async (step) => {
      const box = await crash(step);
      expect(codes(await box.cliJson(["read", "g"]))).toEqual(["W_RECOVERED"]);
      expectAsBefore(box);
      expect(journalsOf(box)).toEqual([]);
    },
  );

  test("the person is told when the request came through their editor", async () => {
    const editor = await FakeEditor.start(await crash(STEPS.at(-1)));
    await editor.grep("a");
    expect(editor.sent("window/showMessage")).toMatchObject([{ message: expect.stringContaining("crash") }]);
  });

  test("a request that comes at once waits to be sure of the death", async () => {
    const { editor, box, inject } = await start();
    const other = await FakeEditor.start(box);
    inject({ ...STEPS.at(-1), kill: true });
    await refusal(send(editor, ...BATCH));
    await editor.server.exited;
    expect((await refusal(other.read("missing"))).message).toContain("W_RECOVERED");
    expectAsBefore(box);
  });

  test("later work is left alone and named, and so are the lines that were moved out of it", async () => {
    const move = { op: "insert_tail", path: "g", from: B, from_path: "f", move: true };
    const box = await crash({ call: "renameSync", when: "work/h" }, [move, { path: "h", start: A, text: "x" }]);
    box.write("f", "later\n");
    const { warnings } = await box.cliJson(["read", "h"]);
    expect(warnings[0].message).toContain("holding the edit: g, f.");
    expect(["f", "g"].map(box.text)).toEqual(["later\n", `${ABC}b\n`]);
  });

  test.each([
    ["damaged", (text) => text.replace('"pieces":["', '"pieces":["A')],
    ["of a newer format", (text) => text.replace(/^\d+/, "999")],
  ])("a record that is %s is reported and kept, and changes no file", async (_, spoil) => {
    const box = await crash(STEPS[2]);
    const journal = `${box.home}/${journalsOf(box)[0]}`;
    const before = box.text("f");
    fs.writeFileSync(journal, spoil(fs.readFileSync(journal, "utf8")));
    expect((await box.cliJson(["read", "g"])).warnings[0].message).toContain("did not finish");
    expect([journalsOf(box).length, box.text("f")]).toEqual([1, before]);
  });

  test("a batch that had reached the log stays, and is listed once", async () => {
    const box = await crash({ call: "unlinkSync", when: ".lock" });
    expect((await box.cliJson(["changes"])).warnings).toEqual([]);
    await box.cli(["revert", "--all"]);
    expectAsBefore(box);
  });

  test.each([
    [{ call: "writeSync", inLog: true }, ABC, 0],
    [{ call: "renameSync" }, ABC, 0],
    [{ call: "linkSync", inLog: true }, "x\nb\nc\n", 1],
    [{ call: "unlinkSync", when: "staged", inLog: true }, "x\nb\nc\n", 1],
  ])("at %j a one-file edit is listed exactly if it landed", async (step, text, count) => {
    const box = await crash(step, [{ path: "f", start: A, text: "x" }]);
    const { changes, warnings } = await box.cliJson(["changes"]);
    expect([box.text("f"), changes.length, warnings, journalsOf(box)]).toEqual([text, count, [], []]);
  });
});

test("a file that takes a deleted one's name does not take its history", async () => {
  const { editor, box } = await serve({ f: "x\nv=2\n", g: "x\nv=1\n" });
  await editor.edit("g", [{ find: "1", text: "2" }]);
  await send(editor, remove("g"));
  await send(editor, rename("f", "g"));
  for (let i = 0; i < 3; i++) await editor.undo();
  expect([box.text("f"), box.text("g")]).toEqual(["x\nv=2\n", "x\nv=1\n"]);
});

test.each([
  ["more lines than a refusal can show", ABC, (editor) => editor.read("f")],
  ["a file that only grep showed", numbered(120_000), (editor) => editor.grep("^line 5$")],
])("a deletion is refused once over a change to %s", async (_, text, look) => {
  const { editor, box } = await serve({ f: text });
  await look(editor);
  box.write("f", text + numbered(30_000));
  expect(await refusal(send(editor, remove("f")))).toMatchObject({ code: "E_STALE_ANCHOR" });
  expect((await send(editor, remove("f"))).removed).toBe(true);
});

test("final_newline is about the call's own path", async () => {
  const { editor, box } = await serve({ g: ABC });
  await editor.edit(
    "f",
    [
      { start: A, text: "x" },
      { path: "g", start: A, text: "x" },
    ],
    { final_newline: "remove" },
  );
  expect([box.text("f"), box.text("g")]).toEqual(["x\nb\nc", "x\nb\nc\n"]);
});
