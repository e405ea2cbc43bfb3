import { FakeEditor } from "../support/fake-editor.js";
import { ABC } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";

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
  ["Linux", {}],
  ["a system with no boot id", { boot: undefined }],
])("an editor on %s is found after the host name changed", async (_, fields) => {
  const { box, entry } = await typingOnFirst();
  rewrite(box, entry, fields);
  renameForOthers(box);
  expect(await readText(box)).toContain("|typed");
});

test.each([
  ["Linux", { boot: "another machine's", socket: "/nowhere/its.sock" }],
  ["a system with no boot id", { boot: undefined }],
  ["such a system, whose socket is on its own disk", { boot: undefined, socket: "/nowhere/its.sock" }],
])("in a shared home, another machine's editor on %s is neither used nor cleared away", async (_, fields) => {
  const { box, editor, entry } = await typingOnFirst();
  // Seen from another machine, its socket refuses, and its process id may be anyone's.
  editor.server.kill("SIGKILL");
  await editor.server.exited;
  rewrite(box, entry, { ...fields, pid: process.pid });
  renameForOthers(box);
  expect(await readText(box)).toContain("|a");
  expect(box.exists(entry)).toBe(true);
});
