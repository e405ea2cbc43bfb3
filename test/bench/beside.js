import path from "node:path";
import { FakeEditor } from "../support/fake-editor.js";
import { EXECUTABLE } from "../support/sandbox.js";
import { sourceText } from "./corpus.js";
import { atMostTimes, BARE_WRITE, inSandbox, peakMegabytes, race, requireSeen, rewrite, Target } from "./measure.js";

/** No slower than the other build, within what two runs of one build differ by. */
const AS_FAST = 1.1;

/** Each build has a workspace and a home of its own, since they may store different formats. */
const inBoth = (files, checkout, work) =>
  inSandbox(files, (ours) =>
    inSandbox(files, (theirs) =>
      work([
        { box: ours, command: [process.execPath, EXECUTABLE] },
        { box: theirs, command: [process.execPath, path.resolve(checkout, "dist/hashline-lsp.cjs")] },
      ]),
    ),
  );

const serversOf = (builds) =>
  Promise.all(builds.map(({ box, command }) => FakeEditor.start(box, { command: [...command, "--stdio"] })));

function row(work, { ours, theirs, base }, baseName) {
  const ratios = `${(ours / base).toFixed(2)}× and ${(theirs / base).toFixed(2)}× ${baseName}`;
  return atMostTimes(`${work}: ${ratios}`, AS_FAST, ours, ["the other build", theirs]);
}

/** `beside` is a checkout of another commit, which has been built. */
export async function* besideBuild({ beside }) {
  if (!beside) return yield ["Beside another build", "not run: give --beside CHECKOUT", "", "", "", ""];
  const target = new Target(sourceText(100_000));
  yield* await inBoth({ "a.txt": target.text, "b.txt": target.text }, beside, async (builds) => {
    const servers = await serversOf(builds);
    for (const server of servers) await server.read("a.txt", { offset: target.line, limit: 1 });
    const [ours, theirs] = servers.map(
      (server) => async (round) => requireSeen(await server.edit("a.txt", target.ops(round))),
    );
    const times = await race({ ours, base: () => rewrite(builds[0].box.path("b.txt")), theirs }, { rounds: 101 });
    const [own, other] = servers.map(({ server }) => peakMegabytes(server.pid));
    return [
      row("An edit of 100k lines", times, `(${BARE_WRITE})`),
      atMostTimes("Its peak memory", 1.5, own, ["the other build", other], "MB"),
    ];
  });

  yield await inBoth({ "a.js": sourceText(200) }, beside, async (builds) => {
    const [ours, theirs] = builds.map(({ box, command: [node, executable] }) => async () => {
      const event = {
        hook_event_name: "PreToolUse",
        cwd: box.root,
        tool_name: "Read",
        tool_input: { file_path: "a.js" },
      };
      const child = box.spawn(node, [executable, "hook", "claude"]);
      child.stdin.end(JSON.stringify(event));
      if ((await child.exited) !== 0) throw new Error(`The hook of ${executable} failed`);
    });
    const base = () => builds[0].box.spawn(process.execPath, ["-e", "0"]).exited;
    return row("A hook's start", await race({ ours, base, theirs }, { warmUp: 3 }), "`node -e 0`");
  });

  yield await inBoth({ large: sourceText(1_000_000), small: sourceText(2000) }, beside, async (builds) => {
    const servers = await serversOf(builds);
    const [ours, theirs] = servers.map((server) => (round) => server.read("large", { offset: 500_000 + 2000 * round }));
    const times = await race({ ours, base: () => servers[0].read("small"), theirs }, { rounds: 101 });
    return row("A page of a 1M-line file", times, "our page of a small one");
  });
}
