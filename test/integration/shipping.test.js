import fs from "node:fs";
import * as fc from "fast-check";
import { commit } from "../support/git.js";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { LoggedWorkspace } from "../support/logged-workspace.js";
import { describeWith } from "../support/programs.js";
import { sandbox } from "../support/sandbox.js";

/** "a b" is two lines. */
const lines = (words) => words.replaceAll(/(\S+) ?/g, "$1\n");

function repository(files) {
  const w = new LoggedWorkspace(files);
  w.commit();
  w.git("branch", "-M", "main");
  w.staged = (name = "f") => w.git("show", `:${name}`);
  w.status = () => w.git("status", "--short");
  /** Each call is a turn. */
  w.turn = async (text, name = "f") => {
    w.caller += "+";
    await w.rewrite(name, text);
    return (await w.person("turns")).turns[0].id;
  };
  return w;
}

async function hooked(files, prepare = "") {
  const box = sandbox(files);
  sh(box, `git init -q -b main; ${prepare}`);
  commit(box);
  const agent = new HookedAgent(box);
  await agent.prompt("Begin");
  return { box, agent, sh: (script) => sh(box, script), cli: async (...args) => (await box.cli(args)).stdout };
}

describe("stage", () => {
  test.each([
    ["a line above", "a b c", "P b c", "P X c", "a X c"],
    ["inserted lines on both sides", "a b", "a P Q b", "a P X Q b", "a X b"],
    ["changed lines on both sides", "a b c d", "a P Q d", "a P X Q d", "a b X c d"],
    ["a deletion beside", "a b c d", "a c d", "a X d", "a b X d"],
    ["a line beside a deletion", "a b c", "a P b c", "a P c", "a c"],
  ])("leaves out the person's own: %s", async (_, committed, typed, written, staged) => {
    const w = repository({ f: lines(committed) });
    w.box.write("f", lines(typed));
    await w.turn(lines(written));
    await w.person("stage");
    expect([w.staged(), w.box.text("f"), await w.changes()]).toEqual([lines(staged), lines(written), []]);
  });

  test("leaves out what the person typed inside a change, and says so", async () => {
    const w = repository({ f: lines("a b") });
    await w.turn(lines("a X Y b"));
    w.box.write("f", lines("a X P Y b"));
    expect([await w.person("stage"), w.staged()]).toMatchObject([{ staged: 1, typed: 1 }, lines("a X Y b")]);
  });

  test.each([
    ["leaves out a line that the person deleted", "a b", "a X DEBUG Y b", "a X Y b", "a X Y b"],
    ["also of a replacement", "a b c d", "a X DEBUG d", "a X d", "a X d"],
    ["takes a line that they are rewriting as the agent wrote it", "a b", "a X Y b", "a X P b", "a X Y b"],
  ])("%s", async (_, committed, written, typed, staged) => {
    const w = repository({ f: lines(committed) });
    await w.turn(lines(written));
    w.box.write("f", lines(typed));
    await w.person("stage");
    expect([w.staged(), await w.changes()]).toEqual([lines(staged), []]);
  });

  test("takes a selection, then the rest, and leaves what was staged before", async () => {
    const w = repository({ f: lines("P a b") });
    w.box.write("f", lines("Q a b"));
    w.git("add", "f");
    await w.turn(lines("Q a X Y Z b"));
    await w.person("stage", { paths: ["f:4"] });
    expect([w.staged(), (await w.changes()).length]).toEqual([lines("Q a Y b"), 2]);
    await w.person("stage", { turn: "last" });
    expect(w.staged()).toBe(lines("Q a X Y Z b"));
  });

  test.each([
    ["a later turn's rewrite", "a X c", "a Y c", true],
    ["a later turn's deletion", "a X Y Z b c", "a X Z b c", true],
    ["the person's rewrite", "a b X c", "a b P c", false],
  ])("does not bring a line back beside %s that is staged", async (_, first, second, isAgents) => {
    const w = repository({ f: lines("a b c") });
    const turn = await w.turn(lines(first));
    await (isAgents ? w.turn(lines(second)) : w.box.write("f", lines(second)));
    w.git("add", "f");
    await w.person("stage", { turn });
    expect(w.staged()).toBe(lines(second));
  });

  test("refuses a change that stands on another, and names it", async () => {
    const w = repository({ f: lines("a b c") });
    const first = await w.turn(lines("a X c"));
    await w.turn(lines("a Y c"));
    await expect(w.person("stage", { turn: "last" })).rejects.toThrow(`stands on one of turn ${first}`);
    expect([w.status(), (await w.changes()).length]).toEqual([" M f\n", 1]);
    await w.person("stage", { turn: first });
    expect(w.staged()).toBe(lines("a X c"));
    await w.person("stage", { turn: "last" });
    expect(w.staged()).toBe(lines("a Y c"));
  });

  test.each([
    ["replaces the person's unstaged line", "f", /lines of yours/],
    ["is in a file that git does not track", "new", /does not track/],
  ])("refuses a change that %s", async (_, name, message) => {
    const w = repository({ f: lines("a b c") });
    w.box.write(name, lines("a P c"));
    await w.turn(lines("a X c"), name);
    await expect(w.person("stage")).rejects.toThrow(message);
  });

  test("takes all that is kept, however many keeps ago, and nothing pending, committed or thrown away", async () => {
    const w = repository({ f: lines("a b c d e"), g: lines("a b"), h: "0\n" });
    await w.turn(lines("OLD b c d e"));
    await w.person("keep");
    w.commit();
    await w.turn(lines("OLD b X d e"));
    await w.turn(lines("OLD b Y d e"));
    await w.turn(lines("a GONE"), "g");
    await w.person("keep");
    w.git("checkout", "g");
    for (let n = 1; n <= 60; n++) await w.turn(`${n}\n`, "h").then(() => w.person("keep"));
    await w.turn(lines("OLD b Y d PENDING"));
    w.restart();
    await w.person("stage", { kept: true });
    expect([w.staged(), w.staged("g"), w.staged("h")]).toEqual([lines("OLD b Y d e"), lines("a b"), "60\n"]);
  });

  test("turn by turn, with a commit after each, gives each turn's text and takes no other off the list", async () => {
    const word = fc.constantFrom("}", "x", "a", "b", "c", "d");
    const edit = fc.tuple(fc.nat(8), fc.nat(2), fc.array(word, { maxLength: 3 }));
    const turns = fc.array(edit, { minLength: 3, maxLength: 3 });
    for (const edits of fc.sample(turns, { seed: 33, numRuns: 6 })) {
      const texts = [["a", "}", "b", "}", "x", "c", "x", "d"]];
      for (const [i, [at, count, words]] of edits.entries())
        texts.push(texts.at(-1).toSpliced(at, count, `turn${i}`, ...words));
      const [first, ...later] = texts.map((words) => lines(words.join(" ")));
      const w = repository({ f: first });
      const ids = [];
      for (const text of later) ids.push(await w.turn(text));
      for (const [i, turn] of ids.entries()) {
        await w.person("stage", { turn });
        expect([texts, i, w.staged()]).toEqual([texts, i, later[i]]);
        w.git("commit", "-qm", "turn", "--allow-empty");
      }
    }
  });

  test("is previewed, and a restore takes it back, but not out of a commit", async () => {
    const w = repository({ f: lines("a b c") });
    await w.turn(lines("a X c"));
    expect([(await w.person("stage", { dry_run: true })).diff, w.status()]).toEqual([
      expect.stringContaining("-b\n+X\n"),
      " M f\n",
    ]);
    await w.person("stage");
    await w.person("restore");
    expect([w.status(), (await w.changes()).length]).toEqual([" M f\n", 1]);
    await w.person("stage");
    w.commit();
    await w.person("restore");
    expect(w.status()).toBe("");
  });

  test("gives the index that git add would, for any kind of file", async () => {
    const attributes =
      "*.crlf text eol=crlf\n*.rot filter=rot\n*.auto text=auto\n*.wide working-tree-encoding=UTF-16LE\n";
    const files = {
      ".gitignore": "secret\n",
      "a.crlf": "a\r\nb\r\n",
      "a.rot": "abc\ndef\n",
      "a.auto": "a\r\nb\r\n",
      bom: "\ufeffa\nb",
      "-old name": lines("1 2 3 4 5"),
      gone: "x\n",
      run: "x\n",
      picture: Buffer.from([0, 1, 2]),
      secret: "b\n",
    };
    const filter = "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'";
    const w = await hooked(files, `${filter}; git add a.auto`);
    w.box.write(".gitattributes", attributes);
    w.box.write("a.wide", Buffer.from("a\nb\n", "utf16le"));
    w.sh("git add --renormalize a.crlf a.rot; git add .gitattributes a.wide; git commit -qm attributes");
    await w.agent
      .run(`sed -i s/b/X/ a.crlf a.rot a.auto a.wide bom secret; mv -- '-old name' 'né w'; rm gone; chmod +x run
      printf '\\0\\3' > picture; ln -s run link; printf 'n\\r\\n' > new.crlf; echo n > new.rot; : > empty; cp run copy`);
    expect(await w.box.cliJson(["stage", "--all", "--uncertain"])).toMatchObject({ ignored: ["secret"] });
    const staged = w.sh("git ls-files --stage");
    expect(staged).toBe(w.sh("git read-tree HEAD; git add -A; git ls-files --stage"));
  });

  test("keeps the person's line out of a file that git converts", async () => {
    const filter = "git config filter.rot.clean 'tr a-z n-za-m'; git config filter.rot.smudge 'tr a-z n-za-m'";
    const w = await hooked(
      { ".gitattributes": "f text eol=crlf\ng filter=rot\n", f: "a\r\nb\r\n", g: "a\nb\n" },
      filter,
    );
    w.sh("sed -i s/a/mine/ f g");
    await w.agent.run("sed -i s/b/c/ f g");
    await w.cli("stage", "f", "g");
    expect(w.sh("git show :f :g")).toBe("a\nc\nn\np\n");
  });
});

describeWith(["git-lfs"], "a file in LFS", () => {
  test("is staged as a pointer without the person's line, and is only in the ranges that changed it", async () => {
    const w = await hooked({ f: lines("a b c") }, "git lfs install --local; git lfs track f");
    w.sh("sed -i s/a/mine/ f");
    await w.agent.run("sed -i s/c/X/ f");
    await w.cli("stage", "f");
    expect([w.sh("git show :f"), w.sh("git cat-file --filters :f")]).toEqual([
      expect.stringContaining("oid sha256:"),
      lines("a b X"),
    ]);
    w.sh("git commit -qm staged");
    expect([await w.cli("changes", "--range", "HEAD~..HEAD"), await w.cli("changes", "--range", "HEAD..")]).toEqual([
      expect.stringMatching(/^f:3 .* kept/),
      "",
    ]);
  });

  test("leaves the list when the person commits it", async () => {
    const w = await hooked({ f: lines("a b c") }, "git lfs install --local; git lfs track f");
    await w.agent.run("sed -i s/c/X/ f");
    expect(await w.cli("changes")).toMatch(/^f:3 /);
    w.sh("git commit -qam mine");
    expect(await w.cli("changes")).toBe("");
  });

  test.each(["s/c/X/", "/c/d"])("is reverted in the index too, beside the person's staged line: %s", async (edit) => {
    const w = await hooked({ f: lines("a b c d") }, "git lfs install --local; git lfs track f");
    w.sh("sed -i s/a/mine/ f");
    await w.agent.run(`sed -i ${edit} f; git add f`);
    await w.cli("revert", "f");
    expect(w.sh("git cat-file --filters :f; git lfs fsck --objects >&2; git diff --name-only")).toBe(
      lines("mine b c d"),
    );
  });
});

describe("blame", () => {
  const blamed = async (w, path = "f") =>
    (await w.person("blame", { path })).lines.map(({ start, end, turn, state }) => [start, end, turn, state]);

  test("gives each line its last author and its state, and the person's lines none", async () => {
    const w = repository({ f: lines("a b") });
    const first = await w.turn(lines("a X Y Z b"));
    await w.person("keep", { paths: ["f:2"] });
    const second = await w.turn(lines("a X Y W b"));
    w.box.write("f", lines("P a X Y W b"));
    expect(await blamed(w)).toEqual([
      [3, 3, first, "kept"],
      [4, 4, first, "pending"],
      [5, 5, second, "pending"],
    ]);
  });

  test("an agent that only brought a line back did not write it", async () => {
    const w = repository({ f: lines("a b c") });
    await w.turn(lines("a c"));
    await w.turn(lines("a b c"));
    expect(await blamed(w)).toEqual([]);
  });

  test("follows the person's renames, committed or not, and joins what was written under each name", async () => {
    const w = repository({ f: lines("a b c d e f g h") });
    const first = await w.turn(lines("a X c d e f g h"));
    await w.person("keep");
    w.commit();
    fs.renameSync(w.box.path("f"), w.box.path("g"));
    expect(await blamed(w, "g")).toEqual([[2, 2, first, "kept"]]);
    w.commit();
    const second = await w.turn(lines("a X c d e f g Y"), "g");
    expect(await blamed(w, "g")).toEqual([
      [2, 2, first, "kept"],
      [8, 8, second, "pending"],
    ]);
  });
});

describe("a range", () => {
  const listed = async (w, range) =>
    (await w.changes({ range })).map(({ path, old_text, new_text, state }) =>
      `${path} ${old_text}>${new_text}${state}`.replaceAll("\n", " "),
    );

  async function branch() {
    const w = repository({ f: lines("a b c d e f g") });
    await w.turn(lines("MAIN b c d e f g"));
    w.commit();
    w.git("checkout", "-qb", "fix");
    await w.turn(lines("MAIN b KEPT d e f g"));
    await w.person("keep");
    await w.turn(lines("MAIN b KEPT COMMITTED e f g"));
    w.commit();
    await w.turn(lines("MAIN b KEPT COMMITTED e f UNREAD"));
    return w;
  }
  const COMMITTED = ["f c >KEPT kept", "f d >COMMITTED committed"];

  test("has the branch's own changes, and uncommitted ones only if it is open", async () => {
    const w = await branch();
    expect(await listed(w, "main..")).toEqual([...COMMITTED, "f g >UNREAD pending"]);
    expect(await listed(w, "main..HEAD")).toEqual(COMMITTED);
    w.git("checkout", "-qf", "main");
    expect([await listed(w, "main..fix"), await listed(w, "main..")]).toEqual([COMMITTED, []]);
    for (const range of ["nowhere..", "--all"]) await expect(listed(w, range)).rejects.toThrow("knows no commit");
  });

  test.each([
    ["above", "P\na\nb", "P\na\nb\nX\n", "a\nb\nX\n", ["b", "b\nX\n"]],
    ["that the agent ended", "a\nb\nP", "a\nb\nP\nX\n", "a\nb\nX\n", ["", "X\n"]],
    ["below the last one", "a\nb\nP", "a\nX\nP", "a\nX", ["b", "X"]],
  ])("with no final newline, is not misled by the person's line %s", async (_, typed, written, tip, expected) => {
    const w = repository({ f: "a\nb" });
    w.box.write("f", typed);
    await w.turn(written);
    w.box.write("f", tip);
    w.commit();
    w.box.write("f", written);
    const changes = await w.changes({ range: "HEAD~..HEAD" });
    expect(changes.map(({ old_text, new_text }) => [old_text, new_text])).toEqual([expected]);
  });

  test("copes with a folder that has become a file", async () => {
    const w = await branch();
    await w.turn("x\n", "folder/g");
    await w.person("keep");
    fs.rmSync(w.box.path("folder"), { recursive: true });
    w.box.write("folder", "");
    expect(await listed(w, "main..")).toHaveLength(3);
  });

  test("follows the person's rename", async () => {
    const w = await branch();
    await w.person("revert");
    w.git("mv", "f", "g");
    w.commit();
    for (const range of ["main..", "main..fix"])
      expect(await listed(w, range)).toEqual(COMMITTED.map((each) => each.replace("f", "g")));
  });

  test("is viewed unread first, and what was only committed can be kept there", async () => {
    const w = await branch();
    const { rows, targets, title } = await w.person("view", { range: "main.." });
    const sections = rows.filter(({ kind }) => kind === "turn");
    expect([title, ...sections.map(({ pieces }) => pieces[0])]).toEqual([
      "3 changes in 1 file; 1 unread in main..",
      "1 unread",
      "1 committed without keeping",
      "1 kept",
    ]);
    const { picks } = targets[sections[1].target];
    await expect(w.revert({ range: "main..", picks })).rejects.toThrow("revert its turn");
    await w.person("keep", { range: "main..", picks });
    expect((await w.changes({ range: "main.." })).map(({ state }) => state)).toEqual(["kept", "kept", "pending"]);
  });

  test("is an operand, and its prompts are numbered and outlast git's comments", async () => {
    const w = await hooked({ f: "a\n" });
    await w.agent.run("git switch -qc fix; echo b >> f; git commit -qam b");
    await w.agent.prompt("#12 fix it");
    await w.agent.run("echo n > n; git add n");
    expect(await w.cli("changes", "main..fix")).toMatch(/^f:2 [^\n]*\n$/);
    expect(await w.cli("view", "main..", "--by", "turn")).toMatch(/^prompt 2, turn \d+, .*"#12 fix it"/);
    w.box.write("../message", await w.cli("draft"));
    expect(w.sh("git commit -q --cleanup=strip -F ../message; git log -1 --format=%s")).toContain("#12 fix it");
  });

  test("as Markdown and as a commit's draft, keeps a prompt as text", async () => {
    const w = await hooked({ f: "a\n" }, "");
    await w.agent.prompt("Fix ```\n<img src=x> @all \x1b[2J");
    await w.agent.run("echo b >> f; echo c > '`g'");
    const markdown = await w.cli("changes", "--range", "main..", "--markdown");
    expect(markdown).toContain("````text\nFix ```\n<img src=x> @all \\x1b[2J\n````\n");
    expect(markdown).toContain("### Still unread\n\n- `` `g ``\n- `f:2`\n");
    expect(await w.cli("draft")).toBe("");
    w.sh("git add f");
    expect(await w.cli("draft")).toBe("Fix ```\n<img src=x> @all \\x1b[2J\n");
  });
});

describe("a reviewed file that the person renames", () => {
  async function kept() {
    const w = await hooked({ f: lines("a b c d") });
    w.sh("git switch -qc fix");
    await w.agent.run("sed -i s/b/X/ f; seq 5 > n");
    await w.cli("keep", "--all");
    const ranged = async (range) =>
      (await w.box.cliJson(["changes", "--range", range])).changes.map(({ path }) => path);
    const blamed = async (name) => (await w.box.cliJson(["blame", name])).lines.length;
    return { ...w, ranged, blamed };
  }

  test("is staged, ranged and blamed under its new name, though git never had the old one", async () => {
    const w = await kept();
    w.sh("git mv f g; mv n m; echo mine >> m");
    expect(await w.ranged("main..")).toEqual(["g", "m"]);
    await w.cli("stage", "--kept");
    expect(w.sh("git ls-files; git show :g :m")).toBe(lines("g m a X c d 1 2 3 4 5"));
    w.sh("git commit -qm all");
    expect([await w.ranged("main..HEAD"), await w.blamed("m")]).toEqual([["g", "m"], 1]);
  });

  test("is in the range when both its names were committed", async () => {
    const w = await kept();
    w.sh("git add .; git commit -qm one; git mv n m; git commit -qm two");
    for (const range of ["main..", "main..HEAD"]) expect(await w.ranged(range)).toEqual(["f", "m"]);
  });

  test("is not taken for a later copy of it", async () => {
    const w = await kept();
    w.sh("mv n m; git add .; git commit -qm one; cp m copy");
    expect([await w.cli("stage", "--kept"), w.sh("git status --short")]).toEqual(["", "?? copy\n"]);
  });

  test("is not taken for its like on another branch", async () => {
    const w = await kept();
    w.sh("git add .; git commit -qm one; git switch -qc other main; seq 5 > mine");
    expect([await w.ranged("main.."), await w.blamed("mine")]).toEqual([[], 0]);
  });
});

describe("a large change", () => {
  const headings = async (w, params) =>
    (await w.person("view", params)).rows.flatMap(({ kind, pieces, folded }) =>
      kind === "file" ? `${pieces[0]}${folded ? " …" : ""}` : [],
    );

  test.each([
    ["one word, wherever and however often", "old(1)", "new(1)", "x = old + old", "x = new + new", true],
    ["one argument", "f(a)", "f(a, ctx)", "g(b)", "g(b, ctx)", true],
    ["not a word with another change beside it", "old(1)", "new(1)", "old(1)", "new(2)", false],
    ["not another word", "old", "new", "old", "newer", false],
  ])("groups %s", async (_, one, oneAfter, other, otherAfter, isGroup) => {
    const w = repository({ f: `${one}\n`, g: `${other}\n` });
    await w.turn(`${oneAfter}\n`);
    await w.turn(`${otherAfter}\n`, "g");
    const [[first], [second]] = [await w.changes({ path: "f" }), await w.changes({ path: "g" })];
    expect([first.group !== undefined, first.group]).toEqual([isGroup, second.group]);
  });

  test("shows the odd one first, folds the rest, and keeps a group as one", async () => {
    const names = ["a", "b", "c", "made.js", "yarn.lock", "out/x", "z"];
    const rules = { ".gitignore": "out/\n", ".gitattributes": "made.js linguist-generated\n" };
    const w = repository({ ...rules, ...Object.fromEntries(names.map((name) => [name, `${name}\n`])) });
    for (const name of names) await w.turn(name === "z" ? "odd\n" : `// Licence\n${name}\n`, name);
    expect(await headings(w)).toEqual([
      "z  +1 -1",
      "3 like changes in 3 files, such as",
      "the other 2 …",
      "made.js  +1 -0  generated …",
      "out/x  +1 -0  ignored …",
      "yarn.lock  +1 -0  generated …",
    ]);
    const changes = await w.changes();
    expect(changes.flatMap(({ path, ignored, generated }) => (ignored || generated ? path : []))).toEqual([
      "made.js",
      "out/x",
      "yarn.lock",
    ]);
    await w.person("keep", { group: changes[0].group });
    expect((await w.changes()).map(({ path }) => path)).toEqual(["z"]);
  });

  test.each([
    ["f.py", "class A:\n    def run(self):\n        if x:\n            old\n", "def run(self)"],
    ["f.ts", "export class A {\n  async run(\n    a,\n  ): void {\n    call(() => {\n      old;\n", "async run("],
    ["f.js", "const run = async (a) => {\n  for (;;) {\n    old;\n", "const run = async (a) =>"],
    ["f.c", "static int run(int a)\n{\n\told;\n}\n", "static int run(int a)"],
    ["f.rs", "impl A {\n    pub(crate) fn run() {\n        old;\n", "pub(crate) fn run()"],
    ["f.go", "func run() {\n}\n\nvar old = 1\n", ""],
    ["f.md", "# One\n\n## Two\n\nold\n", "## Two"],
  ])("names the function in a hunk's heading: %s", async (name, text, heading) => {
    const w = repository({ [name]: text });
    await w.swap(name, "old", "new");
    expect((await w.person("view")).rows[1].pieces[0].replace(/^@@.*?@@ ?/, "")).toBe(heading);
  });
});

test("several agents are told apart by conversation and by worktree", async () => {
  const w = await hooked({ f: lines("a b c d e") });
  w.sh("git worktree add -q ../side -b side");
  await w.agent.run("sed -i s/a/ONE/ f");
  const two = new HookedAgent(w.box, "two");
  await two.prompt("Other");
  await two.run("sed -i s/e/TWO/ f; echo SIDE >> ../side/f");
  const sections = async (by) => {
    const { rows, targets } = await w.box.cliJson(["view", "--by", by]);
    return rows.flatMap(({ kind, pieces, target }) =>
      kind === "turn" ? { label: pieces[0], ...targets[target] } : [],
    );
  };
  expect((await sections("conversation")).map(({ label }) => label)).toEqual([
    'conversation two, claude, on main: "Other"',
    'conversation one, claude, on main: "Begin"',
  ]);
  expect((await sections("worktree")).map(({ label }) => label)).toEqual([
    "worktree work, on main, claude",
    "worktree side, on side, claude",
  ]);
  await w.cli("stage", "--conversation", "one");
  expect(w.sh("git show :f")).toBe(lines("ONE b c d e"));
  await w.box.cli(["review", "--by", "worktree"], "n\na\n");
  expect(w.sh("git -C ../side status --short")).toBe("M  f\n");
});

describe("a turn or a conversation by itself", () => {
  /** The second script is another conversation's turn. */
  async function twoTurns(first, second) {
    const w = await hooked({ f: lines("a b c") });
    await w.agent.run(first);
    const two = new HookedAgent(w.box, "two");
    await two.prompt("Other");
    await two.run(second);
    const listed = async (...args) =>
      (await w.box.cliJson(["changes", ...args])).changes.map((each) => `${each.old_text}>${each.new_text}`);
    return { ...w, two, listed };
  }

  test("is known by its own id, prompt and agent", async () => {
    const w = await twoTurns("sed -i s/a/A/ f", "sed -i s/c/C/ f");
    const [{ id }] = (await w.box.cliJson(["turns"])).turns;
    expect(await w.cli("changes", "--turn", "last")).toBe(`f:3  +1 -1, turn ${id}\n`);
    expect(await w.cli("changes", "--turn", "last", "--markdown")).toContain("Other");
    expect(await w.cli("view", "--turn", "last", "--by", "conversation")).toContain("conversation two");
    await w.cli("revert", "--turn", "last", "--comment", "Too loud");
    expect((await w.two.prompt("Go on")).forModel).toContain("Too loud");
  });

  test.each([
    ["a line beside an earlier one", "sed -i '1a X' f", "sed -i '2a Y' f", [">X\n"]],
    ["a line beside an earlier deletion", "sed -i 2d f", "sed -i '1a Y' f", ["b\n>"]],
    ["an earlier line rewritten", "sed -i s/b/X/ f", "sed -i s/X/Y/ f", []],
    ["a line of an earlier new file", "seq 3 > n", "sed -i s/3/Y/ n", [">1\n2\n"]],
    ["an earlier new file renamed", "seq 3 > n", "mv n m", []],
  ])("is kept as it was shown: %s", async (_, first, second, left) => {
    const w = await twoTurns(first, second);
    for (const choice of ["--turn=last", "--conversation=two"]) {
      await w.box.cli(["review", choice], "y\n");
      expect(await w.listed()).toEqual(left);
      expect((await w.box.cli(["restore"])).status).toBe(0);
    }
  });

  test("has none of another conversation's lines right beside it", async () => {
    const w = await twoTurns("sed -i '1a X' f", "sed -i '2a Y' f");
    expect(await w.listed("--conversation", "one")).toEqual([">X\n"]);
    await w.cli("revert", "--conversation", "one");
    expect(w.box.text("f")).toBe(lines("a Y b c"));
    await w.cli("restore");
    await w.cli("keep", "--conversation", "one");
    expect(await w.listed()).toEqual([">Y\n"]);
  });
});

describe("the command line", () => {
  test("takes places as it prints them, sums up, and gives the bytes from before the agent", async () => {
    const before = Buffer.from("\xef\xbb\xbfa\r\nb\r\n", "latin1");
    const w = await hooked({ f: before });
    await w.agent.run("sed -i s/b/X/ f");
    expect(await w.cli("changes", "--stat")).toBe(" f | 1 change, +1 -1\n 1 file, 1 change, +1 -1\n");
    expect(await w.cli("original", "f")).toBe(before.toString());
    expect(await w.cli("blame", "f")).toMatch(/^ +1 a\n\? Begin +2 X\n$/);
    expect(await w.cli("blame", "f:2")).toMatch(/^Line 2: turn \d+, .*, claude, unread\nPrompt: Begin\nCommand: sed/);
    const { id } = await w.box.cliJson(["comment", "f:2", "Why?"]);
    expect(await w.cli("comments")).toMatch(new RegExp(`^${id}  f:2 .* Why\\?\n$`));
    await w.cli("comment", "--id", `${id}`, "--withdraw");
    expect(await w.cli("comments")).toBe("");
  });

  test("from a folder, describes and diffs with the repository's paths, and gives no file for a folder's original", async () => {
    const w = await hooked({ f: "a\n", "sub/g": "a\n" });
    await w.agent.run("echo b | tee -a f sub/g");
    expect(await w.cli("--root", "sub", "changes", "--markdown")).toContain("- `f:2`\n- `sub/g:2`\n");
    for (const args of [
      ["changes", "--diff"],
      ["stage", "--all", "--dry-run"],
    ])
      expect((await w.cli("--root", "sub", ...args)).match(/^--- .*/gm)).toEqual(["--- a/f", "--- a/sub/g"]);
    expect(await w.box.cli(["original", "sub"])).toMatchObject({ status: 1, stdout: "" });
  });

  test("says how long a comment may be, and counts a folded file of one change", async () => {
    const w = await hooked({ f: "a\n" });
    expect((await w.box.cli(["comment", "f", "x".repeat(4001)])).stderr).toContain("up to 4000 characters");
    await w.agent.run("echo x > yarn.lock");
    expect((await w.box.cli(["review"], "q\n")).stdout).toContain("Keep this change");
  });

  test.each([
    [2, ["stage"]],
    [2, ["stage", "f", "--all"]],
    [2, ["stage", "--turn"]],
    [2, ["keep", "--turn", "x"]],
    [2, ["blame", "f:3-1"]],
    [2, ["comment", "f"]],
    [2, ["completion", "csh"]],
    [2, ["help", "nothing"]],
    [1, ["stage", "f"]],
    [1, ["blame", "missing"]],
    [0, ["--json", "--root", ".", "changes"]],
    [0, ["grep", "--help"]],
  ])("exit status %i for %j", async (status, args) => {
    const box = sandbox({ f: "a\n" });
    commit(box);
    const result = await box.cli(args);
    expect([result.status, result.stderr.includes("    at ")]).toEqual([status, false]);
  });

  test.each([["stage", "--all"], ["review"]])("an agent may not run %s", async (...args) => {
    const w = await hooked({ f: "a\n" });
    await w.agent.run("echo b >> f");
    expect((await w.box.cli(args, "y\n", { env: { CLAUDECODE: "1" } })).stderr).toContain("E_FORBIDDEN");
    await w.agent.call("Bash", { command: `env -i hashline-lsp ${args.join(" ")}` });
    expect((await w.box.cli(args, "y\n")).stderr).toContain("E_FORBIDDEN");
    expect(await w.cli("changes")).toContain("f:2");
  });

  test("completes in bash, and has words for every option", async () => {
    const box = sandbox();
    box.write("completions", (await box.cli(["completion", "bash"])).stdout);
    const script = 'COMP_WORDS=(hashline-lsp stage --k); COMP_CWORD=2; _hashline_lsp; echo "${COMPREPLY[@]}"';
    expect(sh(box, `bash -c '. ./completions; ${script}'`)).toBe("--kept\n");
    expect((await box.cli(["completion", "fish"])).stdout.split("\n").filter((line) => line.endsWith("''"))).toEqual(
      [],
    );
  });
});
