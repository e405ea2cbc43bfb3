import { FakeEditor } from "../support/fake-editor.js";
import { FakeRelay, faultsIn, rangeAt } from "../support/fake-relay.js";
import { at, codes, nth, numbered, parseRows, refusal, row } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";

const PULL = "textDocument/diagnostic";
const PATIENT = { diagnosticsWaitMs: 30_000 };
const BRIEF = { diagnosticsWaitMs: 200 };
const never = () => new Promise(() => {});

async function start(files, { open = ["a.x"], settings = PATIENT, pulls = true } = {}) {
  const box = sandbox({ "a.x": numbered(3), ...files });
  const relay = await FakeRelay.start(box, open, { settings });
  if (pulls)
    relay.answers[PULL] = ({ textDocument }) => ({ result: { items: faultsIn(relay.textAt(textDocument.uri)) } });
  const { editor } = relay;
  return {
    box,
    relay,
    editor,
    breakLine: (path = "a.x", text = "bad") => editor.edit(path, [{ start: nth(2), text }]),
    inspect: (params) => editor.request("hashline/inspect", params),
  };
}

describe("diagnostics with an edit", () => {
  const BAD = { path: "a.x", line: 2, severity: "error", message: "bad", source: "scripted" };

  test("name only what the edit added", async () => {
    const { breakLine } = await start({ "a.x": "line 1\nline 2\nbad already\n" });
    expect((await breakLine()).diagnostics).toMatchObject({ status: "checked", added: [BAD], files: ["a.x"] });
  });

  test.each([
    ["fixes", "bad", []],
    ["keeps", "line 1", ["W_LATE_ERRORS"]],
  ])("that came late are told only if they last, after an edit that %s them", async (_, find, warnings) => {
    const { relay, editor, breakLine } = await start({}, { settings: { diagnosticsWaitMs: 2000 } });
    const pull = relay.answers[PULL];
    relay.answers[PULL] = (params) =>
      relay.textAt(params.textDocument.uri).includes("bad") ? { error: { code: 1 } } : pull(params);
    expect((await breakLine()).diagnostics.mayFollow).toBe(true);
    relay.answers[PULL] = pull;
    expect(codes(await editor.edit("a.x", [{ find, text: "fine" }])).filter((code) => code !== "W_UNSAVED")).toEqual(
      warnings,
    );
  });

  test("name a closed caller of a changed function, though it was not checked before the edit", async () => {
    const files = { "a.js": "function area(w) {}\n", "b.js": "bad already\nbad(area(1));\n" };
    const { relay, editor } = await start(files, { open: ["a.js"], settings: { diagnosticsWaitMs: 2000 } });
    const pull = relay.answers[PULL];
    relay.answers[PULL] = (params) => (editor.text("a.js").includes("h") ? pull(params) : { error: { code: 1 } });
    const { diagnostics } = await editor.edit("a.js", [{ find: "(w)", text: "(w, h)" }]);
    expect(diagnostics).toMatchObject({ status: "pending", added: [{ path: "b.js", line: 2 }] });
  });

  test("put errors first, and count what is beyond the cap", async () => {
    const { breakLine } = await start();
    const { added, omitted } = (await breakLine("a.x", `${"odd\n".repeat(12)}bad`)).diagnostics;
    expect(added.map(({ severity }) => severity)).toEqual(["error", ...Array(9).fill("warning")]);
    expect(omitted).toBe(3);
  });

  test("cover a closed file, whose loan ends and of whose change the server is told", async () => {
    const { box, relay, breakLine } = await start({ "b.x": numbered(3) });
    expect((await breakLine("b.x")).diagnostics).toMatchObject({ status: "checked", added: [{ path: "b.x" }] });
    expect(relay.relayed).toContainEqual({
      method: "workspace/didChangeWatchedFiles",
      params: { changes: [{ uri: box.uri("b.x"), type: 2 }] },
    });
    await until(() => relay.loans.size === 0);
  });

  test("are pending beyond 20 closed files", async () => {
    const names = Array.from({ length: 21 }, (_, i) => `closed${i}.x`);
    const { editor } = await start(Object.fromEntries(names.map((name) => [name, numbered(3)])), { open: ["a.x"] });
    const { diagnostics } = await editor.batch(
      Object.fromEntries(names.map((n) => [n, [{ start: nth(2), text: "ok" }]])),
    );
    expect([diagnostics.status, diagnostics.mayFollow]).toEqual(["pending", undefined]);
    expect(diagnostics.files.filter((name) => name !== "a.x")).toHaveLength(20);
  });

  test("say nothing of a denied file", async () => {
    const settings = { ...PATIENT, denyPaths: ["secret.x"] };
    const { box, relay, breakLine } = await start({ "secret.x": "key\n" }, { open: ["a.x", "secret.x"], settings });
    relay.answers[PULL] = () => ({ result: { items: faultsIn(relay.textAt(box.uri("a.x"))) } });
    expect((await breakLine()).diagnostics).toMatchObject({ added: [BAD], files: ["a.x"] });
  });

  test.each([
    ["of another kind", { "b.txt": numbered(3) }, "b.txt", PATIENT],
    ["when the setting is 0", {}, "a.x", { diagnosticsWaitMs: 0 }],
  ])("cost no question for a file %s", async (_, files, path, settings) => {
    const { relay, breakLine } = await start(files, { settings });
    const listings = relay.listings;
    expect((await breakLine(path)).diagnostics).toBeUndefined();
    expect(relay.listings).toBe(listings);
  });

  test("end with the server", async () => {
    const { relay, breakLine } = await start();
    relay.state = undefined;
    await relay.announce();
    const listings = relay.listings;
    expect((await breakLine()).diagnostics).toBeUndefined();
    expect(relay.listings).toBe(listings);
  });

  test.each([
    ["never answers", never],
    ["fails", () => ({ error: { code: -32603, message: "crashed" } })],
    ["answers null", () => ({ result: null })],
    ["answers nonsense", () => ({ result: { items: [{ range: "here" }] } })],
  ])("are pending, and the edit lands, if the server %s", async (_, answer) => {
    const { box, relay, breakLine } = await start({}, { settings: BRIEF });
    relay.answers[PULL] = answer;
    expect((await breakLine()).diagnostics).toMatchObject({ status: "pending", added: [], files: [] });
    expect(box.text("a.x")).toContain("bad");
  });

  test.each([{ starting: true }, { busy: true }])("are pending while the server is %j", async (state) => {
    const { relay, breakLine } = await start({}, { settings: BRIEF });
    relay.state = state;
    expect((await breakLine("a.x", "fine")).diagnostics.status).toBe("pending");
  });

  test("are pending if the person types while the server thinks", async () => {
    const { editor, relay, breakLine } = await start();
    relay.answers[PULL] = () => {
      if (editor.text("a.x").includes("fine")) editor.type("a.x", "bad typing\n");
      return { result: { items: [] } };
    };
    expect((await breakLine("a.x", "fine")).diagnostics.status).toBe("pending");
  });

  test("have TypeScript look again for a module that the agent has just written", async () => {
    const { editor, relay, inspect } = await start();
    relay.state = { commands: ["typescript.tsserverRequest"] };
    const place = { line: 1, offset: 1 };
    const missing = { start: place, end: place, text: "Cannot find module", category: "error", code: 2307 };
    let reloads = 0;
    relay.answers["workspace/executeCommand"] = ({ arguments: [name] }) => {
      if (name === "reloadProjects") reloads++;
      return { result: { body: name === "semanticDiagnosticsSync" && reloads === 0 ? [missing] : [] } };
    };
    const problems = async () => (await inspect({ action: "diagnostics", path: "a.x" })).diagnostics;
    expect(await problems()).toHaveLength(1);
    await editor.write("b.x", "new\n");
    expect(await problems()).toEqual([]);
    expect(reloads).toBe(1);
  });

  describe("from a server that only pushes", () => {
    async function pushing(versionOf, settings) {
      const session = await start({}, { pulls: false, settings });
      const { relay, editor } = session;
      relay.onFlush = () => {
        const { uri, version, text } = editor.buffers.get("a.x");
        relay.push({ uri, version: versionOf(version), diagnostics: faultsIn(text) });
      };
      return session;
    }

    test("are shown, but pending, though the version matches", async () => {
      const { breakLine } = await pushing((version) => version, PATIENT);
      const unchecked = ["scripted does not say when it has finished"];
      expect((await breakLine()).diagnostics).toMatchObject({ status: "pending", added: [BAD], unchecked });
    });

    test("are shown, but pending, with no version", async () => {
      const { breakLine } = await pushing(() => undefined, PATIENT);
      expect((await breakLine()).diagnostics).toMatchObject({ status: "pending", added: [BAD] });
    });

    test("are not taken from an older version", async () => {
      const { breakLine } = await pushing(() => 1, BRIEF);
      expect((await breakLine()).diagnostics).toMatchObject({ status: "pending", added: [] });
    });
  });
});

describe("rename_symbol", () => {
  const FILES = { "a.x": "let old = 1\n", "b.x": "use(old)\n" };
  const RENAME = "textDocument/rename";
  const change = (line, from, to) => [{ range: rangeAt(line, from, to), newText: "fresh" }];
  const rename = (editor, more) =>
    editor.edit("a.x", [{ op: "rename_symbol", start: at(1, "let old = 1"), find: "old", text: "fresh", ...more }]);
  const both = (box, inB = change(1, 4, 7)) => ({
    result: { changes: { [box.uri("a.x")]: change(1, 4, 7), [box.uri("b.x")]: inB } },
  });

  test("waits for a server that is loading", async () => {
    const { box, editor, relay } = await start(FILES);
    relay.state = { busy: true };
    const first = relay.listings;
    relay.onFlush = () => relay.listings > first + 4 && (relay.state = {});
    relay.answers[RENAME] = () => both(box, relay.state.busy ? [] : undefined);
    await rename(editor);
    expect(box.text("b.x")).toBe("use(fresh)\n");
  });

  test("has TypeScript load the project first", async () => {
    const { box, editor, relay } = await start(FILES);
    relay.state = { commands: ["typescript.tsserverRequest"] };
    let isLoaded = false;
    relay.answers["workspace/executeCommand"] = ({ arguments: [name] }) => {
      isLoaded ||= name === "semanticDiagnosticsSync";
      return { result: { body: [] } };
    };
    relay.answers[RENAME] = () => both(box, isLoaded ? undefined : []);
    await rename(editor);
    expect(box.text("b.x")).toBe("use(fresh)\n");
  });

  test("gives the server a closed file that it has not loaded", async () => {
    const { box, editor, relay } = await start(FILES);
    relay.answers[RENAME] = () => both(box, relay.loans.has(box.uri("b.x")) ? undefined : []);
    await rename(editor);
    expect(box.text("b.x")).toBe("use(fresh)\n");
  });

  test.each([
    ["a range holds other text", "E_EDITOR_REFUSED", (box) => both(box, change(1, 0, 1))],
    ["the server objects", "E_EDITOR_REFUSED", () => ({ error: { code: -32600, message: "not here" } })],
    ["the server has nothing", "E_EDITOR_REFUSED", () => ({ result: null })],
    ["a file would be renamed too", "E_UNSUPPORTED", () => ({ result: { documentChanges: [{ kind: "rename" }] } })],
    ["a file is outside", "E_FORBIDDEN", (box) => ({ result: { changes: { [box.uri("../c.x")]: change(1, 4, 7) } } })],
    ["a file is denied", "E_FORBIDDEN", both, { denyPaths: ["b.x"] }],
  ])("changes nothing if %s", async (_, code, answer, settings = PATIENT) => {
    const { box, editor, relay } = await start(FILES, { settings });
    relay.answers[RENAME] = () => answer(box);
    expect((await refusal(rename(editor))).code).toBe(code);
    expect(editor.text("a.x")).toBe(FILES["a.x"]);
  });

  test.each([
    [{ find: "ol" }, "E_NO_MATCH"],
    [{ text: "two words" }, "E_BAD_SHAPE"],
  ])("refuses %j", async (more, code) => {
    const { editor } = await start(FILES);
    expect((await refusal(rename(editor, more))).code).toBe(code);
  });

  test("refuses a line on which the name means two things", async () => {
    const { box, editor, relay } = await start({ "a.x": "old = other.old\n" });
    relay.answers[RENAME] = ({ position: { character } }) => ({
      result: { changes: { [box.uri("a.x")]: change(1, character, character + 3) } },
    });
    expect((await refusal(rename(editor, { start: at(1, "old = other.old") }))).code).toBe("E_AMBIGUOUS");
  });

  test("needs a language server", async () => {
    const editor = await FakeEditor.start(sandbox(FILES));
    expect((await refusal(rename(editor))).code).toBe("E_UNSUPPORTED");
  });
});

test("a file is renamed, with a warning, if its imports cannot be updated", async () => {
  const { box, editor, relay } = await start({ "b.x": "b\n" });
  relay.state = { offers: ["workspace/willRenameFiles"] };
  await relay.announce();
  relay.answers["workspace/willRenameFiles"] = () => ({ error: { code: -32603, message: "crashed" } });
  const result = await editor.edit("b.x", [{ op: "rename_file", to: "c.x" }]);
  expect([result, ...(result.files ?? [])].flatMap(codes)).toContain("W_IMPORTS");
  expect(box.list()).toEqual(["a.x", "c.x"]);
});

describe("inspect", () => {
  const POINT = { path: "a.x", start: nth(2), find: "line" };

  test("references come as rows that count as shown, without those that the rules keep back", async () => {
    const files = { "b.x": numbered(3), "secret.x": "key\n", "../outside.x": "far\n" };
    const { box, editor, relay, inspect } = await start(files, { settings: { ...PATIENT, denyPaths: ["secret.x"] } });
    relay.answers["textDocument/references"] = () => ({
      result: Object.keys(files).map((name) => ({ uri: box.uri(name), range: rangeAt(1, 0, 1) })),
    });
    const result = await inspect({ action: "references", ...POINT });
    expect(parseRows(result.content).map(({ text }) => text)).toEqual(["line 1"]);
    expect(result.hidden).toBe(2);
    expect((await editor.edit("b.x", [{ start: nth(1), text: "x" }])).guard).toBe("seen");
  });

  test("a hover does not give away a denied file", async () => {
    const { box, relay, inspect } = await start({ "secret.x": "key\n" }, { settings: { denyPaths: ["secret.x"] } });
    relay.answers["textDocument/hover"] = () => ({ result: { contents: 'const KEY = "hunter2"' } });
    relay.answers["textDocument/definition"] = () => ({
      result: { uri: box.uri("secret.x"), range: rangeAt(1, 0, 1) },
    });
    expect((await refusal(inspect({ action: "hover", ...POINT }))).code).toBe("E_FORBIDDEN");
  });

  test("diagnostics include old ones", async () => {
    const { inspect } = await start({ "a.x": "fine\nbad\n" });
    const result = await inspect({ action: "diagnostics", path: "a.x" });
    expect(result).toMatchObject({ status: "checked", diagnostics: [{ path: "a.x", line: 2, message: "bad" }] });
    expect(result.content).toContain(row(2, "bad"));
  });

  test("works from the command line", async () => {
    const { box } = await start({ "a.x": "fine\nbad\n" });
    expect((await box.cli(["inspect", "diagnostics", "a.x"])).stdout).toContain(row(2, "bad"));
  });

  test.each([
    [{ action: "hover", path: "a.x" }, "E_BAD_SHAPE"],
    [{ action: "hover", ...POINT, start: at(2, "other") }, "E_STALE_ANCHOR"],
    [{ action: "hover", ...POINT, find: "absent" }, "E_NO_MATCH"],
    [{ action: "diagnostics", path: "b.txt" }, "E_UNSUPPORTED"],
    [{ action: "diagnostics", path: "missing.x" }, "E_NOT_FOUND"],
  ])("refuses %j", async (params, code) => {
    const { inspect } = await start({ "b.txt": "text\n" });
    expect((await refusal(inspect(params))).code).toBe(code);
  });

  describe("with no plugin", () => {
    async function handOver() {
      const box = sandbox({ "a.x": numbered(4) });
      const editor = await FakeEditor.start(box);
      const textDocument = editor.open("a.x");
      const range = { start: { line: 1, character: 0 }, end: { line: 3, character: 0 } };
      const context = { diagnostics: [{ range: rangeAt(3, 0, 1), message: "wrong", severity: 1 }] };
      const { command } = (await editor.request("textDocument/codeAction", { textDocument, range, context })).at(-1);
      await editor.command(command.command, ...command.arguments);
      return { editor, selection: () => box.cliJson(["inspect", "selection"]) };
    }

    test("a code action hands over the selection and its diagnostics", async () => {
      const { selection } = await handOver();
      expect(await selection()).toMatchObject({ path: "a.x", selection: [2, 3], diagnostics: [{ message: "wrong" }] });
    });

    test("the selection follows its lines", async () => {
      const { editor, selection } = await handOver();
      editor.type("a.x", `new\n${numbered(4)}`);
      expect(parseRows((await selection()).content).map(({ text }) => text)).toEqual(["line 2", "line 3"]);
    });

    test("before that, the refusal names the action", async () => {
      const editor = await FakeEditor.start(sandbox());
      const { message } = await refusal(editor.request("hashline/inspect", { action: "selection" }));
      expect(message).toContain("Send the selection to the agent");
    });
  });
});

test.each([
  [undefined, "applied"],
  ["risky", "E_EDITOR_REFUSED"],
])("a rename whose edit has the annotation %s is %s", async (annotationId, outcome) => {
  const { box, relay, editor } = await start();
  relay.answers["textDocument/rename"] = () => ({
    result: {
      changeAnnotations: { risky: { label: "It would shadow another name", needsConfirmation: true } },
      changes: { [box.uri("a.x")]: [{ range: rangeAt(2, 0, 4), newText: "row", annotationId }] },
    },
  });
  const { accepted, code } = await refusal(
    editor.edit("a.x", [{ op: "rename_symbol", start: nth(2), find: "line", text: "row" }]),
  );
  expect(accepted?.status ?? code).toBe(outcome);
});

test.each([
  ["is missing", ["no-such-server"]],
  ["crashes", [process.execPath, "-e", "process.exit(3)"]],
])("a server of our own that %s is named, and the edit lands", async (_, command) => {
  const box = sandbox({ "a.x": numbered(3) });
  const languageServers = [{ command, files: ["*.x"] }];
  box.write(`${box.home}/.config/hashline-lsp/config.json`, JSON.stringify({ languageServers, ...PATIENT }));
  const { stderr } = await box.cli(["edit"], JSON.stringify({ path: "a.x", ops: [{ start: nth(2), text: "new" }] }));
  expect(box.text("a.x")).toContain("new");
  expect(stderr).toMatch(/no-such-server|node/);
  expect(stderr).not.toContain("No new errors");
});
