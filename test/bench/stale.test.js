import { numbered } from "../support/rows.js";
import { sandbox } from "../support/sandbox.js";
import { applyHunks } from "./formats/hunks.js";
import { readHistory } from "./revisions.js";
import { loadStaleChecks } from "./stale-checks.js";
import { Following, followingReport } from "./stale-following.js";
import stale, { measureStaleEdits, staleReport } from "./stale.js";
import { tinyRepository } from "./tiny-repository.js";

// It registers its clean-up, which no test may do from within.
await loadStaleChecks();

const revisionsOf = (commits, options) =>
  readHistory({ repository: tinyRepository(sandbox(), commits), limit: 10, include: [], ...options }).revisions;

const measure = (before, after) => measureStaleEdits(revisionsOf([{ "a.txt": before }, { "a.txt": after }]));

describe("revisions", () => {
  const COMMITS = [
    { "a b.txt": numbered(9), "é.js": "1\n", binary: "\0\n", crlf: "a\r\n" },
    { "a b.txt": `top\n${numbered(8).replace("line 4\n", "@@ -1 +1 @@\nx\n")}`, binary: "\0\0\n", crlf: "b\r\n" },
    { "é.js": "1\n2\n", added: "new\n" },
  ];

  test("are the modified text files, newest first, with hunks that turn one side into the other", () => {
    const revisions = revisionsOf(COMMITS);
    expect(revisions.map(({ path }) => path)).toEqual(["é.js", "a b.txt"]);
    for (const { before, after, hunks } of revisions) expect(applyHunks(before, hunks)).toEqual(after);
  });

  test("can be bounded and filtered", () => {
    expect(revisionsOf(COMMITS, { limit: 1 })).toMatchObject([{ path: "é.js" }]);
    expect(revisionsOf(COMMITS, { include: ["*.txt"] })).toMatchObject([{ path: "a b.txt" }]);
    expect(() => revisionsOf(COMMITS, { include: ["*.go"] })).toThrow("No commit");
  });
});

test("a change inside a range passes the hash alone, and only the checksum refuses valid edits", async () => {
  const [line, range] = await measure(numbered(30), numbered(30).replace("line 15\n", "other\n"));
  expect(line).toMatchObject({ all: { valid: 29, stale: 1 }, hash: { valid: 29, stale: 0 }, seen: { valid: 29 } });
  expect(range).toMatchObject({
    all: { valid: 11, stale: 10 },
    hash: { valid: 11, stale: 8, textDiffers: 8 },
    checksum: { valid: 0, stale: 0 },
    // Had one refusal taught the guard, the ranges after it would have passed.
    seen: { valid: 11, stale: 0 },
  });
  expect(staleReport([range])).toContain("0 (0.00%) of 8: met");
});

test("an identical line that slid into place is stale", async () => {
  const [line] = await measure("a\n}\nb\n}\nc\n", "x\ny\na\n}\nb\n}\nc\n");
  expect(line).toMatchObject({ all: { valid: 0, stale: 5 }, hash: { stale: 1, textDiffers: 0 }, seen: { stale: 0 } });
});

test("numbered ranges follow a shift, and none lands over a change", async () => {
  const [line, range] = await measure(numbered(30), `top\n${numbered(30).replace("line 15\n", "line 15 too\n")}`);
  expect(line.numbered).toMatchObject({ shifted: { all: 29, followed: 29 }, changed: { all: 1, misplaced: 0 } });
  expect(range.numbered).toMatchObject({ shifted: { all: 11, followed: 11 }, changed: { all: 10, misplaced: 0 } });
});

test("a numbered edit that lands elsewhere, over other text, misses every target", () => {
  const [following, probe] = [new Following(), { start: 1, end: 1, keptAt: 2, valid: false }];
  following.add({ before: ["a"], after: ["b", "a"] }, [probe], new Map([[probe, { start: 1, count: 1 }]]));
  expect(followingReport([{ name: "One line", numbered: following }]).match(/: missed/g)).toHaveLength(3);
});

test("a missed target is marked", () => {
  const tally = (valid, staleCount) => ({ valid, stale: staleCount, textDiffers: staleCount, staleInCommonPrefix: 0 });
  const shape = {
    name: "One line",
    all: tally(100, 100),
    hash: tally(100, 50),
    checksum: tally(0, 0),
    seen: tally(99, 1),
  };
  expect(staleReport([shape]).match(/: missed/g)).toHaveLength(3);
});

test("bad arguments are explained", async () => {
  const box = sandbox();
  await expect(stale([])).rejects.toThrow("Usage");
  await expect(stale([box.path("missing")])).rejects.toThrow("does not exist");
  await expect(stale([box.root, "--revisions", "many"])).rejects.toThrow("whole number");
});
