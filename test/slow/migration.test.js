import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { FakeEditor } from "../support/fake-editor.js";
import { HookedAgent, sh } from "../support/hooked-agent.js";
import { answersOf, filesIn, framedRecord, installRelease, listOf, logOf, stateOf } from "../support/released-state.js";
import { sandbox } from "../support/sandbox.js";

function upgraded() {
  const box = sandbox();
  return { box, answers: installRelease(box), record: (id) => path.join(logOf(box), "records", String(id)) };
}

const without = (changes, pattern) => changes.filter((change) => !pattern.test(change));
const oldCopiesIn = (box) => Object.keys(filesIn(stateOf(box))).filter((name) => /records|texts|watched/.test(name));

describe("what 7b88af2 stored", () => {
  test("gives the answers that it gave there, also if several processes start at once", async () => {
    const { box, answers } = upgraded();
    box.write(path.join(logOf(box), "watched/1-2/copy"), "text");
    const lists = await Promise.all([1, 2, 3].map(() => listOf(box)));
    expect(lists).toEqual([1, 2, 3].map(() => answers.changes));
    const editor = await FakeEditor.start(box);
    expect((await editor.request("hashline/comments", {})).comments).toMatchObject([
      { id: 17, path: "noted", start: 4, text: "Why?" },
    ]);
    expect(await answersOf(box)).toEqual(answers);
    expect(oldCopiesIn(box)).toEqual([]);
  });

  test.each([
    ["has moved", "mv work moved", "../moved"],
    ["is back after it was away", "mv work away; mkdir work; $RUN; rmdir work; mv away work", "."],
    ["is found only after another project has been opened", "mv work moved; $RUN", "../moved"],
    ["has come out of a backup", "mv work old; $RUN; cp -a old work", "."],
  ])("is there for a project that %s", async (_, script, folder) => {
    const { box, answers } = upgraded();
    const steps = script.split("; ");
    for (const step of steps)
      if (step === "$RUN") await listOf(box, box.path("../plain"));
      else sh({ ...box, root: box.base }, step);
    const cwd = box.path(folder);
    expect(await listOf(box, cwd)).toEqual(answers.changes);
    box.root = cwd;
    expect((await new HookedAgent(box).prompt("Third")).forModel).toContain("Why?");
    expect([oldCopiesIn(box), fs.existsSync(path.join(stateOf(box), "waiting+projects"))]).toEqual([[], false]);
  });

  test("has the secrets in its prompts masked", async () => {
    const { box, record } = upgraded();
    const body = box.text(record(1)).replace(/^.*\n/, "");
    box.write(record(1), framedRecord(body.replace('"prompt":"', '"prompt":"PASSWORD=hunter22 ')));
    expect((await box.cliJson(["turns"])).turns.at(-1).prompt).toMatch(/^PASSWORD=\[secret] /);
  });

  test("is not for another repository at the path, and can be forgotten", async () => {
    const { box } = upgraded();
    sh(box, "mv ../work ../old; mkdir ../work; cd ../work; git init -q; echo other > kept");
    expect(await listOf(box)).toEqual([]);
    expect(oldCopiesIn(box)).not.toEqual([]);
    await box.cli(["forget"]);
    expect(oldCopiesIn(box)).toEqual([]);
  });

  test("takes in the records that an old process adds afterwards", async () => {
    const { box, answers, record } = upgraded();
    const late = fs.readFileSync(record(14), "utf8");
    const texts = filesIn(path.join(logOf(box), "texts"));
    const earlier = fs.readFileSync(record(4), "utf8");
    for (const id of [14, 15, 18]) fs.rmSync(record(id));
    await listOf(box);
    fs.mkdirSync(logOf(box), { mode: 0o700 });
    for (const [name, text] of Object.entries(texts)) box.write(path.join(logOf(box), "texts", name), text);
    box.write(record(4), earlier);
    box.write(record(5), late);
    const changes = (await listOf(box)).map((change) => change.split("|", 3).join());
    expect(changes.filter((change) => /^(?:crlf|large)/.test(change))).toEqual([
      "crlf,,7-7",
      "large,,5-5",
      "large,,9-9",
    ]);
    expect(without(await listOf(box), /^(?:crlf|large)/)).toEqual(without(answers.changes, /^(?:large|kept)/));
  });

  test("loses only a record that is damaged, and says so", async () => {
    const { box, answers, record } = upgraded();
    fs.appendFileSync(record(12), "x");
    expect(await listOf(box)).toEqual(without(answers.changes, /^agents/));
    expect((await box.cliJson(["changes"])).warnings).toMatchObject([{ code: "W_LOG_INCOMPLETE" }]);
  });

  test("is uncertain unless it was confirmed, and is gone if it was dropped", async () => {
    const { box, record } = upgraded();
    const read = (id) => JSON.parse(fs.readFileSync(record(id), "utf8").split("\n")[1]);
    const write = (id, fields) => box.write(record(id), framedRecord(`${JSON.stringify(fields)}\n`));
    for (const id of [12, 13]) write(id, { ...read(id), act: { ...read(id).act, isUncertain: true } });
    write(19, { ...read(11), act: { kind: "confirm", records: [13] } });
    write(20, { ...read(11), act: { kind: "drop", records: [18], unreviewed: [] } });
    const { changes } = await box.cliJson(["changes"]);
    expect(changes.filter(({ uncertain }) => uncertain).map((change) => change.path)).toEqual(["agents"]);
    expect(changes.filter((change) => change.new_text === "batch\n")).toEqual([]);
  });

  test("still lists a file whose old text is lost", async () => {
    const { box } = upgraded();
    fs.rmSync(path.join(logOf(box), "texts"), { recursive: true });
    expect((await box.cliJson(["changes", "large"])).changes).toMatchObject([{ irreversible: true }]);
  });

  test("has a batch that crashed undone", async () => {
    const { box, answers, record } = upgraded();
    const staged = path.join(logOf(box), "staged/1-0");
    box.write(staged, fs.readFileSync(record(18)));
    fs.utimesSync(staged, 0, 0);
    fs.rmSync(record(18));
    expect((await box.cliJson(["changes"])).warnings[0].message).toContain("undone in large, kept");
    expect(await listOf(box)).toEqual(without(answers.changes, /batch/));
  });

  test("stays as it is, with a word why, in a folder that others can write", async () => {
    const { box } = upgraded();
    fs.chmodSync(logOf(box), 0o777);
    expect((await box.cli(["changes"])).stderr).toMatch(/not listed yet.*chmod 700/);
    expect(oldCopiesIn(box)).not.toEqual([]);
  });
});

describe("a crash journal of f18e584", () => {
  const digest = (text) => createHash("sha256").update(text).digest("base64url");

  test.each([
    ["is recovered", "a\nx\nc\n", "b\n", "a\nb\nc\n", "undone in f"],
    ["changes nothing if its edit had not landed", "a\nb\nc\n", "b\n", "a\nb\nc\n", "No file holds"],
    ["spares later work", "a\nx\nmine\n", "b\n", "a\nx\nmine\n", "holding the edit: f"],
    ["brings no damaged line into a file", "a\nx\nc\n", "B\n", "a\nx\nc\n", "holding the edit: f"],
  ])("%s", async (_, f, old, expected, words) => {
    const box = sandbox({ f });
    const step = { path: box.path("f"), target: "disk", before: digest("a\nb\nc\n"), after: digest("a\nx\nc\n") };
    const steps = [{ ...step, splices: [{ start: 2, end: 3, old: btoa(old) }], hadBom: false, donors: [], locks: [] }];
    const folder = path.join(stateOf(box), os.hostname(), "journals");
    fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
    fs.writeFileSync(path.join(folder, "1-0.json"), JSON.stringify({ format: 1, steps }));
    expect((await box.cliJson(["read", "f"])).warnings[0].message).toContain(words);
    expect([box.text("f"), fs.existsSync(folder)]).toEqual([expected, false]);
  });
});
