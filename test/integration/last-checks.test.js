import fs from "node:fs";
import { RuleList } from "../../server/config/rule-list.ts";
import { stageWrite } from "../../server/platform/atomic-write.ts";
import { readDiskFile } from "../../server/platform/disk-file.ts";
import { FileLock, lockPathOf } from "../../server/platform/file-lock.ts";
import { FakeEditor } from "../support/fake-editor.js";
import { LoggedWorkspace } from "../support/logged-workspace.js";
import { ABC, at, refusal } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";

test("a write that left the same size and times is noticed by its bytes", async () => {
  const box = sandbox({ f: "old\n" });
  const real = box.path("f");
  const { lines } = readDiskFile(real);
  box.write("f", "own\n");
  const lock = await FileLock.acquire(lockPathOf(real, undefined));
  const commit = await stageWrite(
    { real, expected: { ...readDiskFile(real), lines }, bytes: Buffer.from("new\n") },
    lock,
  );
  expect([commit(), box.text("f")]).toEqual([false, "own\n"]);
  lock.release();
});

test("an editor's denyPaths bind an agent beside it, for a file that is not open", async () => {
  const box = sandbox({ "a.key": "hunter2\n" });
  await FakeEditor.start(box, { settings: { denyPaths: ["*.key"] } });
  expect((await box.cli(["read", "a.key"])).stderr).toContain("E_FORBIDDEN");
  expect((await box.cli(["grep", "hunter"])).stdout).toBe("");
});

test("an exception does not follow a link to a denied file", () => {
  const box = sandbox({ "secrets/key": ABC });
  fs.symlinkSync("secrets", box.path("public"));
  expect(new RuleList(["secrets/*", "!public/key"], box.root).matches(box.path("secrets/key"), false)).toBe(true);
});

test("a revert does not guess which of two identical lines was the agent's", async () => {
  const workspace = new LoggedWorkspace({ f: "top\nend\n" });
  await workspace.agent("edit", { path: "f", ops: [{ op: "insert_after", start: at(1, "top"), text: "same" }] });
  workspace.box.write("f", "top\nsame\nmine\nsame\nend\n");
  await refusal(workspace.revert());
  expect(workspace.box.text("f")).toBe("top\nsame\nmine\nsame\nend\n");
});
