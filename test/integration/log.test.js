import { execFileSync } from "node:child_process";
import { randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { jest } from "@jest/globals";
import { askAsPerson } from "../../server/requests/persons.ts";
import { LoggedWorkspace } from "../support/logged-workspace.js";
import { codes, numbered, refusal } from "../support/rows.js";
import { latin1 } from "../support/serve.js";

const TEXT = numbered(20);
const DAY = 86_400_000;
/** Text that does not compress below this size. */
const noise = (bytes) => randomBytes(bytes).toString("base64").replaceAll(/.{76}/g, "$&\n");
const start = (files = {}, settings) => new LoggedWorkspace({ f: TEXT, g: TEXT, ...files }, settings);
const places = (changes) => changes.map(({ path: name, start: first, end }) => `${name}:${first}-${end}`);
const texts = (changes) => changes.map(({ old_text, new_text }) => [old_text, new_text]);

/** Gives the turns' ids. */
async function inTurns(world, ...works) {
  for (const [i, work] of works.entries()) {
    world.caller = `caller ${i}`;
    await work();
  }
  return (await world.person("turns")).turns.map(({ id }) => id).toReversed();
}

afterEach(() => jest.restoreAllMocks());

const later = (ms) => jest.spyOn(Date, "now").mockReturnValue(Date.now() + ms);

describe("chosen lines", () => {
  test.each([
    ["the first pairs with the first", "1\n2\n3\n", [2, 2], "b\n2\n3\n"],
    ["one with no old line just goes", "1\n2\n3\n", [4, 4], "1\n2\n"],
    ["one in the middle", "1\n2\n3\n", [3, 3], "1\nc\n3\n"],
    ["the last takes the old lines that are left over", "1\n", [2, 2], "b\nc\n"],
    ["a deletion goes by the line above", "", [1, 1], "b\nc\n"],
    ["or by the line below", "", [2, 2], "b\nc\n"],
    ["lines beside a hunk choose nothing", "1\n", [1, 1], "1\n"],
  ])("%s", async (_, written, lines, expected) => {
    const world = start({ f: "a\nb\nc\nd\n" });
    await world.rewrite("f", `a\n${written}d\n`);
    await world.revert({ path: "f", lines });
    expect(world.box.text("f")).toBe(`a\n${expected}d\n`);
    await world.revert();
    expect(world.box.text("f")).toBe("a\nb\nc\nd\n");
  });

  test("keeping the middle leaves two changes with ids of their own", async () => {
    const world = start({ f: "a\nb\nc\n" });
    await world.rewrite("f", "1\n2\n3\n");
    await world.person("keep", { path: "f", lines: [2, 2] });
    const [first, second] = await world.changes();
    await world.person("keep", { ids: [first.id] });
    expect(await world.changes()).toEqual([second]);
    await world.revert();
    expect(world.box.text("f")).toBe("1\n2\nc\n");
  });

  test("never delete a new file, and spare the person's lines in it", async () => {
    const world = start();
    await world.rewrite("n", "1\n2\n3\n");
    world.box.write("n", "1\nmine\n2\n3\n");
    expect((await refusal(world.revert({ path: "n", lines: [1, 2] }))).code).toBe("E_STALE_ANCHOR");
    await world.revert({ path: "n", lines: [3, 4] });
    await world.revert({ path: "n", lines: [1, 1] });
    expect(world.box.text("n")).toBe("mine\n");
  });

  test("of a move put those lines back where they were", async () => {
    const world = start({ g: "top\n" });
    await world.agent("read", { path: "f", format: "numbered" });
    const move = { op: "insert_tail", from: "2 line 2", from_end: "4 line 4", from_path: "f", move: true };
    await world.agent("edit", { path: "g", ops: [move], format: "numbered" });
    const [source, arrival] = await world.changes();
    expect([source.moved, arrival.moved]).toEqual([arrival.id, source.id]);
    await world.revert({ path: "g", lines: [3, 3] });
    expect([world.box.text("g"), world.box.text("f")]).toEqual([
      "top\nline 2\nline 4\n",
      TEXT.replace("line 2\n", "").replace("line 4\n", ""),
    ]);
  });
});

describe("turns", () => {
  test("a pause of two minutes ends one", async () => {
    const world = start();
    await world.swap("f", "line 1", "a");
    await world.swap("g", "line 1", "a");
    later(121_000);
    await world.swap("f", "line 2", "b");
    expect((await world.person("turns")).turns).toMatchObject([
      { files: ["f"], pending: 1 },
      { files: ["f", "g"], pending: 2 },
    ]);
  });

  test("one is reverted, kept or not, unless later work stands on it", async () => {
    const world = start();
    const swaps = [
      ["line 5", "good"],
      ["good", "bad"],
      ["line 15", "other"],
    ];
    const [first, second, third] = await inTurns(world, ...swaps.map((pair) => () => world.swap("f", ...pair)));
    await world.person("keep", { turn: third });
    expect(texts(await world.changes({ turn: third }))).toEqual([["line 15\n", "other\n"]]);
    expect((await refusal(world.revert({ turn: first, typed: "revert" }))).message).toContain(`Turn ${second} `);
    await world.revert({ turn: second });
    expect(await world.changes()).toMatchObject([{ old_text: "line 5\n", new_text: "good\n", turn: first }]);
    await world.revert({ since: first });
    expect([world.box.text("f"), await world.changes()]).toEqual([TEXT, []]);
  });

  test("keeping one leaves what a later one did to its lines", async () => {
    const world = start();
    const [first] = await inTurns(
      world,
      () => world.swap("f", "line 5", "good"),
      () => world.swap("f", "good", "bad"),
    );
    await world.person("keep", { turn: first });
    expect(texts(await world.changes())).toEqual([["good\n", "bad\n"]]);
  });

  test.each([
    ["edited", (world) => world.rewrite("n", "one\ntwo\n")],
    ["renamed", (world) => world.rename("n", "m")],
    ["deleted", (world) => world.remove("n")],
  ])("one whose new file a later one %s names that one", async (_, work) => {
    const world = start();
    const [first, second] = await inTurns(
      world,
      () => world.rewrite("n", "one\n"),
      () => work(world),
    );
    expect((await refusal(world.revert({ turn: first }))).message).toContain(`Turn ${second} `);
  });

  test("an unknown one is refused, and not taken for all", async () => {
    const world = start();
    await world.swap("f", "line 5", "five");
    for (const name of ["keep", "revert", "changes"])
      expect((await refusal(world.person(name, { turn: 99 }))).code).toBe("E_NOT_FOUND");
  });
});

describe("restore", () => {
  test("goes further back each time, and then says that there is no more", async () => {
    const world = start();
    for (const name of ["f", "g"]) await world.swap(name, "line 5", "five");
    const listed = await world.changes();
    await world.person("keep", { path: "f" });
    await world.revert({ path: "g" });
    expect((await world.person("restore")).restored).toBe(1);
    expect(await world.changes()).toEqual([{ ...listed[1], group: undefined }]);
    await world.person("restore");
    expect(await world.changes()).toEqual(listed);
    expect((await refusal(world.person("restore"))).code).toBe("E_NOTHING_TO_UNDO");
  });

  test("does not go over later work, and spares typing elsewhere", async () => {
    const world = start();
    await world.swap("f", "line 5", "five");
    await world.revert();
    world.box.write("f", TEXT.replace("line 5", "mine"));
    expect((await refusal(world.person("restore"))).code).toBe("E_STALE_ANCHOR");
    world.box.write("f", `mine\n${TEXT}`);
    await world.person("restore");
    expect(world.box.text("f")).toBe(`mine\n${TEXT.replace("line 5", "five")}`);
    expect(places(await world.changes())).toEqual(["f:6-6"]);
  });

  test("gives back the typing that a forced revert took, which is then still the person's", async () => {
    const world = start();
    await world.swap("f", "line 5", "five");
    world.box.write("f", TEXT.replace("line 5", "five!"));
    await world.revert({ typed: "revert" });
    await world.person("restore");
    expect(await world.changes()).toMatchObject([{ new_text: "five!\n", typed: true }]);
  });
});

describe("with git", () => {
  test.each([
    ["edits", (world) => world.swap("f", "line 5", "five")],
    ["a new file", (world) => world.rewrite("n", "new\n")],
    ["a deletion", (world) => world.remove("f")],
    ["a rename", (world) => world.rename("f", "n")],
  ])("a commit keeps %s, and the turn can still be reverted", async (_, work) => {
    const world = start();
    world.commit();
    const before = world.tree();
    const [turn] = await inTurns(world, () => work(world));
    world.commit();
    expect(await world.changes()).toEqual([]);
    await world.revert({ turn });
    expect(world.tree()).toEqual(before);
  });

  test("a commit keeps only what is in it", async () => {
    const world = start();
    world.commit();
    await world.swap("f", "line 5", "five");
    world.git("add", "f");
    for (const name of ["f", "g"]) await world.swap(name, "line 15", "fifteen");
    world.git("commit", "-qm", "part");
    world.git("pack-refs", "--all");
    expect(places(await world.changes())).toEqual(["f:15-15", "g:15-15"]);
  });

  test("typing over a committed line is not listed", async () => {
    const world = start();
    world.commit();
    await world.swap("f", "line 5", "five");
    world.commit();
    world.box.write("f", TEXT.replace("line 5", "mine"));
    expect(await world.changes()).toEqual([]);
  });

  test("a change that replaced uncommitted work sleeps in a stash, through other edits and another branch", async () => {
    const world = start();
    world.commit();
    world.box.write("f", TEXT.replace("line 5", "mine"));
    await world.swap("f", "mine", "five");
    world.git("stash");
    expect(await world.changes()).toEqual([]);
    world.git("checkout", "-qb", "other");
    await world.swap("f", "line 5", "other");
    expect(texts(await world.changes())).toEqual([["line 5\n", "other\n"]]);
    world.commit();
    world.git("checkout", "-q", "-");
    world.git("stash", "pop");
    expect(texts(await world.changes())).toEqual([["mine\n", "five\n"]]);
  });

  test("deleting the person's uncommitted line is listed, though the file is then as committed", async () => {
    const world = start();
    world.commit();
    world.box.write("f", `mine\n${TEXT}`);
    await world.rewrite("f", TEXT);
    world.box.write("g", "other\n");
    world.commit();
    expect(texts(await world.changes())).toEqual([["mine\n", ""]]);
  });
});

test.each([
  ["CRLF", "a\r\nb\r\nc\r\n"],
  ["mixed endings", "a\nb\r\nc\n"],
  ["a BOM", "\ufeffb\nc\n"],
  ["no final newline", "a\nb"],
  ["Latin-1", latin1("é\nb\nà\n")],
])("revert and restore give the exact bytes with %s", async (_, content) => {
  const world = start({ f: content });
  await world.swap("f", "b", "x\ny");
  const edited = world.box.bytes("f");
  world.restart();
  await world.revert();
  expect(world.box.bytes("f")).toEqual(Buffer.from(content));
  await world.person("restore");
  expect(world.box.bytes("f")).toEqual(edited);
});

test("the patch leads from the original files to the present ones", async () => {
  const world = start({ "a b": "x\n", gone: "y\n" });
  world.commit();
  await world.swap("f", "line 5", "five");
  await world.swap("g", "line 1", "one");
  await world.rename("g", "d/é");
  await world.remove("gone");
  await world.rewrite("empty", "");
  await world.rewrite("a b", "z");
  const [{ diff }, after] = [await world.person("changes", { diff: true }), world.tree()];
  expect(await world.person("original", { path: "d/é" })).toEqual({ text: TEXT });
  await world.revert();
  execFileSync("git", ["apply"], { cwd: world.box.root, env: world.box.env, input: diff });
  expect(world.tree()).toEqual(after);
});

test("a denied file is not listed", async () => {
  const world = start();
  await world.swap("f", "line 5", "five");
  world.settings.denyPaths = ["f"];
  world.restart();
  expect([await world.changes(), (await world.person("turns")).turns]).toEqual([[], []]);
});

test("the log follows a project that is seen at another path", async () => {
  const world = start();
  await world.swap("f", "line 5", "five");
  fs.renameSync(world.box.root, (world.box.root += "-moved"));
  world.restart();
  await world.revert();
  expect(world.box.text("f")).toBe(TEXT);
});

describe("the store", () => {
  const BIG = numbered(20_000);
  const filesOf = ({ logFolder }) =>
    fs
      .readdirSync(logFolder, { recursive: true })
      .map((name) => path.join(logFolder, name))
      .filter((file) => fs.statSync(file).isFile());
  const bytesOf = (world) => filesOf(world).reduce((sum, file) => sum + fs.statSync(file).size, 0);
  const spoil = (file, change) => fs.writeFileSync(file, change(fs.readFileSync(file, "latin1")), "latin1");

  test("is private, and grows with the changes, through typing and new processes", async () => {
    const world = start({ f: BIG });
    for (let n = 1; n <= 20; n++) {
      if (n > 10) world.restart();
      else world.box.write("f", `typed ${n}\n${world.box.text("f")}`);
      await world.swap("f", `line ${n * 100}`, "changed");
    }
    expect(await world.changes()).toHaveLength(20);
    expect(bytesOf(world)).toBeLessThan(1.2 * BIG.length);
    expect([world.logFolder, ...filesOf(world)].filter((file) => fs.statSync(file).mode & 0o077)).toEqual([]);
  });

  test.each([
    ["one changed character", (text) => text.replace('"edit"', '"edjt"')],
    ["a cut", (text) => text.slice(0, 100)],
    ["nothing left", () => ""],
  ])("an operation with %s is reported, and costs no other", async (_, change) => {
    const world = start({ f: BIG });
    for (const line of [2, 5, 15]) await world.swap("f", `line ${line}`, "changed");
    spoil(path.join(world.logFolder, "operations/2"), change);
    world.restart();
    expect(codes(await world.person("changes"))).toEqual(["W_LOG_INCOMPLETE"]);
    await world.revert();
    expect(world.box.text("f")).toBe(BIG.replace("line 5", "changed"));
  });

  test("one from a newer release is reported, and nothing is stored over it", async () => {
    const world = start();
    for (const line of [5, 15]) await world.swap("f", `line ${line}`, "changed");
    spoil(path.join(world.logFolder, "operations/2"), (text) => text.replace(/^\d+/, "99"));
    world.restart();
    later(30 * DAY);
    expect((await world.person("view")).title).toBe("1 change in 1 file");
    expect((await world.person("changes")).warnings[0].message).toContain("newer release");
    expect(fs.existsSync(path.join(world.logFolder, "operations/2"))).toBe(true);
  });

  test("a damaged copy never reaches a file, and the list does not claim to be empty", async () => {
    const world = start({ f: BIG });
    await world.remove("f");
    for (const file of filesOf(world).filter((each) => each.includes("blobs"))) spoil(file, (text) => text.slice(9));
    world.restart();
    expect((await world.person("view")).title).toMatch(/incomplete/);
    await world.revert();
    expect(world.box.exists("f")).toBe(false);
  });

  test.each(["checkpoint", "states"])("a damaged %s is made again from the operations", async (name) => {
    const world = start({ f: numbered(100) });
    for (let line = 1; line <= 80; line += 2) await world.swap("f", `line ${line}`, "changed");
    await world.person("keep", { path: "f", lines: [1, 1] });
    const damaged = filesOf(world).filter((file) => path.relative(world.logFolder, file).startsWith(name));
    expect(damaged).not.toEqual([]);
    for (const file of damaged) spoil(file, () => "x");
    world.restart();
    await world.revert();
    expect(world.box.text("f")).toBe(numbered(100).replace("line 1\n", "changed\n"));
  });

  test("a question reads the checkpoint, and not the operations before it", async () => {
    const world = start({ f: numbered(100) });
    for (let line = 1; line <= 80; line += 2) await world.swap("f", `line ${line}`, "changed");
    const listed = await world.changes();
    for (let id = 1; id <= 30; id++) fs.rmSync(path.join(world.logFolder, `operations/${id}`));
    world.restart();
    expect(await world.person("changes")).toMatchObject({ changes: listed, warnings: [] });
  });

  test("one operation on many files is soon in a checkpoint too", async () => {
    const names = Array.from({ length: 501 }, (_, i) => `f${i}`);
    const world = start(Object.fromEntries(names.map((name) => [name, "a\n"])));
    await world.agent("edit", { files: names.map((name) => ({ path: name, ops: [{ find: "a", text: "b" }] })) });
    await world.changes();
    fs.rmSync(path.join(world.logFolder, "operations/1"));
    world.restart();
    expect(await world.changes()).toHaveLength(501);
  });

  test("one that others can write to is not believed", async () => {
    const world = start();
    await world.swap("f", "line 5", "five");
    fs.chmodSync(world.logFolder, 0o777);
    world.restart();
    expect((await refusal(world.person("changes"))).message).toContain("chmod 700");
  });

  test("a revert that cannot be stored offers no restore", async () => {
    const world = start();
    await world.swap("f", "line 5", "five");
    fs.rmSync(path.join(world.logFolder, "staged"), { recursive: true });
    fs.writeFileSync(path.join(world.logFolder, "staged"), "");
    const { summary } = await askAsPerson(world.personSide.review, "revert", {}, new AbortController().signal);
    expect([summary({ restore: "restore" }), world.box.text("f")]).toEqual(["reverted 1 change", TEXT]);
  });

  test("a new deny rule purges the file's text, and spares the rest of its operations", async () => {
    const world = start({ "a.key": noise(200_000) });
    const files = ["a.key", "f"].map((name) => ({ path: name, ops: [{ op: "insert_tail", text: "x" }] }));
    await world.agent("edit", { files });
    world.box.write(".claude/settings.json", JSON.stringify({ permissions: { deny: ["Read(*.key)"] } }));
    world.restart();
    later(1000);
    await world.agent("edit", { path: "a.key", ops: [{ op: "insert_tail", text: "y" }] });
    expect(bytesOf(world)).toBeLessThan(20_000);
    expect(await world.changes()).toMatchObject([{ path: "a.key", irreversible: true }, { path: "f" }]);
  });

  test("can be deleted under running processes", async () => {
    const world = start({ f: BIG });
    await world.swap("f", "line 5", "five");
    await world.changes();
    fs.rmSync(world.logFolder, { recursive: true });
    await world.swap("f", "line 15", "fifteen");
    expect(places(await world.changes())).toEqual(["f:15-15"]);
  });

  test("past logDays reviewed turns go, and nothing unreviewed does", async () => {
    const world = start({ f: BIG, data: noise(200_000) });
    const [kept, pending] = await inTurns(
      world,
      () => world.remove("data"),
      () => world.remove("f"),
    );
    await world.person("keep", { turn: kept });
    later(60 * DAY);
    expect((await world.person("turns")).turns.map(({ id }) => id)).toEqual([pending]);
    expect(bytesOf(world)).toBeLessThan(100_000);
    world.restart();
    await world.revert();
    expect(world.box.text("f")).toBe(BIG);
  });

  test("past logMegabytes large reviewed text goes first", async () => {
    const names = ["a", "b", "c", "d", "e", "h"];
    const world = start(Object.fromEntries(names.map((name) => [name, noise(300_000)])), { logMegabytes: 1 });
    const [small] = await inTurns(world, () => world.swap("f", "line 5", "five"));
    await world.person("keep");
    for (const name of names) {
      world.caller = name;
      await world.remove(name);
      if (name !== "a") await world.person("keep", { path: name });
      expect(bytesOf(world)).toBeLessThan(1.2 * 2 ** 20);
    }
    expect(await world.person("changes")).toMatchObject({ changes: [{ path: "a" }], warnings: [] });
    await world.revert({ turn: small });
    expect(world.box.text("f")).toBe(TEXT);
  });

  test("once unreviewed work fills it, large files are not copied, and the person is told", async () => {
    const [a, b] = [noise(1_500_000), noise(1_500_000)];
    const world = start({ a, b }, { logMegabytes: 1 });
    for (const name of ["a", "b"]) await world.remove(name);
    const { changes, warnings } = await world.person("changes");
    expect([changes.map(({ irreversible }) => irreversible), warnings[0].message]).toEqual([
      [undefined, true],
      expect.stringContaining("logMegabytes"),
    ]);
    await world.revert();
    expect(world.box.text("a") === a).toBe(true);
  });
});
