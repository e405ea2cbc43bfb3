import fs from "node:fs";
import { FakeEditor } from "../support/fake-editor.js";
import { commit } from "../support/git.js";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { codes } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";

const PLUGIN = { plugin: { save: true, reload: true, acceptDisk: true } };
const [TEXT, TYPED, EDITED] = ["a\nb\nc\n", "typed\nb\nc\n", "a\nb\nx\n"];
const latin1 = (text) => Buffer.from(text, "latin1");
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");

async function typing({ disk = TEXT, shown = TEXT, typed = TYPED, options = PLUGIN } = {}) {
  const box = sandbox({ f: disk });
  const editor = await FakeEditor.start(box, options);
  editor.open("f", shown);
  editor.type("f", typed);
  await editor.settle();
  return { box, editor };
}

const inLatin1 = { disk: latin1("a\né\nc\n"), shown: "a\né\nc\n", typed: "typed\né\nc\n" };

test.each([
  ["with a plugin", {}, EDITED],
  ["in Helix with our set-up", { options: { name: "helix", settings: { changeMarks: true } } }, EDITED],
  ["with the disk's endings and BOM", { disk: "\ufeffa\r\nb\r\nc\r\n" }, "\ufeffa\r\nb\r\nx\r\n"],
  ["in Latin-1, if it is ASCII", inLatin1, latin1("a\né\nx\n")],
  ["but not in Latin-1 otherwise", { ...inLatin1, ops: [{ find: "c", text: "é" }] }],
  ["but not in UTF-16", { disk: utf16(TEXT), ops: [{ op: "insert_head", text: "x" }] }],
  ["but not among typed lines", { typed: "a\n1\n2\nb\nc\n", ops: [{ find: "1\n", text: "1\nx\n" }] }],
  ["but not if the disk has those lines", { ops: [{ find: "typed\n", text: "typed\na\n" }] }],
  ["but not with a plain client", { options: {} }],
  ["but not with a plugin that cannot hold still", { options: { plugin: { save: true } } }],
  ['but not when save is "never"', { options: { ...PLUGIN, settings: { save: "never" } } }],
  [
    "but not under Helix's auto-save",
    { options: { name: "helix", settings: { changeMarks: true, autoSaveWaitMs: 1 } } },
  ],
])(
  "an edit beside typing reaches the disk %s",
  async (...[, { ops = [{ find: "c", text: "x" }], ...start }, expected]) => {
    const { box, editor } = await typing(start);
    const before = box.bytes("f");
    const result = await editor.edit("f", ops);
    expect([result.saved, codes(result).includes("W_UNSAVED")]).toEqual([
      expected !== undefined,
      expected === undefined,
    ]);
    expect(box.bytes("f")).toEqual(Buffer.from(expected ?? before));
  },
);

test("a write that comes just before ours is not overwritten, nor taken as known", async () => {
  const { box, editor } = await typing();
  let answer;
  editor.onAcceptDisk = async ({ uri }) => {
    box.write("f", "other\n");
    answer = await editor.request("hashline/settleDisk", { uri });
  };
  const { saved } = await editor.edit("f", [{ find: "c", text: "x" }]);
  expect([saved, box.text("f"), answer, box.list()]).toEqual([false, "other\n", { isKnown: false }, ["f"]]);
});

test.each([
  ["follows its file", (box) => fs.renameSync(box.path("f"), box.path("new")), 1],
  ["does not follow a backup", (box) => fs.renameSync(box.path("f"), box.path("f~")), 0],
  // Writing to the renamed file gives what the reuse of a deleted one's inode would.
  [
    "does not follow its inode alone",
    (box) => (fs.renameSync(box.path("f"), box.path("new")), box.write("new", "other\n")),
    0,
  ],
])("a buffer %s", async (_, change, moves) => {
  const { box, editor } = await typing({ options: { plugin: { servers: true } } });
  change(box);
  await editor.read("f");
  expect(editor.sent("hashline/moveBuffer")).toHaveLength(moves);
});

test("an editor that cannot follow a rename is told the new name", async () => {
  const { box, editor } = await typing({ options: { name: "helix", settings: { changeMarks: true } } });
  fs.renameSync(box.path("f"), box.path("new"));
  const { diagnostics } = await until(() => editor.sent("textDocument/publishDiagnostics")[0]);
  expect(diagnostics).toMatchObject([{ severity: 2, message: expect.stringContaining("is now new") }]);
});

test("also if a command changed the file too, and not of a name that it has left again", async () => {
  const { box, editor } = await typing({ options: { name: "helix", settings: { changeMarks: true } } });
  const warning = () => editor.sent("textDocument/publishDiagnostics").at(-1)?.diagnostics[0]?.message ?? "";
  commit(box);
  await new HookedAgent(box).run("git mv f new; echo d >> new");
  await until(() => warning().includes("is now new"));
  sh(box, "git reset -q --hard");
  await until(() => warning() === "");
  sh(box, "rm f");
  expect(await until(warning)).toContain("has been deleted");
});

test("a save over a change that the buffer could not take in is a clash", async () => {
  const { box, editor } = await typing({ options: { workspace: { applyEdit: false } } });
  commit(box);
  await new HookedAgent(box).run("sed -i s/c/x/ f");
  editor.save("f");
  await editor.settle();
  expect((await box.cliJson(["changes"])).changes).toMatchObject([{ start: 3, clash: true, agent_text: "x\n" }]);
});

describe("a clash", () => {
  async function clashing(...commands) {
    const { box, editor } = await typing();
    commit(box);
    const agent = new HookedAgent(box);
    for (const command of commands) await agent.run(command);
    const listed = async () =>
      (await box.cliJson(["changes"])).changes.map(({ old_text, new_text, clash }) => [old_text, new_text, !!clash]);
    return { box, editor, listed };
  }

  test("is over once the agent edits the person's side, and a revert gives that back alone", async () => {
    const { editor, listed } = await clashing("sed -i s/a/x/ f");
    await editor.edit("f", [{ find: "typed", text: "y" }]);
    expect(await listed()).toEqual([["typed\n", "y\n", false]]);
    await editor.request("hashline/revert", {});
    expect(editor.text("f")).toBe(TYPED);
  });

  test("is over once the agent takes its side back", async () => {
    expect(await (await clashing("sed -i s/a/x/ f", "git checkout f")).listed()).toEqual([]);
  });

  test("that is kept lists the agent's side again if the person's is never saved", async () => {
    const { editor, listed } = await clashing("sed -i s/a/x/ f");
    await editor.request("hashline/keep", {});
    expect(await listed()).toEqual([]);
    editor.close("f");
    await editor.settle();
    expect(await listed()).toEqual([["a\n", "x\n", false]]);
  });

  test("with what git brought leaves the editor to ask at the save", async () => {
    const { box, editor } = await clashing();
    sh(box, "git branch side; git worktree add -q ../t side; cd ../t; sed -i s/a/x/ f; git commit -qam side");
    await new HookedAgent(box).run("git merge -q side");
    expect(editor.sent("hashline/acceptDisk")).toEqual([]);
    expect(editor.sent("window/showMessage").at(-1).message).toContain("saving undoes the other side");
  });
});

test.each([
  ["before", false],
  ["while", true],
])("unsaved text takes in what a command changed %s the server began", async (_, isRunning) => {
  const box = sandbox({ f: TEXT });
  commit(box);
  const end = await new HookedAgent(box).begin("sed -i s/c/x/ f");
  if (!isRunning) await end();
  const editor = await FakeEditor.start(box, PLUGIN);
  editor.open("f", TYPED);
  await editor.settle();
  if (isRunning) await end();
  await until(() => editor.text("f") !== TYPED);
  expect([editor.text("f"), box.text("f")]).toEqual(["typed\nb\nx\n", EDITED]);
});

test("a merge into a file that has changes to review raises no alarm", async () => {
  const { box, editor } = await typing();
  commit(box);
  await editor.edit("f", [{ find: "c", text: "x" }]);
  await new HookedAgent(box).run("sed -i s/x/y/ f");
  expect(editor.sent("window/showMessage")).toMatchObject([{ type: 3, message: expect.stringContaining("merged") }]);
});

describe.each([
  ["with a plugin", PLUGIN],
  ["in Helix", { name: "helix", settings: { changeMarks: true } }],
])("typing that is put back stays unsaved %s", (_, options) => {
  test.each([TYPED, "b\nc\n"])("when %j is restored after taking the agent's side", async (typed) => {
    const { box, editor } = await typing({ options, typed });
    commit(box);
    await new HookedAgent(box).run("sed -i s/a/x/ f");
    const [{ id }] = (await editor.request("hashline/changes", {})).changes;
    await editor.request("hashline/reapply", { ids: [id] });
    // Or the plugin would go on showing the buffer as modified.
    expect("savedVersion" in (editor.sent("hashline/acceptDisk").at(-1) ?? {})).toBe("plugin" in options);
    await editor.request("hashline/restore", {});
    expect([editor.text("f"), box.text("f")]).toEqual([typed, "x\nb\nc\n"]);
    expect(codes(await editor.read("f"))).toEqual([]);
  });

  test("when an edit that removed it is undone, though the rest of that edit leaves the disk", async () => {
    const { box, editor } = await typing({ options, typed: `typed\n${TEXT}` });
    await editor.edit("f", [
      { find: "typed\n", text: "" },
      { find: "c", text: "x" },
    ]);
    expect(box.text("f")).toBe(EDITED);
    await editor.undo();
    expect([editor.text("f"), box.text("f")]).toEqual([`typed\n${TEXT}`, TEXT]);
  });
});

test("an edit of typed lines that the person has saved since is undone on disk too", async () => {
  const { box, editor } = await typing();
  await editor.edit("f", [{ find: "typed", text: "x" }]);
  editor.save("f");
  await editor.undo();
  expect(box.text("f")).toBe(TYPED);
});

test("a clash is on the typed line, though an earlier edit has shown the history that typing", async () => {
  const { box, editor } = await typing({ disk: "a\nb\nc\nd\n", shown: "a\nb\nc\nd\n", typed: "a\nmine\nc\nd\n" });
  commit(box);
  await editor.edit("f", [{ find: "d", text: "x" }]);
  await new HookedAgent(box).run("sed -i y/abc/ABC/ f");
  const clashes = (await editor.request("hashline/changes", {})).changes.filter(({ clash }) => clash);
  await editor.request("hashline/reapply", { ids: clashes.map(({ id }) => id) });
  expect([clashes, editor.text("f")]).toMatchObject([[{ start: 2, agent_text: "B\n" }], "A\nB\nC\nx\n"]);
});

test("a clash is listed only in its own worktree", async () => {
  const { box } = await typing();
  commit(box);
  sh(box, "git worktree add -q ../other");
  await new HookedAgent(box).run("sed -i s/a/x/ f");
  expect((await box.cliJson(["changes", "--root", box.path("../other")])).changes).toEqual([]);
  expect((await box.cliJson(["changes"])).changes).toMatchObject([{ clash: true, agent_text: "x\n" }]);
});
