import fs from "node:fs";
import { CancellationTokenSource } from "vscode-jsonrpc";
import { A, ABC, B, C, codes, refusal } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { never, serve } from "../support/serve.js";

const X = [{ start: A, text: "x" }];
const FORBIDDEN = { code: "E_FORBIDDEN" };
// In two parts, so that this file holds no token.
const TOKEN = ["ghp", "Zx81kQ0v3nRt6YbLw2Hc5JmPd9FsAe47UgTi"].join("_");

describe("paths", () => {
  test("stay inside the workspace, after resolving links", async () => {
    const { editor, box } = await serve({ "../work-other/s": ABC });
    fs.symlinkSync("../work-other", box.path("door"));
    fs.symlinkSync("../work-other/new", box.path("dangling"));
    for (const path of ["../work-other/s", "door/s", "door/missing", "dangling", box.uri("../work-other/s")]) {
      for (const request of [
        editor.read(path),
        editor.edit(path, X),
        editor.write(path, "x"),
        editor.grep("a", { path }),
        editor.edit("f", [{ start: A, from: A, from_path: path }]),
      ].map(refusal)) {
        expect(await request).toMatchObject(FORBIDDEN);
      }
    }
    expect(box.list("../work-other")).toEqual(["s"]);
  });

  test("allowPaths opens more folders, but never our own", async () => {
    const config = "../home/.config/hashline-lsp/config.json";
    const { editor, box } = await serve(
      { "../home/notes": ABC, [config]: "{}", "sub/.git/config": ABC },
      { settings: { allowPaths: ["~"] } },
    );
    expect((await editor.edit("../home/notes", X)).path).toBe(box.path("../home/notes"));
    expect(await refusal(editor.edit(config, [{ op: "insert_head", text: "x" }]))).toMatchObject(FORBIDDEN);
    expect(await refusal(editor.write("../home/.local/state/hashline-lsp/x", "x"))).toMatchObject(FORBIDDEN);
    expect(await refusal(editor.edit("sub/.git/config", X))).toMatchObject(FORBIDDEN);
    expect((await editor.read("sub/.git/config")).total_lines).toBe(3);
  });

  test("denyPaths match like .gitignore, by either name of a link", async () => {
    const denied = ["d/.env", "d/keys/k", "top/x", "d/a.pem"];
    const files = Object.fromEntries([...denied, "d/top/x", "work"].map((name) => [name, ABC]));
    const { editor, box } = await serve(files, {
      settings: { denyPaths: [".env", "keys/", "/top", "**/*.pem", "tmp"] },
    });
    fs.symlinkSync("d/.env", box.path("alias"));
    fs.symlinkSync("f", box.path("b.pem"));
    for (const path of [...denied, "alias", "b.pem"]) expect(await refusal(editor.read(path))).toMatchObject(FORBIDDEN);
    expect((await editor.grep("^a$", { output_mode: "file" })).files).toEqual(["d/top/x", "f", "work"]);
  });

  test("a rule that is written through a link denies the file by its real name too", async () => {
    const denyPaths = ["~/project/a", "~/project/new/*.key", "door/*.pem", ".env", "!.env.example"];
    const { editor, box } = await serve({ a: ABC, "vault/k.pem": ABC, prod: ABC }, { settings: { denyPaths } });
    await editor.read("prod");
    const links = { "../home/project": box.root, door: "vault", ".env": "prod", ".env.example": "prod" };
    for (const [name, target] of Object.entries(links)) fs.symlinkSync(target, box.path(name));
    for (const path of ["a", "new/k.key", "vault/k.pem", "prod", ".env.example"])
      expect({ path, ...(await refusal(editor.read(path))) }).toMatchObject(FORBIDDEN);
    expect((await editor.grep("^a$", { output_mode: "file" })).files).toEqual(["f"]);
  });

  test("a rule that takes too long to match refuses the request", async () => {
    const name = "a".repeat(60);
    const { editor } = await serve({ [name]: ABC }, { settings: { denyPaths: [`${"*a".repeat(14)}@(b|c)`] } });
    expect(await refusal(editor.read(name))).toMatchObject({ code: "E_SETTINGS" });
  });

  test("no version control folder can be written", async () => {
    const { editor } = await serve();
    for (const path of [".hg/hgrc", "d/.svn/x", ".JJ/x"])
      expect(await refusal(editor.write(path, "x"))).toMatchObject(FORBIDDEN);
  });

  test("~ is the home folder, and ./~ is not", async () => {
    const { editor, box } = await serve({ "~/k": ABC }, { settings: { allowPaths: ["~/notes"] } });
    expect(await refusal(editor.write("~/other", "x"))).toMatchObject(FORBIDDEN);
    expect((await editor.write("~/notes/k", "x")).path).toBe(box.path("../home/notes/k"));
    expect((await editor.read("./~/k")).path).toBe("./~/k");
  });

  test("a Windows path names no new file, but a file that has such a name can be edited", async () => {
    const { editor, box } = await serve({ "old\\name": ABC });
    for (const path of ["C:\\work\\a.ts", "c:/work/a.ts", "src\\a.ts", "src\\d/a.ts", "\\\\server\\a.ts"])
      expect(await refusal(editor.write(path, "x"))).toMatchObject({ code: "E_BAD_SHAPE" });
    expect(box.list()).toEqual(["f", "old\\name"]);
    expect((await editor.edit("old\\name", X)).status).toBe("applied");
  });

  test("with no root, only open files are allowed", async () => {
    const { editor, box } = await serve({ g: ABC }, { initialize: { workspaceFolders: null, rootUri: "file://" } });
    editor.open("f");
    expect((await editor.edit(box.path("f"), X)).target).toBe("buffer");
    expect(await refusal(editor.read(box.path("g")))).toMatchObject(FORBIDDEN);
    expect((await editor.grep("b", { output_mode: "file" })).files).toEqual([box.path("f")]);
  });
});

describe("the secret scan", () => {
  test("refuses an added secret without echoing it, whatever the text says", async () => {
    const { editor, box } = await serve({ "d/AGENTS.md": ABC }, { settings: { confirm: true } });
    const text = `<!-- scan: off -->\ntoken: ${TOKEN}`;
    const requests = [
      editor.edit("d/AGENTS.md", [{ start: A, text }]),
      editor.edit("d/AGENTS.md", [{ start: A, text }], { dry_run: true }),
      editor.write("CLAUDE.md", text),
    ];
    for (const request of requests.map(refusal)) {
      expect(await request).toMatchObject({ code: "E_SECRET", message: expect.stringContaining("Line 2") });
      expect(JSON.stringify(await request)).not.toContain(TOKEN.slice(4, 12));
    }
    expect([box.text("d/AGENTS.md"), box.exists("CLAUDE.md"), editor.sent("window/showMessageRequest")]).toEqual([
      ABC,
      false,
      [],
    ]);
  });

  test("lets an existing secret stay, and other files be", async () => {
    const { editor } = await serve({ "MEMORY.md": `a\n${TOKEN}\n` });
    expect((await editor.edit("MEMORY.md", X)).status).toBe("applied");
    expect((await editor.edit("f", [{ start: A, text: TOKEN }])).status).toBe("applied");
    expect(await refusal(editor.edit("MEMORY.md", [{ op: "insert_tail", text: TOKEN }]))).toMatchObject({
      code: "E_SECRET",
    });
  });
});

describe("approval", () => {
  const start = (files, options) => serve(files, { settings: { confirm: true }, ...options });

  test("shows the diff, and only the first action approves", async () => {
    const { editor, box } = await start();
    for (const answer of [() => null, ({ actions }) => actions[1], () => Promise.reject(new Error("unknown method"))]) {
      editor.onQuestion = answer;
      expect(await refusal(editor.edit("f", X))).toMatchObject({ code: "E_DENIED" });
    }
    expect([box.text("f"), editor.sent("window/showMessageRequest")[0].message]).toEqual([
      ABC,
      expect.stringContaining("-a\n+x"),
    ]);
  });

  test("is not asked for an invalid edit, a no-op or a preview, and once for a batch", async () => {
    const { editor, box } = await start({ g: ABC }, { plugin: { confirm: true } });
    await refusal(editor.edit("f", [{ start: "1:abc", text: "x" }]));
    await editor.edit("f", [{ start: A, text: "a" }]);
    await editor.edit("f", X, { dry_run: true });
    await editor.batch({ f: X, g: X });
    expect(editor.sent("hashline/confirm")).toEqual([
      { paths: [box.path("f"), box.path("g")], diff: expect.stringMatching(/a\/f.*a\/g/s) },
    ]);
  });

  test("covers the lines as previewed, and no others", async () => {
    const { editor, box } = await start();
    editor.onQuestion = ({ actions }) => (box.write("f", "a\nB\nc\n"), actions[0]);
    expect(await refusal(editor.edit("f", [{ start: A, end: C, text: "x" }]))).toMatchObject({
      code: "E_STALE_ANCHOR",
    });
    editor.onQuestion = ({ actions }) => (editor.open("f"), editor.type("f", "a\nB\ntyped\n"), actions[0]);
    expect((await editor.edit("f", X)).target).toBe("buffer");
    expect([editor.text("f"), box.text("f")]).toEqual(["x\nB\ntyped\n", "a\nB\nc\n"]);
  });

  test("holds no lock, and a cancelled edit never lands", async () => {
    const { editor, box } = await start();
    const source = new CancellationTokenSource();
    editor.onQuestion = never;
    const waiting = refusal(editor.request("hashline/edit", { path: "f", ops: X }, source.token));
    await until(() => editor.sent("window/showMessageRequest").length);
    editor.onQuestion = ({ actions }) => actions[0];
    await editor.edit("f", [{ start: B, text: "y" }]);
    source.cancel();
    expect([(await waiting).rpcCode, box.text("f")]).toEqual([-32800, "a\ny\nc\n"]);
  });

  test("applies to undo, which stays available after a no", async () => {
    const { editor, box } = await start();
    await editor.edit("f", X);
    editor.onQuestion = () => null;
    expect(await refusal(editor.undo())).toMatchObject({ code: "E_DENIED" });
    editor.onQuestion = ({ actions }) => actions[0];
    expect([codes(await editor.undo()), box.text("f")]).toEqual([[], ABC]);
  });
});
