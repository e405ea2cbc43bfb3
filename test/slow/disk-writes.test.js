import fs from "node:fs";
import path from "node:path";
import { getAttributeSync, setAttributeSync } from "@napi-rs/xattr";
import { CancellationTokenSource } from "vscode-jsonrpc";
import { FakeEditor } from "../support/fake-editor.js";
import { A, ABC, B, C, nth, numbered, refusal, row } from "../support/rows.js";
import { EXECUTABLE, sandbox, until } from "../support/sandbox.js";
import { serve, serveWithFaults } from "../support/serve.js";

const X = [{ start: A, text: "x" }];
const NOBODY = 65534;
const isRoot = process.getuid() === 0;

test("extended attributes survive, and the file is still replaced in one step", async () => {
  const { editor, box } = await serve();
  setAttributeSync(box.path("f"), "user.tag", "red");
  const { ino } = fs.statSync(box.path("f"));
  await editor.edit("f", X);
  expect(String(getAttributeSync(box.path("f"), "user.tag"))).toBe("red");
  expect(fs.statSync(box.path("f")).ino).not.toBe(ino);
});

test("mode, owner, symlinks and hard links survive", async () => {
  const { editor, box } = await serve();
  const owner = isRoot ? NOBODY : process.getuid();
  fs.chownSync(box.path("f"), owner, fs.statSync(box.path("f")).gid);
  fs.chmodSync(box.path("f"), 0o751);
  fs.symlinkSync("f", box.path("soft"));
  await editor.edit("soft", X);
  fs.linkSync(box.path("f"), box.path("hard"));
  await editor.edit("f", [{ start: B, end: C, text: "" }]);
  const { mode, uid } = fs.statSync(box.path("f"));
  expect([mode & 0o777, uid, fs.readlinkSync(box.path("soft")), box.text("hard")]).toEqual([0o751, owner, "f", "x\n"]);
  expect(box.list()).toEqual(["f", "hard", "soft"]);
});

describe("a fault leaves the old file, no litter, and a server that goes on", () => {
  async function expectIntact(editor, box, reason, names = ["f"]) {
    expect(await refusal(editor.edit("f", [{ op: "insert_head", text: "x".repeat(5000) }]))).toMatchObject({
      code: "E_IO",
      message: expect.stringContaining(reason),
    });
    expect([box.text("f"), box.list()]).toEqual([ABC, names]);
    expect((await editor.read("f")).total_lines).toBe(3);
  }

  test.each([
    [
      "a full disk",
      [
        { call: "writeSync", bytes: 2 },
        { call: "writeSync", error: "ENOSPC" },
      ],
      "ENOSPC",
    ],
    ["a write that takes nothing", [{ call: "writeSync", bytes: 0 }], "full"],
    ["a failed fsync", [{ call: "fsyncSync", error: "EIO" }], "EIO"],
    ["a failed rename", [{ call: "renameSync", error: "EXDEV" }], "EXDEV"],
  ])("%s", async (_, faults, reason) => {
    const { editor, box, inject } = await serveWithFaults();
    inject(...faults);
    await expectIntact(editor, box, reason);
    expect((await editor.edit("f", X)).status).toBe("applied");
  });

  test.each([[["f"]], [["f", "hard"]]])("a real size limit, with names %j", async (names) => {
    const command = ["sh", "-c", 'ulimit -f 4 && exec "$0" "$1" --stdio', process.execPath, EXECUTABLE];
    const { editor, box } = await serve({}, { command });
    if (names.length > 1) fs.linkSync(box.path("f"), box.path("hard"));
    await expectIntact(editor, box, "EFBIG", names);
  });

  test("a read-only file", async () => {
    const { editor, box } = await serve();
    fs.chmodSync(box.path("f"), 0o444);
    await expectIntact(editor, box, "read-only");
  });

  test("a read-only folder", async () => {
    const box = sandbox({ f: ABC });
    fs.cpSync(path.dirname(EXECUTABLE), box.path("../dist"), { recursive: true });
    for (const [name, mode] of [
      ["..", 0o755],
      ["f", 0o666],
      [".", 0o555],
    ])
      fs.chmodSync(box.path(name), mode);
    box.onDispose(() => fs.chmodSync(box.root, 0o755));
    // Permissions do not bind root.
    const spawn = isRoot ? { uid: NOBODY, gid: NOBODY } : {};
    const editor = await FakeEditor.start(box, {
      command: [process.execPath, box.path("../dist/hashline-lsp.cjs"), "--stdio"],
      spawn,
    });
    await expectIntact(editor, box, "EACCES");
  });
});

test("a short write is completed", async () => {
  const { editor, box, inject } = await serveWithFaults();
  inject({ call: "writeSync", bytes: 1 });
  await editor.edit("f", X);
  expect(box.text("f")).toBe("x\nb\nc\n");
});

describe("another writer in the middle of an edit", () => {
  test.each([
    ["elsewhere in the file is kept", "echo d >> f", undefined, "x\nb\nc\nd\n"],
    ["on the same line refuses it", "printf 'A\\nb\\nc\\n' > f", "E_STALE_ANCHOR", "A\nb\nc\n"],
    ["that deletes the file refuses it", "rm f", "E_NOT_FOUND", undefined],
    ["that swaps in a link out of the workspace refuses it", "ln -sf ../outside f", "E_FORBIDDEN", ABC],
  ])("%s", async (_, run, code, after) => {
    const { editor, box, inject } = await serveWithFaults({ "../outside": ABC });
    inject({ call: "fsyncSync", run });
    expect((await refusal(editor.edit("f", X))).code).toBe(code);
    expect([box.exists("f") ? box.text("f") : undefined, box.list()]).toEqual([after, after ? ["f"] : []]);
  });

  test("that creates the file first refuses a write", async () => {
    const { editor, box, inject } = await serveWithFaults();
    inject({ call: "fsyncSync", run: "echo theirs > new" });
    expect([(await refusal(editor.write("new", "ours"))).code, box.text("new")]).toEqual(["E_EXISTS", "theirs\n"]);
  });
});

test.each(["echo longer than before > f", "echo longer than before > g && mv g f"])(
  "a read that races `%s` is retried",
  async (run) => {
    const { editor, inject } = await serveWithFaults();
    inject({ call: "readSync", run });
    expect((await editor.read("f")).content).toBe(row(1, "longer than before"));
  },
);

test("after kill -9 in mid-write the file is whole, and the next edit clears what was left", async () => {
  const { editor, box, inject } = await serveWithFaults();
  inject({ call: "writeSync", bytes: 2 }, { call: "writeSync", kill: true });
  await refusal(editor.edit("f", X));
  expect([box.text("f"), box.list().length]).toEqual([ABC, 3]);
  await (await FakeEditor.start(box)).edit("f", [{ start: B, text: "y" }]);
  expect([box.text("f"), box.list()]).toEqual(["a\ny\nc\n", ["f"]]);
});

test("a file whose lock is held delays no other, and an edit cancelled while it waits never lands", async () => {
  const { editor: stuck, box, inject } = await serveWithFaults({ g: ABC, "../hold": "" });
  inject({ call: "fsyncSync", run: "while [ -e ../hold ]; do touch .hashline-*.lock; sleep 0.05; done" });
  const first = stuck.edit("f", [{ start: C, text: "z" }]);
  await until(() => box.list().some((name) => name.endsWith(".lock")));

  const editor = await FakeEditor.start(box);
  const source = new CancellationTokenSource();
  const waiting = refusal(editor.request("hashline/edit", { path: "f", ops: X }, source.token));
  expect((await editor.edit("g", X)).status).toBe("applied");
  source.cancel();
  expect((await waiting).rpcCode).toBe(-32800);
  fs.rmSync(box.path("../hold"));
  await first;
  expect(box.text("f")).toBe("a\nb\nz\n");
});

test.each([["symlinkSync"], ["linkSync"]])(
  "three processes lose no edit through aliases made with %s",
  async (link) => {
    const box = sandbox({ f: numbered(150), "d/x": "" });
    fs[link](box.path("f"), box.path("d/alias"));
    const editors = await Promise.all([0, 1, 2].map(() => FakeEditor.start(box)));
    await Promise.all(
      Array.from({ length: 150 }, (_, i) =>
        editors[i % 3].edit(i % 2 ? "f" : "d/alias", [{ start: nth(i + 1), text: `done ${i + 1}` }]),
      ),
    );
    expect([box.text("f"), box.list()]).toEqual([numbered(150).replaceAll("line", "done"), ["d", "f"]]);
  },
);
