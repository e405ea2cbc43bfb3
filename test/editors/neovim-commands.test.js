import fs from "node:fs";
import path from "node:path";
import { describeWith } from "../support/programs.js";
import { A, ABC, at, B, C, numbered, row } from "../support/rows.js";
import { PROJECT, sandbox, until } from "../support/sandbox.js";
import { HeadlessNeovim } from "./support/neovim-headless.js";

const FILE = "src/my notes.txt";
const STAND_IN = path.join(PROJECT, "test/editors/neovim/codecompanion.lua");

async function open(others) {
  const box = sandbox({ [FILE]: ABC, ...others });
  const nvim = await HeadlessNeovim.start(box, [FILE]);
  await nvim.read(FILE);
  return { box, nvim };
}

describeWith(["nvim"], "The Neovim plugin's interface", () => {
  describe(":Hashline", () => {
    test("yank gives the path and the anchors, and jump takes them back", async () => {
      const { nvim } = await open({ other: "" });
      await nvim.keys(":Hashline yank<CR>jVj:Hashline yank x<CR>");
      expect(await nvim.evaluate(`[@", @x]`)).toEqual([`${FILE} ${A} ${A}`, `${FILE} ${B} ${C}`]);

      await nvim.keys("gg:edit other<CR>:cd src<CR>:Hashline jump <C-r>x<CR>");
      expect(await nvim.evaluate("[expand('%:t'), line('.')]")).toEqual(["my notes.txt", 2]);
      await nvim.command(`Hashline jump ${row(3, "c")}`);
      expect(await nvim.evaluate("line('.')")).toBe(3);
      expect(nvim.messages).not.toContain("stale");
    });

    test("under :tcd, jump opens that project's file, and a yanked path leaves no doubt", async () => {
      const { box, nvim } = await open({ "../other/.git/HEAD": "", [`../other/${FILE}`]: ABC });
      await nvim.command("tab split | tcd ../other");
      await nvim.keys(":Hashline yank<CR>");
      await nvim.command(`Hashline jump ${FILE} ${B}`);
      expect(await nvim.evaluate("expand('%:p')")).toBe(box.path(`../other/${FILE}`));

      await nvim.keys(':Hashline jump <C-r>"<CR>');
      expect(await nvim.evaluate("expand('%:p')")).toBe(box.path(FILE));
    });

    test("Enter in the diff goes to that line of that file", async () => {
      const text = `-- a/rule\n${numbered(20)}`;
      const { nvim } = await open({ 'é "x".lua': text });
      const ops = [
        { start: at(1, "-- a/rule"), text: "++ b/rule\nmore" },
        { start: at(16, "line 15"), text: "far" },
      ];
      await nvim.call("edit", {
        files: [
          { path: FILE, ops: [{ start: B, text: "new" }] },
          { path: 'é "x".lua', ops },
        ],
      });
      await nvim.command("Hashline diff");
      await until(async () => (await nvim.evaluate("&filetype")) === "diff");

      for (const [search, file, line] of [
        ["^+far", 'é "x".lua', "far"],
        ["^+new", FILE, "new"],
        ["^+more", 'é "x".lua', "more"],
        ["^--- a.src", FILE, "a"],
      ]) {
        await nvim.keys(`<C-w>b/${search}<CR><CR>`);
        expect(await nvim.evaluate("[expand('%:.'), getline('.')]")).toEqual([file, line]);
      }
    });

    test("grep fills the quickfix list from files and unsaved text", async () => {
      const { box, nvim } = await open({ "closed.txt": "x\nfind  me\n" });
      await nvim.keys('Go"too"<Esc>:cd src<CR>');
      await nvim.command('Hashline grep find  me|"too"');
      await nvim.waitForMessage("2 matches");

      const items = "map(getqflist(), {_, it -> [nvim_buf_get_name(it.bufnr), it.lnum, it.text]})";
      expect(await nvim.evaluate(items)).toEqual([
        [box.path("closed.txt"), 2, row(2, "find  me")],
        [box.path(FILE), 4, row(4, '"too"')],
      ]);
    });

    test("says what is wrong with bad input", async () => {
      const { nvim } = await open();
      const cases = {
        nonsense: "no command nonsense; try approve, ",
        jump: "give an anchor",
        "jump 9:abc": "there is no line 9",
        "jump 2:000": `2:000 is stale; the line is now ${B}`,
        "jump missing 1:abc": "there is no file",
        "yank xy": "xy is not a register",
        grep: "give a pattern",
        "grep (": "unclosed group",
        approve: "no edit is waiting",
        diff: "no agent has edited anything yet",
      };
      for (const [command, message] of Object.entries(cases)) {
        await nvim.command(`Hashline ${command}`);
        expect(await nvim.waitForMessage(message)).toContain(message);
      }
    });
  });

  describe("Lua API", () => {
    test("works before the server is ready and with no file open, and gives refusals as errors", async () => {
      const box = sandbox();
      const lua = `require("hashline").write({ path = "new.txt", text = "a\\n" }, function(_, result) early = result end)`;
      const nvim = await HeadlessNeovim.start(box, [], { lua });
      expect(await until(() => nvim.lua("return early"))).toMatchObject({ status: "applied", target: "disk" });

      expect((await nvim.call("grep", { pattern: "a" })).result.count).toBe(1);
      expect((await nvim.edit("new.txt", { start: at(1, "x"), text: "y" })).failure).toMatchObject({
        code: "E_STALE_ANCHOR",
        content: row(1, "a"),
      });
      await nvim.call("undo", {});
      expect(box.exists("new.txt")).toBe(false);
      await expect(nvim.lua(`require("hashline").read("new.txt")`)).rejects.toThrow("params: expected table");
    });

    test("inspect gives the row under the cursor", async () => {
      const { nvim } = await open();
      await nvim.keys("j");
      expect((await nvim.call("inspect", { action: "selection" })).result.content).toContain(row(2, "b"));
    });

    test("a server that ends fails what is waiting, and the next request starts another", async () => {
      const box = sandbox({ [FILE]: ABC });
      const nvim = await HeadlessNeovim.start(box, [FILE], { settings: { confirm: true } });
      await nvim.keys("Ityped <Esc>");
      await nvim.lua(`require("hashline").edit(..., function(failure) failed = failure end)`, {
        path: FILE,
        ops: [{ start: B, text: "new" }],
      });
      await until(async () => (await nvim.evaluate("winnr('$')")) === 2);
      await nvim.lua("vim.lsp.get_clients()[1]:stop(true)");

      expect(await until(() => nvim.lua("return failed"))).toMatchObject({ code: "E_NO_SERVER" });
      expect(await nvim.evaluate("winnr('$')")).toBe(1);
      expect((await nvim.read(FILE)).content).toContain(row(1, "typed a"));
    });

    test("setup passes its settings on, and refuses an unknown option", async () => {
      const { nvim } = await open();
      const setup = (more) =>
        nvim.lua(`require("hashline").setup({ cmd = vim.lsp.get_clients()[1].config.cmd, ${more} })`);
      await expect(setup("confirm = true")).rejects.toThrow("unknown option confirm");
      await setup(`settings = { denyPaths = { "*.txt" } }`);
      expect((await nvim.call("read", { path: FILE })).failure.code).toBe("E_FORBIDDEN");
    });
  });

  test(":checkhealth reports a working server, and a command that cannot run", async () => {
    const { box, nvim } = await open();
    async function report() {
      await nvim.command("checkhealth hashline");
      return (await nvim.lines()).join("\n");
    }
    expect(await report()).toMatch(new RegExp(`The server answers[^]*Agents can reach ${box.root}`));
    await nvim.lua(`require("hashline").setup({ cmd = { "no-such-program" } })`);
    expect(await report()).toMatch(/ERROR no-such-program is not executable/);
    expect((await nvim.call("read", { path: FILE })).failure.code).toBe("E_NO_SERVER");
  });

  test(":help works as installed, with tags that are up to date", async () => {
    const { box, nvim } = await open();
    const doc = path.join(PROJECT, "clients/neovim/doc");
    box.write("doc/hashline.txt", fs.readFileSync(path.join(doc, "hashline.txt")));
    await nvim.command("helptags doc");
    expect(fs.readFileSync(path.join(doc, "tags"), "utf8")).toBe(box.text("doc/tags"));

    await nvim.command("help :Hashline-yank");
    expect(await nvim.evaluate("getline('.')")).toContain("*:Hashline-yank*");
  });

  test("CodeCompanion's stand-in gets the server's tools, and each chat is a caller of its own", async () => {
    const { box, nvim } = await open();
    await nvim.lua("host = dofile(...)", STAND_IN);
    const run = (chat, tool, args) => nvim.lua("return host.run(...)", chat, `hashline_${tool}`, JSON.stringify(args));

    const { result } = await nvim.lua(`return await(require("hashline").request, "hashline/tools", {})`);
    const offered = await nvim.lua("return host.mention()");
    expect(offered.prompt).toBe(result.instructions);
    expect(new Set(offered.tools)).toEqual(
      new Set(
        result.tools.map(({ name, description, input_schema: parameters, read_only }) => ({
          schema: { type: "function", function: { name, description, parameters } },
          asks: !read_only,
        })),
      ),
    );

    expect((await run(1, "read", { path: FILE, offset: null })).for_model).toContain(row(2, "b"));
    const edit = await run(1, "edit", { path: FILE, ops: [{ start: B, end: null, text: "new" }] });
    expect(edit).toMatchObject({ status: "success", for_model: expect.stringContaining(row(2, "new")) });
    expect(await nvim.lines()).toEqual(["a", "new", "c"]);

    const refusal = { status: "error", for_model: expect.stringContaining("E_NOTHING_TO_UNDO") };
    expect(await run(2, "undo", {})).toMatchObject(refusal);
    expect(await run(1, "undo", {})).toMatchObject({ status: "success" });
    expect(box.text(FILE)).toBe(ABC);
  });

  test("CodeCompanion's stand-in can use the numbered format, and asks only before a change", async () => {
    const { box, nvim } = await open();
    await nvim.lua(`host = loadfile(...)({ format = "numbered" })`, STAND_IN);
    const run = (tool, args) => nvim.lua("return host.run(1, ...)", `hashline_${tool}`, JSON.stringify(args));

    const { tools } = await nvim.lua("return host.mention()");
    const unasked = tools.filter(({ asks }) => !asks).map(({ schema }) => schema.function.name);
    expect(unasked).toEqual(expect.arrayContaining(["hashline_read", "hashline_inspect"]));
    expect(unasked).not.toContain("hashline_edit");
    expect(JSON.stringify(tools)).not.toContain("HASH");

    expect((await run("read", { path: FILE })).for_model).toContain("2\tb");
    await run("edit", { path: FILE, ops: [{ start: "2 b", text: "new" }] });
    expect(box.text(FILE)).toBe("a\nnew\nc\n");
  });
});
