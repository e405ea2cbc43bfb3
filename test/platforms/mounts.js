// An agent in a container beside a real Neovim, and files on other mounts. It needs a mount namespace of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import { test } from "node:test";
import { text } from "node:stream/consumers";
import { HeadlessNeovim } from "../editors/support/neovim-headless.js";
import { commit } from "../support/git.js";
import { A, ABC } from "../support/rows.js";
import { EXECUTABLE, until } from "../support/sandbox.js";
import { scratch } from "./scratch.js";

const STATE = ".local/state/hashline-lsp";
const EDIT = JSON.stringify({ path: "f", ops: [{ start: A, text: "new" }] });

/** The repository's history, as `doctor` names it. */
async function storeOf(box) {
  const store = (await box.cliJson(["doctor"])).change_log;
  fs.mkdirSync(store, { recursive: true, mode: 0o700 });
  return store;
}

/** With its own processes, network, host name and HOME, and the project at another path. */
function inContainer(box, shared, args, input = "") {
  const [work, home] = [box.path("../inside/work"), box.path("../inside/home")];
  const child = box.spawn(
    "bwrap",
    [
      ..."--unshare-pid --unshare-net --unshare-uts --hostname inside --dev-bind / / --proc /proc".split(" "),
      ["--tmpfs", box.base, "--bind", box.root, work, "--dir", home],
      ...shared.map((folder) => ["--bind", folder, folder.replace(box.home, home)]),
      ["--chdir", work, "--setenv", "HOME", home, process.execPath, EXECUTABLE, ...args],
    ].flat(),
  );
  child.stdin.end(input);
  return Promise.all([text(child.stdout), text(child.stderr)]).then((both) => both.join(""));
}

function mount(box, ...args) {
  execFileSync("mount", args);
  box.onDispose(() => execFileSync("umount", [args.at(-1)]));
}

await test("an edit from a container reaches the buffer, and the log is one", async (t) => {
  const box = scratch(t, { f: ABC });
  const nvim = await HeadlessNeovim.start(box, ["f"]);
  await nvim.keys("Gotyped<Esc>");
  await until(async () => (await box.cli(["read", "f"])).stdout.includes("typed"));
  const shared = [await storeOf(box), `${box.home}/${STATE}/${os.hostname()}`];
  assert.match(await inContainer(box, shared, ["read", "f"]), /typed/);
  await inContainer(box, shared, ["edit"], EDIT);
  assert.deepEqual([await nvim.lines(), box.text("f")], [["new", "b", "c", "typed"], "new\nb\nc\n"]);
  assert.match(await inContainer(box, shared, ["changes"]), /^f:1 /);

  await box.cli(["revert", "--all"]);
  assert.deepEqual(await nvim.lines(), ["a", "b", "c", "typed"]);
  assert.match(await inContainer(box, [], ["doctor"]), /looks like a container/);
  assert.match(await inContainer(box, shared.slice(1), ["doctor"]), /looks like a container/);
  assert.doesNotMatch(await inContainer(box, shared, ["doctor"]), /looks like a container/);
});

await test("with only its repository's history mounted, a command in a container is reverted from outside", async (t) => {
  const box = scratch(t, { f: ABC });
  commit(box);
  box.write("notes", "mine\n");
  const shared = [await storeOf(box)];
  const call = { session_id: "s", tool_name: "Bash", tool_input: { command: "rm f notes" } };
  const hook = (hook_event_name) =>
    inContainer(box, shared, ["hook", "claude"], JSON.stringify({ hook_event_name, ...call }));
  assert.equal(await hook("PreToolUse"), "");
  for (const name of ["f", "notes"]) fs.rmSync(box.path(name));
  assert.equal(await hook("PostToolUse"), "");
  await box.cli(["revert", "--all"]);
  assert.deepEqual([box.text("f"), box.text("notes")], [ABC, "mine\n"]);
});

await test("a file that is a mount is edited", async (t) => {
  const box = scratch(t, { f: "", "../outside": ABC });
  mount(box, "--bind", box.path("../outside"), box.path("f"));
  await box.cli(["edit"], EDIT);
  assert.equal(box.text("../outside"), "new\nb\nc\n");
});

await test("a rename crosses mounts, and is reverted", async (t) => {
  const box = scratch(t, { f: ABC });
  fs.mkdirSync(box.path("other"));
  mount(box, "-t", "tmpfs", "none", box.path("other"));
  await box.cli(["edit"], JSON.stringify({ path: "f", ops: [{ op: "rename_file", to: "other/f" }] }));
  assert.deepEqual([box.exists("f"), box.text("other/f")], [false, ABC]);
  await box.cli(["revert", "--all"]);
  assert.deepEqual([box.text("f"), box.list("other")], [ABC, []]);
});

await test("a file keeps its access list", async (t) => {
  const box = scratch(t, { f: ABC });
  const list = () => execFileSync("getfacl", ["-p", box.path("f")], { encoding: "utf8" });
  execFileSync("setfacl", ["-m", "u:nobody:rw,g::-,o::-", box.path("f")]);
  const before = list();
  await box.cli(["edit"], EDIT);
  assert.deepEqual([box.text("f"), list()], ["new\nb\nc\n", before]);
});
