import { HeadlessNeovim } from "../../editors/support/neovim-headless.js";
import { until } from "../../support/sandbox.js";
import { HostSession } from "./host-session.js";
import { WITH_NEXT } from "./scripted-model.js";

const FILES = {
  "typed.txt": "saved\n",
  "clean.txt": "before\n",
  "other.txt": "one\n",
  "wide.txt": `${"y".repeat(80)}\n`.repeat(2000),
  "narrow.txt": "y\n".repeat(3000),
};

/** Gives a session that is set up once for the file's tests, with Neovim holding unsaved text in typed.txt. */
export function useHost(host) {
  const world = {};
  beforeAll(async () => {
    const session = (world.session = await HostSession.start(host, FILES));
    world.box = session.box;
    await session.setUp();
    world.nvim = await HeadlessNeovim.start(session.box, ["clean.txt"]);
    await world.nvim.command("split typed.txt");
    await world.nvim.keys("otyped<Esc>");
    await world.nvim.read("typed.txt");
  });
  afterAll(() => world.box?.dispose());
  return world;
}

/** What holds in every host. Hosts are slow to start, so one conversation serves all the tests. */
export function describeCommon(host, world) {
  describe("in one conversation", () => {
    let conversation;
    const results = {};
    beforeAll(async () => {
      const [typed, clean] = [world.box.path("typed.txt"), world.box.path("clean.txt")];
      const calls = {
        wide: ["hashline_read", { path: "wide.txt" }],
        narrow: ["hashline_read", { path: "narrow.txt" }],
        read: ["hashline_read", { path: "typed.txt" }],
        edit: ["hashline_edit", { path: "typed.txt", ops: [{ start: "2 typed", text: "edited" }], ...host.addedKeys }],
        ...(host.read && { ownRead: host.read(typed), ownReadOfClean: host.read(clean) }),
        ownEdit: host.edit(typed, "saved", "lost"),
        ownEditOfClean: host.edit(clean, "before", "after"),
      };
      conversation = await world.session.converse(Object.values(calls));
      for (const [i, name] of Object.keys(calls).entries()) results[name] = conversation.results[i];
    });

    test.each(["read", "grep", "edit", "write", "undo", "inspect"])("hashline_%s is in the first request", (name) => {
      expect(conversation.tools).toContainEqual(expect.stringMatching(new RegExp(`hashline_${name}$`)));
    });

    test("the instructions are in the first request", () => {
      expect(conversation.firstRequest).toContain("ask me to save before you run tests");
    });

    test.each([
      ["wide", "y".repeat(80), host.pageRows ?? 350],
      ["narrow", "y", 1900],
    ])("a full page of %s lines arrives whole", (name, line, least) => {
      const count = Number(/Continue with offset (\d+)/.exec(results[name])[1]) - 1;
      expect(count).toBeGreaterThanOrEqual(least);
      expect(results[name]).toContain(Array.from({ length: count }, (_, i) => `${i + 1}\t${line}\n`).join(""));
    });

    test("an edit lands in the unsaved buffer", async () => {
      expect(results.read).toContain("2\ttyped");
      expect(await world.nvim.lines()).toEqual(["saved", "edited"]);
    });

    test("the host's own tools are stopped on the unsaved file, and the model is told what to use", () => {
      for (const result of host.read ? [results.ownRead, results.ownEdit] : [results.ownEdit])
        expect(result).toMatch(/unsaved changes in Neovim.*Use hashline_read/);
      expect(world.box.text("typed.txt")).toBe("saved\n");
    });

    test("its own edit of a clean file goes through, and the buffer reloads", async () => {
      const buffer = () => world.nvim.evaluate("getbufline('clean.txt', 1)");
      await until(async () => (await buffer())[0] !== "before");
      expect(await buffer()).toEqual(["after"]);
    });

    test("that edit is listed for review", async () => {
      const { result } = await world.nvim.lua(
        `return await(function(...) require("hashline").request("hashline/changes", ...) end, { path = "clean.txt" })`,
      );
      expect(result.changes).toMatchObject([{ old_text: "before\n", new_text: "after\n" }]);
    });
  });

  test("a resumed conversation does not overwrite what the person changed meanwhile", async () => {
    const { session, box } = world;
    box.write("long.txt", "top\nmiddle\nend\n");
    const first = await session.converse([["hashline_read", { path: "long.txt" }]]);
    box.write("long.txt", "top\nmine\nend\n");
    const { results } = await session.resume(first, [
      ["hashline_edit", { path: "long.txt", ops: [{ start: "1 top", end: "3 end", text: "new" }] }],
    ]);
    expect(results).toEqual([expect.stringMatching(/E_STALE_ANCHOR[^]*2(\t|\\t)mine/)]);
  });

  test("an edit that was written together with a read does not pass over what that read shows", async () => {
    const { session, box } = world;
    box.write("pair.txt", "top\nmiddle\nend\n");
    const read = ["hashline_read", { path: "pair.txt" }];
    const edit = ["hashline_edit", { path: "pair.txt", ops: [{ start: "1 top", end: "3 end", text: "new" }] }];
    const { results } = await session.converse([
      read,
      () => (box.write("pair.txt", "above\ntop\nmine\nend\n"), [...read, WITH_NEXT]),
      edit,
      edit,
    ]);
    // The last lands by its old numbers only if nothing was taken for a rewind.
    expect(results.slice(2)).toEqual([expect.stringContaining("E_STALE_ANCHOR"), expect.stringContaining("Edited")]);
    expect(box.text("pair.txt")).toBe("above\nnew\n");
  });

  test("of two prompts that edit by our tool and by sed, the second is reverted alone, and a comment arrives", async () => {
    const { session, box, nvim } = world;
    await nvim.command("split week.txt");
    await nvim.keys("itop<CR><CR>a<CR><CR>b<CR><CR>c<CR><CR>d<Esc>:write<CR>ggAtyping<Esc>");
    await nvim.read("week.txt");
    const calls = (byTool, bySed) => [
      ["hashline_edit", { path: "week.txt", ops: [{ find: byTool, word: true, text: byTool.toUpperCase() }] }],
      host.shell(`sed -i 's/^${bySed}$/${bySed.toUpperCase()}/' week.txt`),
    ];
    const text = async () => (await nvim.lines()).filter(Boolean).join(" ");
    const first = await session.converse(calls("a", "b"));
    const second = await session.resume(first, calls("c", "d"));
    expect(await text()).toBe("toptyping A B C D");

    const { turns } = await box.cliJson(["turns"]);
    expect(turns.slice(0, 2).map(({ prompt }) => prompt)).toEqual(
      [second, first].map(({ prompt }) => expect.stringContaining(prompt)),
    );
    await box.cli(["revert", "--turn", String(turns[0].id)]);
    expect(await text()).toBe("toptyping A B c d");
    await box.cli(["comment", "week.txt", "--lines", "3", "Why a capital?"]);
    expect((await session.resume(second, [])).firstRequest).toMatch(/The person reverted.*Why a capital\?/s);
    await nvim.command("write | close");
  });

  if (host.denyKeys)
    test("its deny rule binds our read and our search", async () => {
      const { session, box } = world;
      box.write("a.key", "hunter2\n");
      const calls = [
        ["hashline_read", { path: "a.key" }],
        ["hashline_grep", { pattern: "hunter" }],
      ];
      const { results } = await session.converse(calls, host.denyKeys(box) ?? []);
      expect(results).toEqual([
        expect.stringMatching(/E_FORBIDDEN|prevents you/),
        expect.stringContaining("No matches"),
      ]);
    });

  test("doctor finds the host connected", async () => {
    const { hosts } = await world.box.cliJson(["doctor"]);
    expect(hosts).toContainEqual({ name: host.name, connected: "plugin", missing: [], problems: [] });
  });
}

export const editOther = (text, start = "1 one") => ["hashline_edit", { path: "other.txt", ops: [{ start, text }] }];
