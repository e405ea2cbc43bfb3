import { execSync } from "node:child_process";
import fs from "node:fs";
import { jest } from "@jest/globals";
import { seenRowsOf } from "../../server/anchors/seen-rows.ts";
import { importSeenRows } from "../../server/store/migrations/seen-rows.ts";
import { SeenStore } from "../../server/store/seen-store.ts";
import { digestOfBytes } from "../../server/text/digest.ts";
import { Lines } from "../../server/text/lines.ts";
import { at, nth, numbered } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";

const DAY_MS = 24 * 60 * 60_000;
const TWENTY = numbered(20);
const OVER_5 = { start: nth(4), end: nth(6), text: "x" };
const mine = (text) => text.replace("line 5\n", "mine\n");

describe("the command line", () => {
  const edit = async (box, op, ...flags) =>
    (await box.cliJson(["edit", ...flags], JSON.stringify({ path: "f", ops: [op] }))).code ?? "lands";
  const read = (...flags) => [(box) => box.cli(["read", "f", ...flags])];
  const change = (how) => [(box) => box.write("f", how(box.text("f")))];
  const lands = (op) => [(box) => edit(box, op), "lands"];
  const isRefused = (op) => [(box) => edit(box, op), "E_STALE_ANCHOR"];

  test.each([
    ["is refused once over a change", [change(mine), isRefused(OVER_5), lands(OVER_5)]],
    ["passes after reading the change", [change(mine), read("--offset", "5", "--limit", "1"), lands(OVER_5)]],
    ["is not excused by other rows", [change(mine), read("--limit", "4"), isRefused(OVER_5)]],
    ["is not excused by fresh rows", [change(mine), lands({ start: nth(3), text: "three" }), isRefused(OVER_5)]],
    ["passes over its own edit", [lands({ find: "line 5", text: "five" }), lands(OVER_5)]],
    [
      "is refused once over a deletion",
      [
        change((text) => text.replace("line 5\n", "").replace("line 6\n", "line 6\nnew\n")),
        isRefused({ start: nth(4), end: nth(7), text: "x" }),
        lands({ start: nth(4), end: nth(7), text: "x" }),
      ],
    ],
    ["does not delete a changed file", [change(mine), isRefused({ op: "delete_file" }), lands({ op: "delete_file" })]],
  ])("%s", async (_, steps) => {
    const box = sandbox({ f: TWENTY });
    const outcomes = [];
    for (const [step, expected] of [read(), ...steps]) {
      const outcome = await step(box);
      if (expected) outcomes.push(outcome);
    }
    expect(outcomes).toEqual(steps.flatMap(([, expected]) => expected ?? []));
  });

  test("does not land on a twin that slid into place", async () => {
    const box = sandbox({ f: "a {\n}\nb {\n}\n" });
    await box.cli(["read", "f"]);
    box.write("f", "z {\n}\na {\n}\nb {\n}\n");
    expect(await edit(box, { start: at(2, "}"), text: "};" })).toBe("E_STALE_ANCHOR");
  });

  test("has its rows in a moved folder, and not in another worktree", async () => {
    const box = sandbox({ f: TWENTY });
    const git = "git -c user.name=a -c user.email=a@example.invalid";
    const script = `git init -q && git add f && ${git} commit -qm f && git worktree add -q ../tree`;
    execSync(script, { cwd: box.root, env: box.env });
    await box.cli(["read", "f"]);
    for (const name of ["f", "../tree/f"]) box.write(name, mine(TWENTY));
    expect(await edit(box, OVER_5, "--root", box.path("../tree"))).toBe("lands");
    fs.renameSync(box.root, (box.root = box.path("../moved")));
    expect(await edit(box, OVER_5)).toBe("E_STALE_ANCHOR");
  });
});

describe("the store", () => {
  const lines = Lines.ofFile(Buffer.from(TWENTY));
  const entry = { caller: "c", run: "r", upToDateWith: "v", rows: [seenRowsOf(lines, [lines.all])] };
  const start = () => {
    const box = sandbox();
    const find = () => ({ top: box.root, storeFolder: `${box.home}/store` });
    return { box, find, store: new SeenStore(find), file: box.path("f") };
  };
  afterEach(() => jest.restoreAllMocks());

  test("says so when a conversation's entries have expired", () => {
    const { store, file } = start();
    const limits = { logDays: 14, logMegabytes: 500 };
    store.add(file, entry, { limits, conversation: "old" });
    jest.spyOn(Date, "now").mockReturnValue(Date.now() + 20 * DAY_MS);
    store.add(file, entry, { limits, conversation: "new" });
    expect([store.of(file, "new"), store.of(file, "old")]).toEqual([[entry], [undefined, entry]]);
  });

  test("says so when entries were dropped for their size", () => {
    const { store, file } = start();
    store.add(file, entry, { limits: { logDays: 14, logMegabytes: 0.0001 } });
    store.add(file, entry);
    expect(store.of(file)).toEqual([undefined, entry]);
  });

  test("imports the rows of format 1 once, before newer ones", () => {
    const { box, find, store, file } = start();
    const runs = [[1, Buffer.from(entry.rows[0].runs[0].prints.buffer).toString("base64")]];
    const sightings = [{ shown: [[1, 21]], runs }];
    const body = JSON.stringify({ caller: "c", run: "r", abreastOf: "v", path: file, sightings });
    const today = Math.floor(Date.now() / DAY_MS);
    box.write(`${box.home}/log/seen/${today}/${digestOfBytes(file)}`, `\n1 ${digestOfBytes(body)} ${body}\n1 torn`);
    store.add(file, { ...entry, run: "newer" });
    for (let run = 0; run < 2; run++) importSeenRows(`${box.home}/log`, (_, real) => ({ real, worktree: find() }));
    expect(store.of(file)).toEqual([entry, undefined, { ...entry, run: "newer" }]);
  });
});
