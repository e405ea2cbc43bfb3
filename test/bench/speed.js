import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { rgPath } from "@vscode/ripgrep";
import { TextDocument } from "vscode-languageserver-textdocument";
import { projectText } from "../support/docs.js";
import { FakeEditor } from "../support/fake-editor.js";
import { findProgram } from "../support/programs.js";
import { at } from "../support/rows.js";
import { EXECUTABLE } from "../support/sandbox.js";
import { sourceText } from "./corpus.js";
import {
  addsAtMost,
  atMostTimes,
  BARE_WRITE,
  inSandbox,
  race,
  requireSeen,
  rewrite,
  shortCount,
  Target,
  timed,
  under,
} from "./measure.js";

export async function* startup() {
  yield await inSandbox({}, async (box) => {
    const body = JSON.stringify({
      jsonrpc: "2.0",
      id: 1,
      method: "initialize",
      params: { rootUri: box.uri("."), capabilities: {} },
    });
    const { ours, bare } = await race({
      async ours() {
        let server;
        const ms = await timed(() => {
          server = box.spawn(process.execPath, [EXECUTABLE, "--stdio"]);
          server.stdin.write(`Content-Length: ${Buffer.byteLength(body)}\r\n\r\n${body}`);
          return once(server.stdout, "data");
        });
        server.kill();
        await server.exited;
        return { ms };
      },
      bare: () => box.spawn(process.execPath, ["-e", "0"]).exited,
    });
    return atMostTimes("Start to the initialize reply", 3, ours, ["`node -e 0`", bare]);
  });
}

/** Reads the target's line, and gives a contender that edits it under the seen guard. */
async function guardedEdits(editor, name, target) {
  await editor.read(name, { offset: target.line, limit: 1 });
  return async (round) => requireSeen(await editor.edit(name, target.ops(round)));
}

export async function* edit() {
  for (const [count, most, rounds] of [
    [10_000, 2.3, 301],
    [100_000, 1.5, 101],
    [1_000_000, 2.5, 21],
  ]) {
    const target = new Target(sourceText(count));
    yield await inSandbox({ "a.txt": target.text, "b.txt": target.text }, async (box) => {
      const contender = await guardedEdits(await FakeEditor.start(box), "a.txt", target);
      const { ours, floor } = await race({ ours: contender, floor: () => rewrite(box.path("b.txt")) }, { rounds });
      return atMostTimes(`One-line disk edit over stdio, ${shortCount(count)} lines`, most, ours, [BARE_WRITE, floor]);
    });
  }
}

export async function* syntax() {
  const target = new Target(sourceText(10_000));
  yield await inSandbox({ "a.ts": target.text, "a.txt": target.text }, async (box) => {
    const editor = await FakeEditor.start(box);
    const { checked, plain } = await race(
      { checked: await guardedEdits(editor, "a.ts", target), plain: await guardedEdits(editor, "a.txt", target) },
      { rounds: 101 },
    );
    return addsAtMost("The syntax check on an edit, 10k lines of TypeScript", 10, checked, [
      "the same as `.txt`",
      plain,
    ]);
  });
}

export async function* bridge() {
  const target = new Target(sourceText(10_000));
  yield await inSandbox({ "a.txt": target.text, "b.txt": target.text }, async (box) => {
    const [editor, beside] = [
      await FakeEditor.start(box),
      await FakeEditor.start(box, { settings: { bridge: false } }),
    ];
    for (const name of ["a.txt", "b.txt"]) editor.open(name);
    await editor.settle();
    const { bridged, direct } = await race(
      { bridged: await guardedEdits(beside, "a.txt", target), direct: await guardedEdits(editor, "b.txt", target) },
      { rounds: 301 },
    );
    if (box.text("a.txt") !== target.text) throw new Error("The edits went to the disk, not across the bridge");
    return addsAtMost("Buffer edit across the bridge, 10k lines", 3, bridged, ["in the editor's own server", direct]);
  });
}

export async function* paging() {
  const [large, small] = [sourceText(1_000_000), sourceText(2000)];
  yield await inSandbox({ large, small }, async (box) => {
    const editor = await FakeEditor.start(box);
    const { later, whole } = await race(
      { later: (round) => editor.read("large", { offset: 500_000 + 2000 * round }), whole: () => editor.read("small") },
      { rounds: 101 },
    );
    return atMostTimes("A later page of an unchanged 1M-line file", 1.3, later, ["a page of 2,000 lines", whole]);
  });
}

export async function* grep() {
  const lines = sourceText(10_000).split("\n");
  const fileAt = (i) =>
    [...lines.slice((i % 100) * 100, (i % 100) * 100 + 100), i % 500 ? "" : "// rareNeedle\n"].join("\n");
  const files = Object.fromEntries(Array.from({ length: 10_000 }, (_, i) => [`d${i % 101}/f${i}.js`, fileAt(i)]));
  yield* await inSandbox(files, async (box) => {
    const editor = await FakeEditor.start(box);
    const rows = [];
    for (const [kind, pattern, most] of [
      ["sparse (20 matches)", "rareNeedle", 1.2],
      ["dense (nearly every file)", "const", 1.6],
    ]) {
      const { ours, raw } = await race({
        ours: () => editor.grep(pattern),
        raw: () => once(box.spawn(rgPath, ["-n", pattern, "."]).stdout.resume(), "close"),
      });
      rows.push(atMostTimes(`grep on 10,000 files, ${kind}`, most, ours, ["`rg -n`", raw]));
    }
    return rows;
  });
}

export async function* keystroke() {
  const text = sourceText(100_000);
  yield await inSandbox({ f: text }, async (box) => {
    const editor = await FakeEditor.start(box);
    const { uri } = editor.open("f");
    const document = TextDocument.create(uri, "", 1, text);
    const position = (line) => ({ line, character: 0 });
    const contentChanges = [{ range: { start: position(50_000), end: position(50_000) }, text: "x" }];
    const { ours, bare } = await race(
      {
        ours(round) {
          editor.notify("textDocument/didChange", { textDocument: { uri, version: round + 2 }, contentChanges });
          return editor.request("textDocument/inlayHint", {
            textDocument: { uri },
            range: { start: position(49_970), end: position(50_030) },
          });
        },
        bare: (round) => TextDocument.update(document, contentChanges, round + 2),
      },
      { rounds: 301 },
    );
    return atMostTimes("A keystroke and 60 hints over stdio, 100k-line buffer", 2, ours, [
      "`TextDocument.update`",
      bare,
    ]);
  });
}

export async function* typing() {
  for (const [name, program] of [
    ["Neovim", "nvim"],
    ["Emacs", "emacs"],
  ]) {
    if (!findProgram(program)) yield [`A keystroke in ${name}`, `not run: ${program} is not on PATH`, "", "", "", ""];
    else {
      const { withAnchors, without } = await (await import(`./typing-${name.toLowerCase()}.js`)).default();
      yield under(`A keystroke in ${name} with anchors on, 100k lines`, 10, withAnchors, ["no plugin", without]);
    }
  }
}

/** Ten times the work in about ten times the time. Quadratic growth would show as a hundred. */
export async function* scaling() {
  const batch = (count) => {
    const text = sourceText(10 * count);
    return {
      text,
      ops: text
        .split("\n", 10 * count)
        .flatMap((line, i) => (i % 10 ? [] : { start: at(i + 1, line), text: `// ${i}\n// more` })),
    };
  };
  const longLine = (bytes) => ({
    text: `${"x".repeat(bytes)}\n`,
    ops: [{ start: at(1, "x".repeat(bytes)), text: "y" }],
  });
  for (const [work, name, large, small] of [
    ["10,000 ops on 100k lines", "1,000 on 10k", batch(10_000), batch(1000)],
    ["Replacing a 50 MB line", "a 5 MB line", longLine(50e6), longLine(5e6)],
  ]) {
    yield await inSandbox({}, async (box) => {
      const editor = await FakeEditor.start(box);
      const contender =
        ({ text, ops }) =>
        async (round) => {
          box.write("f", text);
          await sleep(50);
          return { ms: await timed(() => editor.edit("f", ops, { caller: `${round} ${text.length}` })) };
        };
      const times = await race({ large: contender(large), small: contender(small) }, { rounds: 7 });
      return atMostTimes(work, 20, times.large, [name, times.small]);
    });
  }
}

export async function* declarations() {
  const text = `${projectText("node_modules/vscode-jsonrpc/lib/common/linkedMap.js")}\nfunction f() {\n  needle();\n}\n`;
  const names = Array.from({ length: 20 }, (_, i) => `f${i}.js`);
  yield* await inSandbox(Object.fromEntries(names.map((name) => [name, text])), async (box) => {
    const editor = await FakeEditor.start(box);
    const whole = () => editor.grep("needle", { declarations: true });
    const { plain, again } = await race({ plain: () => editor.grep("needle"), again: whole }, { rounds: 11 });
    const afterChange = async (round) => {
      for (const name of names) box.write(name, `${text}// ${round}\n`);
      return { ms: await timed(whole) };
    };
    const { first } = await race({ first: afterChange }, { rounds: 11 });
    const work = "grep with `declarations`, a match in each of 20 files of 400 lines";
    return [
      addsAtMost(work, 100, first, ["without", plain]),
      addsAtMost("The same, in files that were parsed before", 50, again, ["without", plain]),
    ];
  });
}
