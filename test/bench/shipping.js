import { FakeEditor } from "../support/fake-editor.js";
import { commit } from "../support/git.js";
import { at, numbered } from "../support/rows.js";
import { atMost, inSandbox, race } from "./measure.js";

const start = (box) => FakeEditor.start(box, { settings: { bridge: false, syntaxCheck: "off" } });

export async function* blame() {
  yield await inSandbox({ f: numbered(5000) }, async (box) => {
    commit(box);
    const agent = await start(box);
    // Without hooks, each caller's edits are a turn.
    for (let line = 1; line <= 5000; line += 5)
      await agent.request("hashline/edit", {
        path: "f",
        caller: `${line}`,
        ops: [{ start: at(line, `line ${line}`), text: `new ${line}` }],
      });
    commit(box);
    const editor = await start(box);
    const ask = async (round) => {
      box.write("f", `typed ${round}\n${box.text("f")}`);
      const { lines } = await editor.request("hashline/blame", { path: "f" });
      if (new Set(lines.map(({ turn }) => turn)).size !== 1000) throw new Error(`Blame has ${lines.length} runs`);
    };
    return atMost(
      "Blame of 5,000 lines with 1,000 turns behind them, after typing",
      100,
      (await race({ ask }, { rounds: 7, warmUp: 1 })).ask,
    );
  });
}

export async function* groupedView() {
  const names = Array.from({ length: 200 }, (_, i) => `f${i}.js`);
  const opsIn = (name) =>
    Array.from({ length: 10 }, (_, i) => ({
      find: `line ${20 * i + 1}`,
      text: `${i < 5 ? "row" : name + i} ${20 * i + 1}`,
      word: true,
    }));
  yield* await inSandbox(Object.fromEntries(names.map((name) => [name, numbered(200)])), async (box) => {
    commit(box);
    const editor = await start(box);
    for (let i = 0; i < names.length; i += 50)
      await editor.batch(Object.fromEntries(names.slice(i, i + 50).map((name) => [name, opsIn(name)])));
    // What is known of a file is kept for as long as its text stays the same.
    const afterTypingIn = (typed) => async (round) => {
      for (const name of typed) box.write(name, `${box.text(name)}typed ${round}\n`);
      const started = performance.now();
      const { title, rows } = await editor.request("hashline/view", {});
      if (!title.startsWith("2000 changes") || !rows.some(({ pieces }) => pieces[0].startsWith("1000 like")))
        throw new Error(title);
      return { ms: performance.now() - started };
    };
    const contenders = { one: afterTypingIn(names.slice(0, 1)), all: afterTypingIn(names) };
    const { one, all } = await race(contenders, { rounds: 7, warmUp: 1 });
    return [
      atMost("The view of 2,000 changes in 200 files, grouped", 300, one),
      atMost("The same after every file has changed", 300, all),
    ];
  });
}
