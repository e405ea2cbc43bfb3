import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";
import { startMcp } from "../support/mcp-client.js";
import { PROJECT } from "../support/sandbox.js";
import { bundle } from "./bundle.js";
import { sourceText } from "./corpus.js";
import { inSandbox, race, shortCount, Target, timesFaster } from "./measure.js";

const FOLDER = path.join(PROJECT, ".cache/peers");
const PEERS = { "@modelcontextprotocol/server-filesystem": "2026.8.31", "@oh-my-pi/hashline": "18.1.5", bun: "1.5.0" };

function install() {
  const manifest = path.join(FOLDER, "package.json");
  const wanted = JSON.stringify({ dependencies: PEERS });
  if (fs.existsSync(path.join(FOLDER, "node_modules")) && fs.readFileSync(manifest, "utf8") === wanted) return;
  fs.mkdirSync(FOLDER, { recursive: true });
  fs.writeFileSync(manifest, wanted);
  fs.rmSync(path.join(FOLDER, "node_modules"), { recursive: true, force: true });
  execFileSync("npm", ["install", "--ignore-scripts"], { cwd: FOLDER, stdio: ["ignore", "ignore", "inherit"] });
}

function requireEdited(box, names, target, rounds) {
  for (const name of names)
    if (!box.text(name).includes(target.at(rounds))) throw new Error(`Not every edit reached ${name}`);
}

export async function* filesystemServer() {
  install();
  for (const [count, least] of [
    [10_000, 3],
    [100_000, 10],
  ]) {
    const target = new Target(sourceText(count));
    yield await inSandbox({ "ours.txt": target.text, "theirs.txt": target.text }, async (box) => {
      const server = path.join(FOLDER, "node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
      const [agent, { client }] = [
        await startMcp(box),
        await startMcp(box, { args: [server, box.root], stderr: "ignore" }),
      ];
      await agent.call("read", { path: "ours.txt", offset: target.line, limit: 1 });
      const replace = (round) => ({
        path: box.path("theirs.txt"),
        edits: [{ oldText: target.at(round), newText: target.at(round + 1) }],
      });
      const { ours, theirs } = await race(
        {
          ours: (round) => agent.call("edit", { path: "ours.txt", ops: target.ops(round) }),
          theirs: (round) => client.callTool({ name: "edit_file", arguments: replace(round) }),
        },
        { rounds: 101, warmUp: 50 },
      );
      requireEdited(box, ["ours.txt", "theirs.txt"], target, 151);
      return timesFaster(`One-line edit, MCP to MCP, ${shortCount(count)} lines`, least, ours, [
        "server-filesystem",
        theirs,
      ]);
    });
  }
}

export async function* ohMyPi() {
  install();
  const [worker, peerWorker] = [await bundle("test/bench/workers/ours.js"), path.join(FOLDER, "theirs.mjs")];
  fs.copyFileSync(path.join(PROJECT, "test/bench/workers/oh-my-pi.js"), peerWorker);
  const [platform] = fs.readdirSync(path.join(FOLDER, "node_modules/@oven"));
  const bun = path.join(FOLDER, "node_modules/@oven", platform, "bin/bun");

  for (const [count, extension, what] of [
    [100_000, "txt", "of text"],
    [10_000, "js", "of JavaScript, both checking syntax"],
  ]) {
    const target = new Target(sourceText(count));
    const names = [`ours.${extension}`, `theirs.${extension}`];
    yield await inSandbox(Object.fromEntries(names.map((name) => [name, target.text])), async (box) => {
      const contender = (runtime, script, name) => {
        const child = box.spawn(runtime, [script, name, target.line], { stdio: ["pipe", "pipe", "inherit"] });
        const replies = createInterface(child.stdout)[Symbol.asyncIterator]();
        return async (round) => {
          child.stdin.write(`${JSON.stringify(target.ops(round)[0])}\n`);
          return { ms: Number((await replies.next()).value) };
        };
      };
      const { ours, theirs } = await race(
        { ours: contender(process.execPath, worker, names[0]), theirs: contender(bun, peerWorker, names[1]) },
        { rounds: 101, warmUp: 50 },
      );
      requireEdited(box, names, target, 151);
      return timesFaster(`One-line edit in process, ${shortCount(count)} lines ${what}`, 4, ours, [
        "@oh-my-pi/hashline on Bun",
        theirs,
      ]);
    });
  }
}
