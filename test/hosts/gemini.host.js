import { gemini } from "./support/hosts.js";
import { describeCommon, editOther, useHost } from "./support/suite.js";

const world = useHost(gemini);
describeCommon(gemini, world);

test("a folder from --include-directories can be read", async () => {
  const { session, box } = world;
  box.write("../added/note", "added\n");
  const calls = [["hashline_read", { path: box.path("../added/note") }]];
  const { results } = await session.converse(calls, ["--include-directories", "../added"]);
  expect(results).toEqual([expect.stringContaining("1\tadded")]);
});

test("plan mode stops an edit", async () => {
  const calls = [["mcp_hashline_hashline_edit", editOther("planned")[1]]];
  const { results } = await world.session.converse(calls, ["--approval-mode", "plan"]);
  expect(results).toEqual([expect.stringMatching(/denied|not found/i)]);
  expect(world.box.text("other.txt")).toBe("one\n");
});

test("the diff stands above the approval dialog", async () => {
  const terminal = await world.session.converseOnScreen([editOther("approved")], ["--prompt-interactive"]);
  await terminal.expectScreen(/-one\s+\+approved.*Allow once/s);
  await terminal.answer(["Enter"], () => world.box.text("other.txt") === "approved\n");
});
