// An agent in a container beside a real Neovim, and files on other mounts. It needs a mount namespace of its own.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { test } from "node:test";
import { text } from "node:stream/consumers";
import { HeadlessNeovim } from "../editors/support/neovim-headless.js";
import { A, ABC } from "../support/rows.js";
import { EXECUTABLE, until } from "../support/sandbox.js";
import { scratch } from "./scratch.js";

const STATE = ".local/state/hashline-lsp";
const EDIT = JSON.stringify({ path: "f", ops: [{ start: A, text: "new" }] });

/** With its own processes, network, host name and HOME, and the project at another path. */
function inContainer(box, args, { input = "", sharesState = true } = {}) {
  const [work, home] = [box.path("../inside/work"), box.path("../inside/home")];
  const child = box.spawn(
    "bwrap",
    [
      ..."--unshare-pid --unshare-net --unshare-uts --hostname inside --dev-bind / / --proc /proc".split(" "),
      ["--tmpfs", box.base, "--bind", box.root, work, "--dir", home],
      ...(sharesState ? ["--bind", `${box.home}/${STATE}`, `${home}/${STATE}`] : []),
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
  assert.match(await inContainer(box, ["read", "f"]), /typed/);
  await inContainer(box, ["edit"], { input: EDIT });
  assert.deepEqual([await nvim.lines(), box.text("f")], [["new", "b", "c", "typed"], ABC]);
  assert.match(await inContainer(box, ["changes"]), /^f:1 /);

  await box.cli(["revert", "--all"]);
  assert.deepEqual(await nvim.lines(), ["a", "b", "c", "typed"]);
  assert.match(await inContainer(box, ["doctor"], { sharesState: false }), /looks like a container/);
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
