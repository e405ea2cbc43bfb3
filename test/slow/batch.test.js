import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { FakeEditor } from "../support/fake-editor.js";
import { A, ABC, at, B, C, codes, nth, numbered, refusal } from "../support/rows.js";
import { serve, serveWithFaults } from "../support/serve.js";

const X = [{ start: A, text: "x" }];
const MOVE = { f: [{ start: B, end: C, text: "" }], g: [{ op: "insert_tail", from: B, from_end: C, from_path: "f" }] };

test("everything is validated before anything is written", async () => {
  const { editor, box } = await serve({ g: ABC });
  fs.symlinkSync("f", box.path("alias"));
  expect(await refusal(editor.batch({ f: X, g: [{ start: "1:abc", text: "y" }] }))).toMatchObject({
    code: "E_STALE_ANCHOR",
    path: "g",
  });
  expect(await refusal(editor.batch({ f: X, alias: X }))).toMatchObject({ code: "E_EDIT_CONFLICT" });
  fs.linkSync(box.path("g"), box.path("hard"));
  expect(await refusal(editor.batch({ g: X, hard: X }))).toMatchObject({ code: "E_EDIT_CONFLICT" });
  expect([box.text("f"), box.text("g")]).toEqual([ABC, ABC]);
});

test("moved lines take the target's endings, and one undo restores both files", async () => {
  const { editor, box } = await serve({ g: "z\r\n" });
  editor.open("f");
  const { files, edit_id } = await editor.batch(MOVE);
  expect(files).toMatchObject([
    { path: "f", target: "buffer", edit_id },
    { path: "g", target: "disk", edit_id },
  ]);
  expect([editor.text("f"), box.text("g")]).toEqual(["a\n", "z\r\nb\r\nc\r\n"]);
  await editor.undo();
  expect([editor.text("f"), box.text("g")]).toEqual([ABC, "z\r\n"]);
});

test("the file that receives lines is committed before the one that loses them, also on undo", async () => {
  const { editor, box } = await serve({ g: "z\n" });
  editor.open("f");
  const seen = [];
  editor.onApplyEdit = (change) => (seen.push(box.text("g")), editor.apply(change));
  await editor.batch(MOVE);
  await editor.undo();
  expect(seen).toEqual(["z\nb\nc\n", "z\nb\nc\n"]);
});

test("a move whose only copy is in an unsaved buffer says so", async () => {
  const { editor } = await serve({ g: "z\n" });
  editor.open("g");
  expect(codes(await editor.batch(MOVE))).toEqual(["W_ONLY_COPY"]);
});

describe("when a step of a mixed batch fails", () => {
  const NAMES = ["disk1", "open1", "disk2", "open2", "disk3"];
  async function start() {
    const started = await serveWithFaults(Object.fromEntries(NAMES.map((name) => [name, ABC])), {
      plugin: { save: true },
    });
    const { editor, box } = started;
    for (const name of ["open1", "open2"]) editor.open(name);
    const texts = () => [...NAMES.map((name) => box.text(name)), editor.text("open1"), editor.text("open2")];
    return { ...started, texts, send: () => refusal(editor.batch(Object.fromEntries(NAMES.map((name) => [name, X])))) };
  }

  test("every file is as it was, whichever step it is", async () => {
    const { editor, box, inject, texts, send } = await start();
    for (const call of ["writeSync", "fsyncSync", "renameSync"]) {
      for (const skip of [0, 1, 2]) {
        inject({ call, skip, error: "EIO" });
        expect([(await send()).code, texts()]).toEqual(["E_IO", Array(7).fill(ABC)]);
      }
    }
    for (const name of ["open1", "open2"]) {
      editor.onApplyEdit = (change) =>
        change.textDocument.uri.endsWith(name) ? { applied: false } : editor.apply(change);
      expect([(await send()).code, texts()]).toEqual(["E_EDITOR_REFUSED", Array(7).fill(ABC)]);
    }
    expect([box.list(), editor.sent("hashline/save")]).toEqual([[...NAMES, "f"].toSorted(), []]);
    expect(await refusal(editor.undo())).toMatchObject({ code: "E_NOTHING_TO_UNDO" });
  });

  test("a file that someone else changed meanwhile is validated again, and the batch lands whole", async () => {
    const { inject, texts, send } = await start();
    inject({ call: "renameSync", when: "disk1", run: "echo d >> disk3" });
    expect((await send()).accepted.success).toBe(true);
    expect(texts()).toEqual(Array(7).fill("x\nb\nc\n").with(4, "x\nb\nc\nd\n"));
  });

  test("a revert never goes over the person's typing: E_PARTIAL says what each file holds", async () => {
    const { editor, texts, send } = await start();
    editor.onApplyEdit = (change) => {
      if (change.textDocument.uri.endsWith("open1")) return editor.apply(change);
      editor.type("open1", "x typed\nb\nc\n");
      return { applied: false };
    };
    const { code, files } = await send();
    expect([code, files.map(({ status }) => status)]).toEqual([
      "E_PARTIAL",
      ["unchanged", "applied", "unchanged", "unchanged", "unchanged"],
    ]);
    expect(texts()).toEqual(Array(7).fill(ABC).with(5, "x typed\nb\nc\n"));
  });
});

test.each([
  [{ save: true }, "E_EDITOR_REFUSED", ABC],
  [undefined, "E_PARTIAL", "x\nb\nc\n"],
])("a rollback takes back an auto-save too, or says that it could not (plugin: %j)", async (plugin, code, onDisk) => {
  const { editor, box } = await serve({ g: ABC }, { plugin });
  for (const name of ["f", "g"]) editor.open(name);
  editor.onApplyEdit = (change) =>
    change.textDocument.uri.endsWith("/f") ? editor.apply(change) : (editor.save("f"), { applied: false });
  expect([(await refusal(editor.batch({ f: X, g: X }))).code, editor.text("f"), box.text("f")]).toEqual([
    code,
    ABC,
    onDisk,
  ]);
});

test("another agent's edit in the middle of a batch does not confuse what was saved", async () => {
  const { editor, box } = await serve({ g: ABC }, { plugin: { save: true } });
  const other = await FakeEditor.start(box);
  for (const name of ["f", "g"]) editor.open(name);
  editor.onApplyEdit = async (change) => {
    if (change.textDocument.uri.endsWith("/g")) await other.edit("f", [{ start: C, text: "y" }]);
    return editor.apply(change);
  };
  expect((await editor.batch({ f: X, g: X })).files.map(({ saved }) => saved)).toEqual([true, true]);
});

test("moved lines stay where they went if their deletion is unconfirmed", async () => {
  const { editor, box } = await serve({ g: "z\n" });
  editor.open("f");
  editor.onApplyEdit = () => ({ applied: true });
  const { code, files } = await refusal(editor.batch(MOVE));
  expect([code, files.map(({ status }) => status), box.text("g")]).toEqual([
    "E_PARTIAL",
    ["unconfirmed", "applied"],
    "z\nb\nc\n",
  ]);
});

test("batches in opposite orders never deadlock, in one process or two", async () => {
  const { editor, box } = await serve({ f: numbered(40), g: numbered(40) });
  const editors = [editor, await FakeEditor.start(box)];
  await Promise.all(
    Array.from({ length: 40 }, (_, i) => {
      const ops = [{ start: nth(i + 1), text: `done ${i + 1}` }];
      return editors[i % 2].batch(i % 3 ? { f: ops, g: ops } : { g: ops, f: ops });
    }),
  );
  expect([box.text("f"), box.text("g")]).toEqual(Array(2).fill(numbered(40).replaceAll("line", "done")));
});

test("an op may name its own file, and a move changes the file that it takes from", async () => {
  const { editor, box } = await serve({ g: "z\r\n" });
  const ops = [
    { path: "g", op: "insert_tail", from: B, from_end: C, from_path: "f", move: true },
    { path: "g", find: "z", text: "y" },
  ];
  expect(await editor.request("hashline/edit", { ops })).toMatchObject({
    kind: "batch",
    matches: [{ op: 2, count: 1 }],
  });
  expect(box.text("f")).toBe("a\n");
  expect(box.text("g")).toBe("y\r\nb\r\nc\r\n");
});

test("a batch has more files than the process may open, and is undone whole", async () => {
  const names = Array.from({ length: 400 }, (_, i) => `n${i}`);
  const { editor, box } = await serve(Object.fromEntries(names.map((name) => [name, ABC])));
  execFileSync("prlimit", ["--pid", String(editor.server.pid), "--nofile=150:150"]);
  await editor.batch(Object.fromEntries(names.map((name) => [name, X])));
  expect(new Set(names.map(box.text))).toEqual(new Set(["x\nb\nc\n"]));
  await editor.undo();
  expect(new Set(names.map(box.text))).toEqual(new Set([ABC]));
});

test("a copy takes unsaved text from a file that it leaves alone", async () => {
  const { editor, box } = await serve({ g: "" });
  editor.open("f", "typed\n");
  await editor.edit("g", [{ op: "insert_head", from: at(1, "typed"), from_path: "f" }]);
  expect([box.text("g"), editor.sent("workspace/applyEdit")]).toEqual(["typed\n", []]);
});
