import { countTokens } from "gpt-tokenizer/encoding/o200k_base";
import { FakeEditor } from "../support/fake-editor.js";
import { startMcp } from "../support/mcp-client.js";
import { A, ABC, B, C, numbered, row } from "../support/rows.js";
import { EXECUTABLE, sandbox, until } from "../support/sandbox.js";
import { never, serve } from "../support/serve.js";

describe.each([
  ["anchored", 1200],
  ["checksum", 1200],
  ["numbered", 1000],
])("the %s tool definitions", (format, budget) => {
  test("are the same over MCP and LSP, load on every host, and fit their budget", async () => {
    const { editor, box } = await serve();
    const { client } = await startMcp(box, { args: [EXECUTABLE, "mcp", "--format", format] });
    const [{ tools }, described] = [await client.listTools(), await editor.request("hashline/tools", { format })];
    const definitions = tools.map(({ name, description, inputSchema }) => ({
      name,
      description,
      input_schema: inputSchema,
    }));
    expect(described).toMatchObject({ instructions: client.getInstructions(), tools: definitions });

    expect(JSON.stringify(tools)).not.toMatch(/"(oneOf|anyOf|allOf|const|\$ref|outputSchema|caller)":|"type":\[/);
    for (const {
      inputSchema: { properties, required = [] },
    } of tools)
      expect(Object.keys(properties).slice(0, required.length)).toEqual(required);
    expect(tools.filter(({ annotations }) => annotations.readOnlyHint).map(({ name }) => name)).toEqual(
      ["read", "grep", "inspect"].map((method) => `hashline_${method}`),
    );
    // The list also holds hints for the host, which no model is sent.
    expect(countTokens(JSON.stringify(tools) + described.instructions)).toBeLessThan(1200);
    expect(countTokens(JSON.stringify(described))).toBeLessThan(budget);
  });
});

test("replies are one compact block that says what happened and how to go on", async () => {
  const box = sandbox({ f: ABC, long: numbered(5) });
  const agent = await startMcp(box);
  expect((await agent.call("read", { path: "long", limit: "1", offset: null })).text).toBe(
    `${row(1, "line 1")}\n[5 lines in all. Continue with offset 2.]`,
  );
  await agent.call("read", { path: "f" });
  box.write("f", "a\nB\nc\n");
  const edit = { path: "f", ops: JSON.stringify([{ start: A, end: C, text: "x" }]) };
  expect(await agent.call("edit", edit)).toMatchObject({
    failed: true,
    text: expect.stringMatching(/^Failed, E_STALE_ANCHOR.*\|B\n/s),
  });
  expect((await agent.call("edit", { ...edit, dry_run: true })).text).toContain("-B\n-c\n+x");
  expect((await agent.call("edit", edit)).content).toEqual([
    { type: "text", text: expect.stringMatching(/^Edited f on disk; now 1 line\. edit_id \w+\n1:fd0\|x$/) },
  ]);
  expect((await agent.call("undo", {})).text).toMatch(/^Reverted f on disk; now 3 lines\.\n/);
  expect((await agent.call("write", { path: "n", text: ABC })).text).toMatch(
    /^Created n on disk; now 3 lines.*\nchecksum:\S+$/,
  );
  expect(await agent.call("nothing", {})).toMatchObject({
    failed: true,
    text: expect.stringContaining("hashline_read"),
  });
});

test("with --format checksum, reads give what edits need", async () => {
  const box = sandbox({ f: ABC });
  const agent = await startMcp(box, { args: [EXECUTABLE, "mcp", "--format", "checksum"] });
  const [checksum] = (await agent.call("read", { path: "f" })).text.split("\n");
  const { text } = await agent.call("edit", { path: "f", checksum, changes: [{ range: [2, 2], content_lines: [] }] });
  expect(text).toMatch(/\nchecksum:[\w-]{22}\n1│a\n2│c$/);
});

test("an image is an image block", async () => {
  const gif = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");
  const agent = await startMcp(sandbox({ "a.gif": gif }));
  expect((await agent.call("read", { path: "a.gif" })).content).toEqual([
    { type: "image", mimeType: "image/gif", data: gif.toString("base64") },
  ]);
});

test("a call cancelled while it awaits approval never lands", async () => {
  const box = sandbox({ f: ABC });
  const [editor, agent] = await Promise.all([FakeEditor.start(box, { settings: { confirm: true } }), startMcp(box)]);
  const controller = new AbortController();
  editor.onQuestion = never;
  const call = agent.call("edit", { path: "f", ops: [{ start: A, text: "x" }] }, { signal: controller.signal });
  await until(() => editor.sent("window/showMessageRequest").length);
  controller.abort();
  await expect(call).rejects.toThrow(/abort/i);
  editor.onQuestion = ({ actions }) => actions[0];
  await agent.call("edit", { path: "f", ops: [{ start: B, text: "y" }] });
  expect(box.text("f")).toBe("a\ny\nc\n");
});

test("with confirm set and no editor to ask, an edit is denied", async () => {
  const agent = await startMcp(sandbox({ f: ABC, "../home/.config/hashline-lsp/config.json": '{"confirm": true}' }));
  expect((await agent.call("edit", { path: "f", ops: [{ start: A, text: "x" }] })).text).toMatch(
    /E_DENIED.*nobody can be asked/,
  );
});

test("an embedded agent gets the same words through hashline/callTool", async () => {
  const { editor, box } = await serve();
  const call = { name: "hashline_grep", arguments: { pattern: "b", include: null } };
  const { text } = await (await startMcp(box)).call("grep", call.arguments);
  expect(await editor.request("hashline/callTool", call)).toEqual({ text, is_error: false });
});
