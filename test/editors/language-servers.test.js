import path from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { stringify } from "smol-toml";
import { FakeEditor } from "../support/fake-editor.js";
import { describeWith } from "../support/programs.js";
import { at, numbered, parseRows } from "../support/rows.js";
import { PROJECT, Sandbox, sandbox, until } from "../support/sandbox.js";
import { helix, helixFolder } from "./support/helix.js";
import {
  describeWithServers,
  emacsWithServers,
  neovimWithServers,
  TSCONFIG,
  TYPESCRIPT,
} from "./support/language-servers.js";
import { neovim } from "./support/neovim.js";
import { FILE, startEditorAndAgent } from "./support/suite.js";

const PATIENT = { diagnosticsWaitMs: 60_000 };
const USERS = 29;

const LANGUAGES = [
  {
    server: "typescript-language-server",
    kind: "ts",
    setUp: { "tsconfig.json": TSCONFIG },
    declare: (type) => `export const total = (n: ${type}) => n;`,
    state: (value) => `let state: string = ${value};`,
    user: ["\ufeffimport { total } from './lib';", "const sum = '😀' + total(1);"],
    comment: "// typed",
    updatesImports: true,
  },
  {
    server: "pyright",
    kind: "py",
    setUp: {},
    declare: (type) => `def total(n: ${{ number: "int", string: "str" }[type]}): return n`,
    state: (value) => `state: str = ${value}`,
    user: ["from lib import total", "print('😀', total(1))"],
    comment: "# typed",
  },
];

/** An agent's process beside the editor, once the editor has begun to start a server for the file. */
async function startAgent(box, file) {
  const agent = await FakeEditor.start(box, { settings: PATIENT });
  const probe = { action: "hover", path: file, find: "absent" };
  const start = parseRows((await agent.read(file)).content)[0].anchor;
  await until(
    () => agent.request("hashline/inspect", { ...probe, start }).catch(({ data }) => data.code !== "E_UNSUPPORTED"),
    50_000,
  );
  return agent;
}

for (const driver of [neovimWithServers, emacsWithServers]) {
  describeWithServers(driver, () => {
    // A server takes seconds to start, so each language has one test, whose steps build on each other.
    describe.each(LANGUAGES)("with $server", ({ kind, setUp, declare, state, user, comment, updatesImports }) => {
      const LIB = `lib.${kind}`;
      const userFile = (i) => `user${i}.${kind}`;
      const users = Array.from({ length: USERS }, (_, i) => userFile(i));
      const USER_TEXT = `${user.join("\r\n")}\r\n`;
      let box, editor, agent;

      const inspect = (params) => agent.request("hashline/inspect", params);
      const anchor = async (file, line) => parseRows((await agent.read(file)).content)[line - 1].anchor;
      const replace = async (file, line, text) =>
        (await agent.edit(file, [{ start: await anchor(file, line), text }])).diagnostics;
      const renameTotal = async () =>
        agent.edit(LIB, [{ op: "rename_symbol", start: await anchor(LIB, 1), find: "total", text: "amount" }]);

      beforeAll(async () => {
        const lib = `${declare("number")}\n${state("''")}\n`;
        box = new Sandbox({ ...setUp, [LIB]: lib, ...Object.fromEntries(users.map((name) => [name, USER_TEXT])) });
        editor = await driver.start(box, LIB, { settings: PATIENT });
        agent = await startAgent(box, LIB);
      });
      afterAll(() => box.dispose());

      const steps = [];
      const step = (name, run) => steps.push({ name, run });

      test("a session of edits, renames and questions", async () => {
        expect.hasAssertions();
        for (const { name, run } of steps) await run().catch((cause) => Promise.reject(new Error(name, { cause })));
      }, 600_000);

      step("on a cold start, a breaking edit is never called clean, and a rename is whole", async () => {
        const hasty = await FakeEditor.start(box, { settings: { diagnosticsWaitMs: 1500 } });
        const { diagnostics } = await hasty.edit(LIB, [{ start: at(2, state("''")), text: state(0) }]);
        expect(["pending 0", "pending 1", "checked 1"]).toContain(`${diagnostics.status} ${diagnostics.added.length}`);

        expect((await renameTotal()).files).toHaveLength(USERS + 1);
        await agent.undo();
      });

      step("20 breaking edits each report their error, and 20 clean ones none", async () => {
        for (let round = 0; round < 20; round++) {
          expect(await replace(LIB, 2, state(`'${round}'`))).toMatchObject({ status: "checked", added: [] });
          expect(await replace(LIB, 2, state(round))).toMatchObject({
            status: "checked",
            added: [{ path: LIB, line: 2, severity: "error" }],
          });
        }
      });

      step("a closed file is checked, and gets no buffer", async () => {
        expect(await replace(userFile(0), 2, "total('text')")).toMatchObject({
          status: "checked",
          added: [{ path: userFile(0), line: 2 }],
        });
        expect(await editor.files()).toEqual([LIB]);
        await agent.undo();
      });

      step("an edit may import a file that was written a moment ago", async () => {
        await agent.write(`fresh.${kind}`, `${declare("number")}\n`);
        const line = user[0].replace("\ufeff", "").replace("lib", "fresh");
        expect(await replace(userFile(0), 1, line)).toMatchObject({ status: "checked", added: [] });
        await agent.undo();
      });

      step(
        "an error caused in a closed caller is reported, and one in another open file at its unsaved line",
        async () => {
          await editor.open(userFile(1));
          await editor.open(userFile(2));
          await editor.typeFirstLine(comment);
          const { added } = await replace(LIB, 1, declare("string"));
          expect(added.map((each) => `${each.path}:${each.line}`).toSorted()).toEqual(
            expect.arrayContaining([`${userFile(0)}:2`, `${userFile(1)}:2`, `${userFile(2)}:3`]),
          );
          await agent.undo();
        },
      );

      step("a rename covers open, unsaved and closed files, and one undo restores them", async () => {
        const typed = await editor.text();
        await renameTotal();
        expect(await editor.text()).toBe(typed.replaceAll("total", "amount"));
        expect(users.filter((name) => box.text(name) !== USER_TEXT.replaceAll("total", "amount"))).toEqual([]);

        await agent.undo();
        expect(await editor.text()).toBe(typed);
        expect(users.filter((name) => box.text(name) !== USER_TEXT)).toEqual([]);
        expect(box.text(LIB)).toContain(declare("number"));
      });

      step("definition, references and hover", async () => {
        const point = { path: userFile(3), start: await anchor(userFile(3), 2), find: "total" };
        expect((await inspect({ action: "definition", ...point })).content).toContain(declare("number"));
        const declared = { path: LIB, start: await anchor(LIB, 1), find: "total" };
        expect((await inspect({ action: "references", ...declared })).places).toHaveLength(2 * USERS + 1);
        expect((await inspect({ action: "hover", ...point })).content).toMatch(/n: (number|int)/);
      });

      step("a renamed file's buffer keeps its unsaved text and undo, its server, and can be saved", async () => {
        const [typed, moved] = [await editor.text(), `moved é.${kind}`];
        await agent.edit(userFile(2), [{ op: "rename_file", to: moved }]);
        expect(await editor.files()).toContain(moved);
        expect(await editor.files()).not.toContain(userFile(2));
        expect(await editor.text()).toBe(typed);
        expect(box.text(moved)).toBe(USER_TEXT);
        expect(await replace(moved, 3, "missing()")).toMatchObject({ status: "checked", added: [{ path: moved }] });

        await editor.undo();
        await editor.save();
        expect(box.text(moved).replace("\ufeff", "")).toBe(typed.replaceAll("\n", "\r\n"));
      });

      step("the person can revert a rename from the review list", async () => {
        await editor.open(userFile(5));
        await agent.edit(userFile(5), [{ op: "rename_file", to: "other.txt" }]);
        expect(await editor.files()).toContain("other.txt");
        await editor.revert("other.txt");
        expect(await editor.files()).toContain(userFile(5));
        expect(box.text(userFile(5))).toBe(USER_TEXT);
      });

      step("a deleted file's buffer goes", async () => {
        await agent.read(userFile(1));
        await agent.edit(userFile(1), [{ op: "delete_file" }]);
        expect(await editor.files()).not.toContain(userFile(1));
      });

      step(
        `a file's rename ${updatesImports ? "updates" : "leaves"} its imports, and undo takes all back`,
        async () => {
          await agent.edit(LIB, [{ op: "rename_file", to: `core.${kind}` }]);
          expect(box.text(userFile(4))).toBe(updatesImports ? USER_TEXT.replace("lib", "core") : USER_TEXT);
          await agent.undo();
          expect(box.text(userFile(4))).toBe(USER_TEXT);
          expect(await editor.files()).toContain(LIB);
        },
      );
    });

    test("a rename and an import update reach another TypeScript project of the repository", async () => {
      const declaration = "export const total = 1;";
      const box = sandbox({
        "a/tsconfig.json": TSCONFIG,
        "a/lib.ts": `${declaration}\n`,
        "b/tsconfig.json": TSCONFIG,
        "b/far.ts": "import { total } from '../a/lib';\n",
      });
      await driver.start(box, "a/lib.ts");
      const agent = await startAgent(box, "a/lib.ts");
      await agent.edit("a/lib.ts", [{ op: "rename_file", to: "a/core.ts" }]);
      await agent.edit("a/core.ts", [{ op: "rename_symbol", start: at(1, declaration), find: "total", text: "sum" }]);
      expect(box.text("b/far.ts")).toBe("import { sum } from '../a/core';\n");
    });

    describe("with TypeScript", () => {
      async function start(files) {
        const box = sandbox({ "tsconfig.json": TSCONFIG, ...files });
        await driver.start(box, "main.ts", { settings: PATIENT });
        const agent = await startAgent(box, "main.ts");
        const problems = async () =>
          (await agent.request("hashline/inspect", { action: "diagnostics", path: "main.ts" })).content;
        return { box, agent, problems };
      }

      test("a file that is written after its import is known at once", async () => {
        const { agent, problems } = await start({
          "main.ts": "import { a } from './a';\nexport const b: string = a;\n",
        });
        expect(await problems()).toContain("Cannot find module");
        const { diagnostics } = await agent.write("a.ts", "export const a = 1;\n");
        expect(diagnostics.added).toMatchObject([{ path: "main.ts", line: 2 }]);
      });

      test("files that move together keep their imports of each other", async () => {
        const imports = (...names) => names.map((name) => `import '${name}';\n`).join("");
        const files = {
          "main.ts": imports("./a"),
          "a.ts": imports("./b", "./c"),
          "b.ts": "export {};\n",
          "c.ts": "export {};\n",
        };
        const { box, agent } = await start(files);
        const ops = Object.entries({ "a.ts": "lib/a.ts", "b.ts": "lib/b.ts", "c.ts": "d.ts" }).map(([file, to]) => ({
          op: "rename_file",
          path: file,
          to,
        }));
        const result = await agent.request("hashline/edit", { ops });
        expect(box.text("main.ts")).toBe(imports("./lib/a"));
        expect(box.text("lib/a.ts")).toBe(files["a.ts"]);
        expect(result.files.flatMap(({ warnings }) => warnings)).toEqual([
          { code: "W_IMPORTS", message: expect.stringContaining("line 2 of a.ts") },
        ]);
      });

      test("an old error that names a renamed symbol is not new", async () => {
        const declaration = "interface Opt { a: 1 }";
        const { agent, problems } = await start({ "main.ts": `${declaration}\nexport const o: Opt = {};\n` });
        expect(await problems()).toContain("'Opt'");
        const { diagnostics } = await agent.edit("main.ts", [
          { op: "rename_symbol", start: at(1, declaration), find: "Opt", text: "Options" },
        ]);
        expect(diagnostics).toMatchObject({ status: "checked", added: [] });
      });
    });

    describe("with a server that only pushes", () => {
      async function start(closedText) {
        const box = sandbox({ "a.py": "one\nbad before\n", "b.py": closedText, "../log": "" });
        const python = [
          process.execPath,
          path.join(PROJECT, "test/editors/support/push-server.js"),
          box.path("../log"),
        ];
        const editor = await driver.start(box, "a.py", { settings: PATIENT, python });
        const agent = await startAgent(box, "a.py");
        const diagnose = (file) => agent.request("hashline/inspect", { action: "diagnostics", path: file });
        await diagnose("a.py");
        return { editor, agent, diagnose, logged: () => box.text("../log").trim().split("\n") };
      }

      test("errors in open and closed files are shown, but prove nothing", async () => {
        const { agent } = await start("one\n");
        for (const file of ["a.py", "b.py"]) {
          const { diagnostics } = await agent.edit(file, [{ start: at(1, "one"), text: "bad now" }]);
          expect(diagnostics).toMatchObject({ status: "pending", added: [{ path: file, message: "bad now" }] });
        }
      });

      test("a loan ends when the person opens the file", async () => {
        const { editor, diagnose, logged } = await start("silent\n");
        diagnose("b.py").catch(() => {});
        await until(() => logged().includes("open b.py"));
        await editor.open("b.py");
        await until(() => logged().filter((line) => line === "open b.py").length === 2);
        expect(logged()).toEqual(["open a.py", "open b.py", "close b.py", "open b.py"]);
      });
    });

    test("the agent sees the selection, with no language server", async () => {
      const box = sandbox({ "notes.txt": "a\nb\nc\nd\n" });
      const editor = await driver.start(box, "notes.txt");
      await editor.select(2, 3);
      const result = await until(async () => {
        const answer = await box.cliJson(["inspect", "selection"]);
        return answer.selection && answer;
      });
      expect(result).toMatchObject({ path: "notes.txt", selection: [2, 3], open_files: ["notes.txt"] });
      expect(parseRows(result.content).map(({ text }) => text)).toEqual(["b", "c"]);
    });
  });
}

describeWith(["nvim", "tmux"], "Neovim, from its :terminal", () => {
  test("the agent sees the selection that the person has just left", async () => {
    const { editor, agent } = await startEditorAndAgent(neovim, sandbox({ [FILE]: numbered(4) }), FILE);
    await editor.terminal.type("2GVj");
    await editor.stopTyping();
    await editor.command("split | terminal cat");
    await editor.terminal.expectScreen("term://");
    expect((await agent.call("inspect", { action: "selection" })).text).toMatch(/line 2\n.*line 3\n\[Last selected/);
  });

  test("but none that an operator has used up", async () => {
    const { editor, agent } = await startEditorAndAgent(neovim, sandbox({ [FILE]: numbered(4) }), FILE);
    await editor.terminal.type("2GVjd");
    await editor.command("split | terminal cat");
    await editor.terminal.expectScreen("term://");
    const { text } = await agent.call("inspect", { action: "selection" });
    expect([text.includes(FILE), text.includes("Last selected")]).toEqual([true, false]);
  });
});

describeWith(["hx", "tmux"], "Helix", () => {
  test("shows the type hints of our copy of the server beside the anchors", async () => {
    const box = sandbox({ "a.ts": "let total = 1 + 2;\n" });
    const config = { preferences: { includeInlayVariableTypeHints: true }, disableAutomaticTypingAcquisition: true };
    box.write(
      `${helixFolder(box)}/languages.toml`,
      stringify({
        "language-server": {
          "typescript-language-server": { command: TYPESCRIPT[0], args: TYPESCRIPT.slice(1), config },
        },
      }) + "\n",
    );
    const { editor } = await startEditorAndAgent(helix, box, "a.ts");
    // Helix asks again only after a change.
    await until(async () => {
      await editor.terminal.type("] u");
      await sleep(2500);

      return (await editor.terminal.screen()).includes("number");
    }, 40_000).catch(() => {});
    await editor.terminal.expectScreen(/1:\w{3} let total ?: number/);
  }, 60_000);

  test("a code action hands the agent the selection, and the rest is unsupported", async () => {
    const { editor, agent } = await startEditorAndAgent(helix, sandbox({ [FILE]: numbered(4) }), FILE);
    await editor.terminal.type("jxx a");
    await editor.terminal.expectScreen("Send the selection to the agent");
    await editor.terminal.keys("Down", "Enter");
    await editor.terminal.expectScreen("the agent can now see this selection");

    const { text } = await agent.call("inspect", { action: "selection" });
    expect(text).toMatch(/line 2\n.*line 3\n\[Last selected: lines 2-3/);
    expect((await agent.call("inspect", { action: "diagnostics", path: FILE })).text).toContain("E_UNSUPPORTED");
  });
});
