import fs from "node:fs";
import * as fc from "fast-check";
import { startMcp } from "../support/mcp-client.js";
import { describeWith } from "../support/programs.js";
import { A, ABC, at, B, C, codes, nth, numbered, parseRows, row } from "../support/rows.js";
import { sandbox, until } from "../support/sandbox.js";
import { HeadlessNeovim } from "./support/neovim-headless.js";

const FILE = "notes.txt";
const NEW_B = { start: B, text: "new" };

async function open(text, options, others = {}) {
  const box = sandbox(text === undefined ? others : { [FILE]: text, ...others });
  const nvim = await HeadlessNeovim.start(box, [FILE], options);
  await nvim.read(FILE);
  return { box, nvim };
}

describeWith(["nvim"], "The Neovim plugin's buffers", () => {
  describe("sync", () => {
    const KEYS = ["dd", "Gdd", "ggdG", "u", "u", "<C-r>", "G", "gg", "j", "J", "yyp", "ggP", "x", "cc<Esc>"].concat(
      ["oé😀<Esc>", "O<Esc>", "Ax<CR>y<Esc>", "I<BS><Esc>", "A<C-v><CR>z<Esc>", "A<C-v><CR><Esc>", "<C-v>jI#<Esc>"],
      ["g/1/d", "%s/e/\\r/g", "%s/\\n//", "m0", "sort!", "1,2t$", "%!cat", "set eol!", "set ff=dos", "set ff=unix"]
        .concat("edit!", "earlier 3")
        .map((command) => `:silent! ${command}<CR>`),
    );

    test("after any keys, the server has the bytes that Neovim would write and the anchors that it draws", async () => {
      const { box, nvim } = await open(numbered(12));
      const bursts = fc.sample(fc.array(fc.constantFrom(...KEYS), { minLength: 1, maxLength: 4 }), {
        seed: 1,
        numRuns: 400,
      });
      for (const burst of bursts) {
        for (const keys of burst) await nvim.keys(keys);
        await nvim.command("silent write! copy.txt");
        const [buffer, copy] = [await nvim.read(FILE), await nvim.read("copy.txt")];
        const facts = ({ content, final_newline }) => ({ burst, content, final_newline });
        expect(buffer.source).toBe("buffer");
        expect(facts(buffer)).toEqual(facts(copy));

        const drawn = await nvim.lua(`return vim.tbl_map(function(line)
          return vim.api.nvim_eval_statusline(vim.wo.statuscolumn, { use_statuscol_lnum = line }).str
        end, vim.fn.range(1, vim.fn.line("$")))`);
        expect(drawn.join("").match(/\S+/g) ?? []).toEqual(parseRows(copy.content).map(({ anchor }) => anchor));
      }
      expect(box.text(FILE)).toBe(numbered(12));
    });

    test("a request sent straight through the client does not overtake a change", async () => {
      const { nvim } = await open(ABC);
      const reply = await nvim.lua(`
        vim.fn.setline(1, "typed")
        local client = vim.lsp.get_clients({ name = "hashline", bufnr = 0 })[1]
        return client:request_sync("hashline/read", { path = "${FILE}" }, 30000, 0).result`);
      expect(reply.content).toContain(row(1, "typed"));
    });

    test.each(["saveas", "file"])("a buffer renamed by :%s is served under its new name alone", async (command) => {
      const { box, nvim } = await open(ABC);
      await nvim.command(`${command} renamed.txt`);
      await nvim.keys("Ityped <Esc>");

      expect(await nvim.read(FILE)).toMatchObject({ source: "disk" });
      expect((await nvim.edit("renamed.txt", NEW_B)).result).toMatchObject({ status: "applied", target: "buffer" });
      expect(await nvim.lines()).toEqual(["typed a", "new", "c"]);
      expect(box.text(FILE)).toBe(ABC);
    });

    test("a deleted buffer gives way to the disk, and a buffer first named by :write is served", async () => {
      const { nvim } = await open(ABC);
      await nvim.keys("Ityped<Esc>:bdelete!<CR>ifresh<Esc>:write fresh.txt<CR>A text<Esc>");
      expect(await nvim.read(FILE)).toMatchObject({ source: "disk" });
      expect(await nvim.read("fresh.txt")).toMatchObject({ source: "buffer", content: row(1, "fresh text") });
    });

    test("opening a file adds its project, but never the home folder", async () => {
      const { box, nvim } = await open(ABC, {}, { "../other/.git/HEAD": "", "../other/src/a": ABC, "../other/b": ABC });
      box.write("../home/.profile", ABC);
      box.write("../home/private", ABC);
      expect((await nvim.call("read", { path: "../other/b" })).failure.code).toBe("E_FORBIDDEN");

      await nvim.command("edit ../other/src/a | edit ../home/.profile");
      expect(await nvim.read("../other/b")).toMatchObject({ total_lines: 3 });
      expect((await nvim.call("read", { path: "../home/private" })).failure.code).toBe("E_FORBIDDEN");
    });
  });

  describe("edits", () => {
    test.each([
      ["mixed endings", "a\r\nb\r\nc\n", [{ start: B, text: "one\ntwo" }], "a\r\none\r\ntwo\r\nc\n"],
      ["a copied lone CR", "a\nx\ry\n", [{ op: "insert_head", from: at(2, "x\ry") }], "x\ry\na\nx\ry\n"],
      ["an append after a lone CR", "x\ry\n", [{ op: "insert_tail", text: "z" }], "x\ry\nz\n"],
      ["NUL", "a\nb\n", [{ start: B, text: "x\0y" }], "a\nx\0y\n"],
      ["one blank line left", ABC, [{ start: A, end: C, text: "\n" }], "\n"],
      ["one blank line added", "", [{ op: "insert_head", text: "\n" }], "\n"],
      ["a blank last line", "a\nb", [{ op: "insert_tail", text: "\n" }], "a\nb\n\n"],
      ["every line gone, with no final newline", "a\nb", [{ start: A, end: B, text: "" }], ""],
      ["CRLF with no final newline", "a\r\nb", [{ op: "insert_tail", text: "c" }], "a\r\nb\r\nc"],
      ["a file that does not exist yet", undefined, [{ op: "insert_head", text: "a" }], "a\n"],
    ])("exact bytes with 'fixendofline' on: %s", async (_, before, ops, after) => {
      const { box, nvim } = await open(before, { lua: "vim.o.fixendofline = true" });
      expect((await nvim.edit(FILE, ...ops)).result).toMatchObject({
        status: "applied",
        target: "buffer",
        saved: true,
      });
      expect(box.text(FILE)).toBe(after);
      expect(await nvim.evaluate("[&modified, &fixendofline]")).toEqual([0, 1]);
    });

    test("a final newline can be removed and added, and one that Neovim added stays", async () => {
      const { box, nvim } = await open(ABC, { lua: "vim.o.fixendofline = true" });
      const edit = (text, ending) =>
        nvim.call("edit", { path: FILE, ops: [{ op: "insert_head", text }], final_newline: ending });
      await edit("1", "remove");
      expect(box.text(FILE)).toBe("1\na\nb\nc");
      await edit("2", "add");
      expect(box.text(FILE)).toBe(`2\n1\n${ABC}`);
      await edit("3", "remove");
      await nvim.command("write");
      await edit("4");
      expect(box.text(FILE)).toBe(`4\n3\n2\n1\n${ABC}`);
    });

    test.each([
      ["a buffer that is not modifiable", ABC, "set nomodifiable", "not modifiable"],
      ["text that Latin-1 cannot hold", Buffer.from("a\nb\ndéjà\n", "latin1"), "", "latin1"],
      ["a line of invalid bytes", Buffer.from("a\nb\xff\n", "latin1"), "edit ++bin", "not UTF-8"],
    ])("declines %s, and changes nothing", async (_, before, command, reason) => {
      const { box, nvim } = await open(before);
      await nvim.command(command);
      const [, { anchor }] = parseRows((await nvim.read(FILE)).content);

      const { failure } = await nvim.edit(FILE, { op: "insert_head", text: "head" }, { start: anchor, text: "🎉" });
      expect(failure).toMatchObject({ code: "E_EDITOR_REFUSED", message: expect.stringContaining(reason) });
      expect(await nvim.evaluate("&modified")).toBe(0);
      expect(box.bytes(FILE)).toEqual(Buffer.from(before));
    });

    test.each([
      ["alone", 5, [3, 3], "changed line 3", "changed line 3"],
      ["among new lines", 5, [2, 4], "two\nadded\nalso added\nline 3 changed\nfour", "line 3 changed"],
      ["in a long run", 500, [1, 500], numbered(500).replaceAll("line", "row"), "row 3"],
    ])("a line that changes %s keeps its marks and signs", async (_, count, [first, last], text, line) => {
      const { nvim } = await open(numbered(count));
      await nvim.keys("3GmamA:sign define stop text=B<CR>:sign place 1 line=3 name=stop<CR>gg");
      await nvim.edit(FILE, { start: nth(first), end: nth(last), text });

      const places = `["'a", "'A", sign_getplaced("%", { "id": 1 })[0].signs[0].lnum]`;
      expect(await nvim.evaluate(`map(${places}, "getline(v:val)")`)).toEqual([line, line, line]);
    });

    test("a find keeps what is marked further along the line", async () => {
      const { nvim } = await open("😀 old rest\n");
      await nvim.lua(`Space = vim.api.nvim_create_namespace("test")
        vim.api.nvim_buf_set_extmark(0, Space, 0, #"😀 old ", { id = 1 })`);
      await nvim.edit(FILE, { find: "old", text: "much newer" });

      const rest = "vim.fn.getline(1):sub(vim.api.nvim_buf_get_extmark_by_id(0, Space, 1, {})[2] + 1)";
      expect(await nvim.lua(`return ${rest}`)).toBe("rest");
    });

    test("any lines can be rewritten into any others", async () => {
      const { nvim } = await open(ABC);
      const line = fc.string({ unit: fc.constantFrom("a", "b", " ", "é", "è", "😀", "😁", "\0"), maxLength: 4 });
      const lines = fc.array(line, { maxLength: 8 });
      const cases = fc.sample(fc.tuple(lines, lines), { seed: 1, numRuns: 1000 });
      const rewritten = await nvim.lua(
        `return vim.tbl_map(function(case)
          vim.api.nvim_buf_set_lines(0, 1, -1, true, case[1])
          require("hashline.rewrite").lines(vim.fn.bufnr(), 1, 1 + #case[1], case[2])
          return vim.api.nvim_buf_get_lines(0, 1, -1, true)
        end, ...)`,
        cases,
      );
      expect(rewritten).toEqual(cases.map(([, wanted]) => wanted));
    });

    test("a hidden buffer is edited and saved, and keeps its marks and undo steps", async () => {
      const { box, nvim } = await open(ABC, {}, { other: "" });
      await nvim.keys("Gmx:edit other<CR>");
      await nvim.edit(FILE, { op: "insert_head", text: "1" });
      await nvim.edit(FILE, { op: "insert_head", text: "2" });
      expect(box.text(FILE)).toBe(`2\n1\n${ABC}`);
      expect(await nvim.evaluate("bufname()")).toBe("other");

      await nvim.keys("<C-^>u");
      expect(await nvim.evaluate(`[getline(1), getline("'x")]`)).toEqual(["1", "c"]);
    });

    test("one call moves a function from an unsaved buffer to a closed file, and one undo restores both", async () => {
      const [source, target] = ["function add(a, b) {\n  return a + b;\n}\nadd(1, 2);\n", "// Arithmetic.\n"];
      const { box, nvim } = await open("", {}, { "main.js": source, "math.js": target });
      await nvim.keys(":edit main.js<CR>jA // typed<Esc>");
      const typed = await nvim.lines();
      const [start, , end] = parseRows((await nvim.read("main.js")).content).map(({ anchor }) => anchor);

      const { result } = await nvim.call("edit", {
        files: [
          { path: "main.js", ops: [{ start, end, text: "" }] },
          { path: "math.js", ops: [{ op: "insert_tail", from_path: "main.js", from: start, from_end: end }] },
        ],
      });
      expect(result.files.map((file) => file.target)).toEqual(["buffer", "disk"]);
      expect(await nvim.lines()).toEqual(["add(1, 2);"]);
      expect(box.text("math.js")).toBe(`${target}${typed.slice(0, 3).join("\n")}\n`);

      expect((await nvim.call("undo", {})).result.success).toBe(true);
      expect(await nvim.lines()).toEqual(typed);
      expect([box.text("main.js"), box.text("math.js")]).toEqual([source, target]);
    });
  });

  describe("saving and reloading", () => {
    test("after format-on-save the fresh rows are the real text, and one undo reverts both", async () => {
      const format = `vim.cmd([[autocmd BufWritePre * silent %s/; */;\\r/ge]])`;
      const { box, nvim } = await open(ABC, { lua: format });
      const { result } = await nvim.edit(FILE, { start: B, text: "one; two" });

      expect(box.text(FILE)).toBe("a\none;\ntwo\nc\n");
      expect(result.saved).toBe(true);
      expect(codes(result)).toContain("W_REFORMATTED");
      expect(result.content).toBe(["a", "one;", "two", "c"].map((line, i) => row(i + 1, line)).join("\n"));
      await nvim.keys("u");
      expect(await nvim.lines()).toEqual(["a", "b", "c"]);
    });

    test.each([
      ["a read-only buffer", "set readonly"],
      ["a write that fails", "autocmd BufWritePre * throw 'no'"],
    ])("%s is reported as not saved", async (_, command) => {
      const { box, nvim } = await open(ABC);
      await nvim.command(command);
      expect((await nvim.edit(FILE, NEW_B)).result).toMatchObject({ status: "applied", saved: false });
      expect(box.text(FILE)).toBe(ABC);
    });

    test("a file that was only touched is saved with no prompt", async () => {
      const { box, nvim } = await open(ABC);
      fs.utimesSync(box.path(FILE), 1e9, 1e9);
      expect((await nvim.edit(FILE, NEW_B)).result.saved).toBe(true);
      expect(box.text(FILE)).toBe("a\nnew\nc\n");
    });

    test("typing that was undone does not hold back a save", async () => {
      const { nvim } = await open(ABC);
      await nvim.keys("Ityped<Esc>");
      await nvim.read(FILE);
      await nvim.keys("u");
      expect((await nvim.edit(FILE, NEW_B)).result.saved).toBe(true);
    });

    test('even save = "always" never overwrites a file that changed before the server started', async () => {
      const { box, nvim } = await open(ABC, { settings: { save: "always" } });
      await nvim.keys("Ityped <Esc>");
      expect((await nvim.edit(FILE, NEW_B)).result.saved).toBe(true);

      await nvim.keys("Imore <Esc>");
      box.write(FILE, "theirs\n");
      await nvim.lua(`require("hashline").setup({ cmd = vim.lsp.get_clients()[1].config.cmd })`);
      expect((await nvim.edit(FILE, { start: C, text: "last" })).result).toMatchObject({ saved: false });
      expect(box.text(FILE)).toBe("theirs\n");
    });

    test.each([
      ["changed", ABC],
      ["appeared", undefined],
    ])("a clean buffer is reloaded when its file has %s", async (_, before) => {
      const { box, nvim } = await open(before, { lua: "vim.o.autoread = false" });
      box.write(FILE, "theirs\nb\n");
      expect(codes(await nvim.read(FILE))).toContain("W_BUFFER_BEHIND");

      await until(async () => (await nvim.read(FILE)).source === "buffer");
      expect(await nvim.lines()).toEqual(["theirs", "b"]);
      expect((await nvim.edit(FILE, NEW_B)).result).toMatchObject({ target: "buffer", saved: true });
      expect(await nvim.evaluate("[&l:autoread, &g:autoread]")).toEqual([-1, 0]);
    });

    test("while Neovim is stopped, a clean file is edited on disk and an unsaved one is refused", async () => {
      const { box, nvim } = await open(ABC, {}, { "unsaved.txt": ABC });
      const agent = await startMcp(box);
      await nvim.keys(`:edit unsaved.txt<CR>Ityped <Esc>:buffer ${FILE}<CR>`);
      await until(async () => (await agent.call("read", { path: "unsaved.txt" })).text.includes("typed a"));
      nvim.process.kill("SIGSTOP");

      const refused = await agent.call("edit", { path: "unsaved.txt", ops: [NEW_B] });
      const edited = await agent.call("edit", { path: FILE, ops: [NEW_B] });
      expect(refused.text).toContain("E_UNSAVED_BUFFER");
      expect(edited.text).toMatch(/on disk[^]*W_[A-Z_]+.*Neovim/);
      expect([box.text(FILE), box.text("unsaved.txt")]).toEqual(["a\nnew\nc\n", ABC]);

      nvim.process.kill("SIGCONT");
      await until(async () => (await nvim.lines()).includes("new"));
      expect(await nvim.evaluate("getbufline('unsaved.txt', 1, '$')")).toEqual(["typed a", "b", "c"]);
    });
  });
});
