import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { FakeEditor } from "../support/fake-editor.js";
import { commit } from "../support/git.js";
import { startMcp } from "../support/mcp-client.js";
import { codes, numbered } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";
import { latin1, serve, serveWithFaults } from "../support/serve.js";

const TEXT = numbered(20);
const PLUGIN = { plugin: { save: true, reload: true, review: true } };
const swap = (name, find, text) => ({ path: name, ops: [{ find, text, word: true }] });
const edit = (box, ...rest) => box.cliJson(["edit"], JSON.stringify(swap(...rest)));
const changesIn = async (editor) => (await editor.request("hashline/changes", {})).changes;
const countIn = (editor) => editor.sent("hashline/didChangeChanges").at(-1)?.count;
const stateOf = (box) => path.join(box.home, ".local/state/hashline-lsp");

describe("an editor", () => {
  test("is told, unasked, of earlier work, of the command line's keep, and of a commit", async () => {
    const box = sandbox({ f: TEXT, g: TEXT });
    commit(box);
    for (const name of ["f", "g"]) await edit(box, name, "line 5", "five");
    const editor = await FakeEditor.start(box, { ...PLUGIN, settings: { bridge: false } });
    await until(() => countIn(editor) === 2);
    await box.cli(["keep", "f"]);
    await until(() => countIn(editor) === 1);
    commit(box);
    await until(() => countIn(editor) === 0);
    expect(await changesIn(editor)).toEqual([]);
  });

  test("takes the command line's revert into its buffer, with no approval and no formatter", async () => {
    const { box, editor } = await serve({ f: TEXT }, { ...PLUGIN, settings: { confirm: true } });
    editor.open("f");
    await editor.edit("f", swap("f", "line 5", "five").ops);
    await box.cli(["revert", "--all"]);
    expect([editor.text("f"), box.text("f"), await changesIn(editor)]).toEqual([TEXT, TEXT, []]);
    expect(editor.sent("hashline/save").map(({ verbatim }) => verbatim)).toEqual([undefined, true]);
    expect(editor.sent("window/showMessageRequest")).toHaveLength(1);
  });

  test("leaves to the person what they type where they have undone a change", async () => {
    const { box, editor } = await serve({ f: TEXT }, PLUGIN);
    editor.open("f");
    await editor.edit("f", swap("f", "line 5", "five").ops);
    await until(() => countIn(editor) === 1);
    editor.type("f", TEXT);
    await until(() => countIn(editor) === 0);
    editor.type("f", TEXT.replace("line 5", "mine"));
    expect([await changesIn(editor), (await box.cliJson(["changes"])).changes]).toEqual([[], []]);
  });

  test("does not revert across an edit that an agent makes meanwhile", async () => {
    const { box, editor } = await serve({ f: TEXT, g: TEXT }, PLUGIN);
    for (const name of ["f", "g"]) editor.open(name);
    for (const name of ["f", "g"]) await editor.edit(name, swap(name, "line 5", "five").ops);
    editor.onApplyEdit = (change) => {
      editor.onApplyEdit = (next) => editor.apply(next);
      editor.type("g", TEXT.replace("line 5", "newer"));
      return editor.apply(change);
    };
    await expect(editor.request("hashline/revert", {})).rejects.toMatchObject({ data: { code: "E_STALE_ANCHOR" } });
    expect([editor.text("f"), editor.text("g")]).toEqual(["five", "newer"].map((text) => TEXT.replace("line 5", text)));
    expect(box.text("f")).toContain("five");
  });
});

test("writers that race lose no record, and each gets an id of its own", async () => {
  const names = ["a", "b", "c"];
  const box = sandbox(Object.fromEntries(names.map((name) => [name, numbered(60)])));
  const work = async (name) => {
    const agent = await startMcp(box);
    for (let line = 2; line <= 60; line += 2) await agent.call("edit", swap(name, `line ${line}`, "changed"));
  };
  await Promise.all(names.map(work));
  const { changes } = await box.cliJson(["changes"]);
  expect(new Set(changes.map(({ id }) => id)).size).toBe(90);
});

test("where the history cannot be written, an edit lands and says so once", async () => {
  const { box, editor: agent, inject } = await serveWithFaults({ f: TEXT });
  const edits = [];
  for (const line of [5, 10, 15]) {
    if (line < 15) inject({ call: "linkSync", inLog: true, when: "operations", error: "ENOSPC" });
    edits.push(await agent.edit("f", swap("f", `line ${line}`, "changed").ops));
  }
  expect(edits.map(codes)).toEqual([["W_NOT_LOGGED"], [], []]);
  expect(agent.sent("window/showMessage")).toContainEqual({ type: 2, message: expect.stringContaining("not listed") });
  await agent.undo();
  expect(box.text("f")).toBe(TEXT.replace("line 5", "changed").replace("line 10", "changed"));
});

test("an undo does not pass over an edit that could not be stored, and each lost file is a warning", async () => {
  const { box, editor: agent, inject } = await serveWithFaults({ f: TEXT, g: TEXT });
  await agent.edit("f", swap("f", "line 5", "stored").ops);
  inject({ call: "linkSync", inLog: true, when: "operations", error: "ENOSPC" });
  await agent.edit("f", swap("f", "line 10", "lost").ops);
  inject({ call: "linkSync", inLog: true, when: "operations", error: "ENOSPC" });
  expect(codes(await agent.edit("g", [{ op: "delete_file" }]))).toEqual(["W_NOT_LOGGED"]);
  await expect(agent.undo()).rejects.toMatchObject({ data: { code: "E_NOTHING_TO_UNDO" } });
  expect(box.text("f")).toContain("stored");
});

test("doctor says when the history cannot be written", async () => {
  const box = sandbox({ "../home/.local/state": "a file" });
  expect(await box.cli(["doctor"])).toMatchObject({ status: 1, stdout: expect.stringContaining("cannot be written") });
});

describe("the command line", () => {
  test("lists, keeps, reverts and restores", async () => {
    const box = sandbox({ f: TEXT });
    await edit(box, "f", "line 5", "five\n5");
    const run = async (...args) => (await box.cli(args)).stdout;
    expect(await run("changes")).toBe("f:5-6  +2 -1, turn 1\n");
    expect(await run("turns")).toMatch(/^1  \d{4}-\d\d-\d\d \d\d:\d\d  1 pending  f\n$/);
    expect(await run("keep", "f", "--lines", "6")).toBe("Kept 1 change.\n");
    expect(await run("revert", "--turn", "1")).toBe('Reverted 1 change; "hashline-lsp restore" undoes it.\n');
    expect(box.text("f")).toBe(TEXT);
    expect(await run("restore")).toBe("Restored 1 change.\n");
    expect(await run("changes")).toBe("f:5  +1 -1, turn 1\n");
  });

  test.each(["revert", "keep --lines 1", "revert f --all", "revert f --lines 3-2", "revert --turn x"])(
    "%s is wrong usage",
    async (line) => {
      expect((await sandbox().cli(line.split(" "))).status).toBe(2);
    },
  );

  test("escapes a name, and gives git a patch with the file's own bytes", async () => {
    const name = "a\x1b[2J\nb";
    const box = sandbox({ [name]: latin1("é\nb\n") });
    await edit(box, name, "b", "x");
    expect((await box.cli(["changes"])).stdout).toBe("a\\x1b[2J\\nb:2  +1 -1, turn 1\n");
    const child = box.spawn(process.execPath, [path.resolve("dist/hashline-lsp.cjs"), "changes", "--diff"]);
    execFileSync("git", ["apply", "-R"], { cwd: box.root, input: Buffer.concat(await child.stdout.toArray()) });
    expect(box.bytes(name)).toEqual(latin1("é\nb\n"));
  });

  test("forget deletes this workspace's text, and leaves another's", async () => {
    const big = `secret\n${numbered(1000)}`;
    const box = sandbox({ f: big, "../other/g": big.replace("secret", "public") });
    const there = ["--root", box.path("../other")];
    await box.cli(["edit", ...there], JSON.stringify(swap("g", "line 5", "five")));
    await edit(box, "f", "line 5", "five");
    await box.cli(["forget"]);
    const stored = fs.readdirSync(stateOf(box), { recursive: true }).map((name) => path.join(stateOf(box), name));
    const all = stored.filter((file) => fs.statSync(file).isFile()).map((file) => fs.readFileSync(file, "utf8"));
    expect(all.filter((text) => text.includes("secret") || text.includes(box.root))).toEqual([]);
    expect(await box.cliJson(["changes"])).toEqual({ changes: [], remark: "No changes to review", warnings: [] });
    expect((await box.cliJson(["changes", ...there])).changes).toHaveLength(1);
  });
});
