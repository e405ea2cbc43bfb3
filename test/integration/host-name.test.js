import fs from "node:fs";
import { FakeEditor } from "../support/fake-editor.js";
import { ABC } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";

const STATE = "../home/.local/state/hashline-lsp";

/** An editor with unsaved text, which started while the machine was called "first". */
async function typingOnFirst() {
  const script = 'require("node:os").hostname = () => require("node:fs").readFileSync(`${__dirname}/name`, "utf8");';
  const box = sandbox({ f: ABC, "../name": "first", "../name.cjs": script });
  box.env.NODE_OPTIONS = `--require ${box.path("../name.cjs")}`;
  const editor = await FakeEditor.start(box);
  editor.open("f", "typed\n");
  await editor.settle();
  const entry = `${STATE}/first/${box.list(`${STATE}/first`).find((name) => name.endsWith(".json"))}`;
  return { box, editor, entry };
}

/** Makes only the next processes believe in another name. */
function renameForOthers(box) {
  box.write("../other.cjs", 'require("node:os").hostname = () => "second";');
  box.env.NODE_OPTIONS = `--require ${box.path("../other.cjs")}`;
}

const rewrite = (box, entry, fields) => box.write(entry, JSON.stringify({ ...JSON.parse(box.text(entry)), ...fields }));
const readText = async (box) => (await box.cliJson(["read", "f"])).content;

test.each([
  ["this release", {}],
  ["the first release", { boot: undefined, capabilities: undefined }],
])("an editor of %s is found after the host name changed", async (_, fields) => {
  const { box, entry } = await typingOnFirst();
  rewrite(box, entry, fields);
  renameForOthers(box);
  expect(await readText(box)).toContain("|typed");
});

test("a running editor shows itself under the new name, where the first release looks", async () => {
  const { box, editor, entry } = await typingOnFirst();
  const link = entry.replace("first", "second");
  box.write("../name.new", "second");
  fs.renameSync(box.path("../name.new"), box.path("../name"));
  await until(() => box.exists(link));
  expect(box.text(link)).toBe(box.text(entry));
  expect((await box.cliJson(["doctor"])).editors).toHaveLength(1);
  editor.server.kill();
  await editor.server.exited;
  expect(box.list(`${STATE}/second`)).toEqual([]);
});

test.each([
  ["this release", { boot: "another machine's", socket: "/nowhere/its.sock" }],
  ["the first release", { boot: undefined }],
  ["the first release, whose socket is on its own disk", { boot: undefined, socket: "/nowhere/its.sock" }],
])("in a shared home, another machine's editor of %s is neither used nor cleared away", async (_, fields) => {
  const { box, editor, entry } = await typingOnFirst();
  // Seen from another machine, its socket refuses, and its process id may be anyone's.
  editor.server.kill("SIGKILL");
  await editor.server.exited;
  rewrite(box, entry, { ...fields, pid: process.pid });
  renameForOthers(box);
  expect(await readText(box)).toContain("|a");
  expect(box.exists(entry)).toBe(true);
});
