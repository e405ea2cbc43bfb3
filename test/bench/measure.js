import fs from "node:fs";
import { at } from "../support/rows.js";
import { Sandbox } from "../support/sandbox.js";

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * The median milliseconds of each contender. They take turns, so that drift in the machine hits all alike.
 * A contender that times itself returns `{ms}`.
 */
export async function race(contenders, { rounds = 41, warmUp = Math.ceil(rounds / 2) } = {}) {
  const entries = Object.entries(contenders).map(([name, work]) => ({ name, work, times: [] }));
  for (let round = 0; round < warmUp + rounds; round++) {
    for (const { work, times } of round % 2 ? entries : entries.toReversed()) {
      let own;
      const elapsed = await timed(async () => (own = (await work(round))?.ms));
      if (round >= warmUp) times.push(own ?? elapsed);
    }
  }
  return Object.fromEntries(entries.map(({ name, times }) => [name, median(times)]));
}

export async function inSandbox(files, work, options) {
  const box = new Sandbox(files, options);
  try {
    return await work(box);
  } finally {
    await box.dispose();
  }
}

/** A line in the middle of a text that each round rewrites, so that every edit is a real change. */
export class Target {
  constructor(text) {
    const lines = text.split("\n");
    const index = lines.findIndex((line, i) => i >= lines.length >> 1 && /^\s+(const|let) \w+ = .*;$/.test(line));
    this.line = index + 1;
    this.text = lines.with(index, this.at(0)).join("\n");
  }

  at = (round) => `    const edited = ${round};`;
  ops = (round) => [{ start: at(this.line, this.at(round)), text: this.at(round + 1) }];
}

export const BARE_WRITE = "read, write, fsync, rename";

export function rewrite(file) {
  const bytes = fs.readFileSync(file);
  const descriptor = fs.openSync(`${file}.new`, "w");
  fs.writeSync(descriptor, bytes);
  fs.fsyncSync(descriptor);
  fs.closeSync(descriptor);
  fs.renameSync(`${file}.new`, file);
}

/** Guards against timing a refusal or a weaker check. */
export function requireSeen(result) {
  if (result.status !== "applied" || result.guard !== "seen")
    throw new Error(`Not a guarded edit: ${JSON.stringify(result)}`);
}

/** Linux only. */
export const peakMegabytes = (pid) =>
  Number(/VmHWM:\s+(\d+)/.exec(fs.readFileSync(`/proc/${pid}/status`, "utf8"))[1]) / 1024;

const figure = (value, unit) => `${Number(value.toPrecision(3))} ${unit}`;
const tableRow = (work, ours, other, ratio, target, isMet) => [
  work,
  ours,
  other,
  ratio,
  target,
  isMet ? "met" : "**missed**",
];

export const atMostTimes = (work, most, ours, [name, base], unit = "ms") =>
  tableRow(
    work,
    figure(ours, unit),
    `${figure(base, unit)} (${name})`,
    `${(ours / base).toFixed(2)}×`,
    `≤ ${most}×`,
    ours <= most * base,
  );

export const timesFaster = (work, least, ours, [name, theirs]) =>
  tableRow(
    work,
    figure(ours, "ms"),
    `${figure(theirs, "ms")} (${name})`,
    `${(theirs / ours).toFixed(1)}× faster`,
    `≥ ${least}× faster`,
    theirs >= least * ours,
  );

export const addsAtMost = (work, most, ours, [name, base], unit = "ms") =>
  tableRow(
    work,
    figure(ours, unit),
    `${figure(base, unit)} (${name})`,
    `${ours < base ? "" : "+"}${figure(ours - base, unit)}`,
    `≤ +${most} ${unit}`,
    ours - base <= most,
  );

export const under = (work, most, ours, [name, base]) =>
  tableRow(work, figure(ours, "ms"), `${figure(base, "ms")} (${name})`, "", `< ${most} ms`, ours < most);

export const shortCount = (count) => (count >= 1e6 ? `${count / 1e6}M` : `${count / 1e3}k`);

export const atMost = (work, most, ours, unit = "ms") =>
  tableRow(work, figure(ours, unit), "", "", `≤ ${most} ${unit}`, ours <= most);
