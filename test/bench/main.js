// npm run bench [-- [PART...|quick] [--beside CHECKOUT]] for speed and memory, or -- STUDY ARGUMENTS for the studies.
import os from "node:os";
import { parseArgs } from "node:util";
import * as batch from "./batch.js";
import * as beside from "./beside.js";
import * as dialogue from "./dialogue.js";
import * as grepMemory from "./grep-memory.js";
import * as history from "./history.js";
import * as hosts from "./hosts.js";
import * as languageServers from "./language-servers.js";
import * as log from "./log.js";
import * as marks from "./marks.js";
import * as memory from "./memory.js";
import * as numbered from "./numbered.js";
import * as peers from "./peers.js";
import * as review from "./review.js";
import * as shell from "./shell.js";
import * as shipping from "./shipping.js";
import * as speed from "./speed.js";
import * as tracking from "./tracking.js";
import * as unsaved from "./unsaved.js";

const STUDIES = {
  stale: "./stale.js",
  replay: "./formats/replay.js",
  servers: "./server-repeats.js",
  live: "./formats/live.js",
  "syntax-accuracy": "./syntax-accuracy.js",
};
const PARTS = {
  ...speed,
  ...tracking,
  ...numbered,
  ...batch,
  ...hosts,
  ...review,
  ...dialogue,
  ...shipping,
  ...log,
  ...history,
  ...beside,
  ...shell,
  ...marks,
  ...unsaved,
  ...languageServers,
  ...peers,
  ...memory,
  ...grepMemory,
};
/** Each takes a minute or more, or starts real editors. */
const SLOW = new Set(["shellInLargeRepository", "guardMemory", "pagingMemory", "batch", "unsaved", "ohMyPi"]);
const [first, ...rest] = process.argv.slice(2);

if (Object.hasOwn(STUDIES, first)) await study(first, rest);
else {
  const { values, positionals } = parseArgs({ options: { beside: { type: "string" } }, allowPositionals: true });
  const all = Object.keys(PARTS);
  const named = positionals.flatMap((name) => (name === "quick" ? all.filter((each) => !SLOW.has(each)) : name));
  await measure(named.length > 0 ? named : all, values);
  if (named.length === 0) {
    console.log();
    await study("replay", []);
  }
}

async function study(name, args) {
  const { default: run } = await import(STUDIES[name]);
  await run(args).catch((error) => {
    console.error(error.message);
    process.exit(1);
  });
}

async function measure(names, options) {
  if (!names.every((name) => Object.hasOwn(PARTS, name))) {
    console.error(
      `The parts are ${Object.keys(PARTS).join(", ")}; the studies are ${Object.keys(STUDIES).join(", ")}.`,
    );
    process.exit(2);
  }
  const print = (cells) => console.log(`| ${cells.join(" | ")} |`);
  console.log(
    `${os.availableParallelism()} cores of ${os.cpus()[0].model}, ${os.type()}, Node ${process.versions.node}\n`,
  );
  print(["Work", "Measured", "Compared with", "Result", "Target", ""]);
  print(Array(6).fill("---"));
  const seconds = [];
  for (const name of names) {
    const start = performance.now();
    try {
      for await (const cells of PARTS[name](options)) print(cells);
    } catch (error) {
      // The other parts are still worth their time.
      print([name, `**failed**: ${error.message.split("\n")[0]}`, "", "", "", ""]);
      process.exitCode = 1;
    }
    seconds.push(`${name} ${Math.round((performance.now() - start) / 1000)} s`);
  }
  console.error(`\nTook: ${seconds.join(", ")}`);
}
