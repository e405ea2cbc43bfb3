import { pi } from "./support/hosts.js";
import { describeCommon, editOther, useHost } from "./support/suite.js";

const world = useHost(pi);
describeCommon(pi, world);

test.each([
  ["--tools", "read,grep"],
  ["--exclude-tools", "bash,edit,write"],
])("%s %s stops an edit", async (...flags) => {
  const { results } = await world.session.converse([["mcp__hashline__hashline_edit", editOther("no")[1]]], flags);
  expect(results).toEqual([expect.stringMatching(/not found|without its editing tools/)]);
  expect(world.box.text("other.txt")).toBe("one\n");
});

test("the transcript shows an edit's diff", async () => {
  const terminal = await world.session.converseOnScreen([editOther("shown")], []);
  await terminal.expectScreen(/-one\s+\+shown/);
  expect(world.box.text("other.txt")).toBe("shown\n");
});
