import { claude } from "./support/hosts.js";
import { describeCommon, editOther, useHost } from "./support/suite.js";
import { WITH_NEXT } from "./support/scripted-model.js";

const world = useHost(claude);
describeCommon(claude, world);

test("a folder from --add-dir can be read", async () => {
  const { session, box } = world;
  box.write("../added/note", "added\n");
  const calls = [["hashline_read", { path: box.path("../added/note") }]];
  expect((await session.converse(calls, ["--add-dir", "../added"])).results).toEqual(["1\tadded"]);
});

test("after EnterWorktree, a relative path edits the worktree", async () => {
  await world.session.converse([["EnterWorktree", { name: "tree" }], editOther("in the worktree")]);
  expect(world.box.text(".claude/worktrees/tree/other.txt")).toBe("in the worktree\n");
  expect(world.box.text("other.txt")).toBe("one\n");
});

describe("a subagent", () => {
  const start = ({ prompt }, more) => ["Agent", { description: "Edit", prompt, run_in_background: false, ...more }];

  test("is a caller of its own", async () => {
    const subagent = world.session.model.script([["hashline_undo", {}]]);
    await world.session.converse([["hashline_write", { path: "new.txt", text: "new\n" }], start(subagent)]);
    expect(subagent.results).toEqual([expect.stringContaining("E_NOTHING_TO_UNDO")]);
  });

  test("has its own batches, so what it has read counts from its next call on", async () => {
    world.box.write("sub.txt", "old\n");
    const write = ["hashline_write", { path: "sub.txt", text: "new\n" }];
    const subagent = world.session.model.script([["hashline_read", { path: "sub.txt" }, WITH_NEXT], write, write]);
    await world.session.converse([["hashline_grep", { pattern: "none" }], start(subagent)]);
    expect(subagent.results.slice(1)).toEqual([expect.stringContaining("E_EXISTS"), expect.stringContaining("Edited")]);
  });

  test("with a worktree of its own edits there", async () => {
    const subagent = world.session.model.script([editOther("isolated")]);
    await world.session.converse([start(subagent, { isolation: "worktree" })]);
    const tree = world.box.list(".claude/worktrees").find((name) => name.startsWith("agent"));
    expect(world.box.text(`.claude/worktrees/${tree}/other.txt`)).toBe("isolated\n");
    expect(world.box.text("other.txt")).toBe("one\n");
  });
});

test("plan mode stops an edit, though the tools are allowed", async () => {
  const { results } = await world.session.converse([editOther("planned")], ["--permission-mode", "plan"]);
  expect(results).toEqual([expect.stringMatching(/plan mode/i)]);
  expect(world.box.text("other.txt")).toBe("one\n");
});

test("the approval dialog shows a diff", async () => {
  const { box, session } = world;
  const trust = { projects: { [box.root]: { hasTrustDialogAccepted: true } }, hasSeenAutoDefaultNudge: true };
  box.write(`${box.home}/.claude.json`, JSON.stringify({ hasCompletedOnboarding: true, ...trust }));
  // On a screen the first turn does not wait for servers, but a search does.
  const calls = [
    ["ToolSearch", { query: "hashline" }],
    ["mcp__plugin_hashline_hashline__hashline_edit", editOther("approved")[1]],
  ];
  const terminal = await session.converseOnScreen(calls, ["--permission-mode", "default"]);
  await terminal.expectScreen("Do you want to proceed?", /│ -one\s+│ \+approved/);
  await terminal.answer(["Enter"], () => box.text("other.txt") === "approved\n");
});

test("in accept-edits mode it does not ask, and the transcript shows the diff", async () => {
  const calls = [
    ["ToolSearch", { query: "hashline" }],
    ["mcp__plugin_hashline_hashline__hashline_edit", editOther("accepted", "1 approved")[1]],
  ];
  const terminal = await world.session.converseOnScreen(calls, ["--permission-mode", "acceptEdits"]);
  await terminal.expectScreen(/-approved\s+\+accepted/, "Done.");
  expect(world.box.text("other.txt")).toBe("accepted\n");
});
