import { execFileSync } from "node:child_process";
import * as fc from "fast-check";
import { applyEdits } from "../support/fake-editor.js";
import { applyNaively, files, linesOf, opsFor, steps, textOf } from "../support/model.js";
import { parseRows, row } from "../support/rows.js";
import { serve } from "../support/serve.js";

const finalNewline = fc.constantFrom(undefined, undefined, "add", "remove");

function expectModel(text, model) {
  const anyEnding = expect.stringMatching(/\n$/);
  const expected = model.lines.map((line) => ({
    text: line.text,
    ending: line.ending ?? anyEnding,
  }));
  expect({ bom: text.startsWith("\ufeff"), lines: linesOf(text) }).toEqual({ bom: model.bom, lines: expected });
}

test("the disk, the TextEdits, the diff and the fresh rows all agree with a naive model", async () => {
  const { editor, box } = await serve();
  let run = 0;
  const property = fc.asyncProperty(files, steps, finalNewline, async (file, walk, final_newline) => {
    const { ops, splices } = opsFor(file.lines, walk);
    const before = textOf(file);
    box.write("f", before);
    const result = await editor.edit("f", ops, { final_newline, caller: `${run++}` });
    const after = box.text("f");

    expectModel(after, applyNaively(file, splices, final_newline));
    expect(result.status).toBe(after === before ? "unchanged" : "applied");
    expect(applyEdits(textOf({ ...file, bom: false }), result.edits)).toBe(after.replace(/^\ufeff/, ""));
    for (const { anchor, line, text } of parseRows(result.content ?? "")) {
      expect(`${anchor}|${text}`).toBe(row(line, linesOf(after)[line - 1].text));
    }
    box.write("../patched/f", before);
    if (result.diff)
      execFileSync("git", ["apply", "--whitespace=nowarn"], {
        cwd: box.path("../patched"),
        env: box.env,
        input: result.diff,
      });
    expect(box.text("../patched/f")).toBe(after);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a buffer ends up as the model says, and the server's copy never drifts from it", async () => {
  const { editor, box } = await serve();
  let run = 0;
  const property = fc.asyncProperty(files, steps, finalNewline, async (file, walk, final_newline) => {
    const { ops, splices } = opsFor(file.lines, walk);
    const caller = `${run++}`;
    box.write("f", `${textOf(file)}on disk`);
    editor.open("f", textOf(file));
    const result = await editor.edit("f", ops, { final_newline, caller });

    expect([result.success, result.target]).toEqual([true, "buffer"]);
    expectModel(editor.text("f"), applyNaively(file, splices, final_newline));
    const rows = linesOf(editor.text("f")).map(({ text }, i) => row(i + 1, text));
    expect((await editor.read("f", { caller })).content).toBe(rows.join("\n"));
    editor.close("f");
  });
  await fc.assert(property, { seed: 2, numRuns: 400 });
});

test("any edits, followed by as many undos, restore the exact bytes", async () => {
  const { editor, box } = await serve();
  let run = 0;
  const edits = fc.array(fc.tuple(steps, finalNewline), { minLength: 1, maxLength: 6 });
  const property = fc.asyncProperty(files, edits, fc.boolean(), async (file, walks, isOpen) => {
    const caller = `${run++}`;
    const name = `f${caller}`;
    box.write(name, isOpen ? `${textOf(file)}on disk` : textOf(file));
    if (isOpen) editor.open(name, textOf(file));
    const current = () => (isOpen ? editor.text(name) : box.text(name));
    const versions = [];
    for (const [walk, final_newline] of walks) {
      const before = current();
      await editor.read(name, { caller });
      const { status } = await editor.edit(name, opsFor(linesOf(before), walk).ops, { final_newline, caller });
      if (status === "applied") versions.push(before);
    }
    for (const version of versions.toReversed()) {
      await editor.undo({ caller });
      expect(current()).toBe(version);
    }
    if (isOpen) editor.close(name);
  });
  await fc.assert(property, { seed: 3, numRuns: 200 });
});
