import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { PROJECT } from "../support/sandbox.js";
import { count, resultsFile, saveResults, share, table } from "./formats/output.js";
import { BREAKAGES, LANGUAGES } from "./syntax-breakage.js";

const MAX_BYTES = 2 ** 20;
const MAX_FILES_BROKEN = 150;

/** Runs the syntax check on real files, as they are and with seeded mistakes, and has another parser judge each. */
export default async function syntaxAccuracy(folders) {
  if (folders.length === 0 || !folders.every((folder) => fs.existsSync(folder)))
    throw new Error("Usage: syntax-accuracy FOLDER...");
  const check = await loadCheck();
  const files = distinctFiles(folders);
  const results = [];
  for (const language of LANGUAGES) {
    const own = files.filter(({ file }) => language.extensions.includes(path.extname(file).slice(1)));
    if (own.length > 0) results.push(await measure(language, own, check));
  }
  const file = resultsFile("syntax-accuracy");
  saveResults(file, { folders, results });
  console.log(`${report(results)}\n\nEach alarm and each miss is in ${file}`);
}

async function measure({ name, breakages, accepts }, files, check) {
  const alarms = [];
  const clean = [];
  for (const { file, text, seed } of files) {
    const error = await check(file, "", text);
    if (error) alarms.push({ file, ...error, judgedValid: await accepts?.(text, file) });
    else clean.push({ file, text, seed });
  }

  const misses = [];
  let broken = 0;
  for (const { file, text, seed } of clean.slice(0, MAX_FILES_BROKEN)) {
    if (accepts && !(await accepts(text, file))) continue;
    for (const kind of breakages) {
      const mistake = BREAKAGES[kind](text.split("\n"), seed);
      // Some mistakes leave the text valid.
      if (!mistake || (await accepts?.(mistake.text, file))) continue;
      broken++;
      if (!(await check(file, text, mistake.text))) misses.push({ file, kind, line: mistake.line });
    }
  }
  return { name, judged: Boolean(accepts), files: files.length, alarms, broken, misses };
}

function report(results) {
  const header = ["Language", "Files", "Alarms", "Certain", "Certain, yet judged valid", "Mistakes", "Missed"];
  return table(
    header,
    results.map(({ name, judged, files, alarms, broken, misses }) => {
      const blocking = alarms.filter(({ certain }) => certain);
      return [
        name,
        count(files),
        share(alarms.length, files),
        count(blocking.length),
        judged ? count(blocking.filter(({ judgedValid }) => judgedValid).length) : "",
        count(broken),
        share(misses.length, broken),
      ];
    }),
  );
}

/** In the order of their hashes, which also seed the mistakes: the same files give the same figures anywhere. */
function distinctFiles(folders) {
  const extensions = new Set(LANGUAGES.flatMap((language) => language.extensions));
  const byHash = new Map();
  for (const folder of folders) {
    for (const name of fs.readdirSync(folder, { recursive: true }).toSorted()) {
      if (!extensions.has(path.extname(name).slice(1))) continue;
      const file = path.resolve(folder, name);
      const stats = fs.lstatSync(file);
      if (!stats.isFile() || stats.size === 0 || stats.size > MAX_BYTES) continue;
      const text = fs.readFileSync(file, "utf8");
      const hash = createHash("sha256").update(text).digest("hex");
      byHash.set(hash, { hash, file, text, seed: Number.parseInt(hash.slice(-8), 16) });
    }
  }
  return [...byHash.values()].toSorted((a, b) => (a.hash < b.hash ? -1 : 1));
}

/** The server's own check, without the write that would follow it. */
async function loadCheck() {
  const outfile = path.join(PROJECT, ".cache/bench/syntax-check.mjs");
  const contents = ["code/syntax/new-errors", "text/lines", "text/align"].map(
    (name) => `export * from "./${name}.ts";`,
  );
  const stdin = { contents: contents.join("\n"), resolveDir: path.join(PROJECT, "server") };
  await build({ stdin, outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
  const { align, firstNewError, Lines } = await import(pathToFileURL(outfile).href);
  return (file, ...texts) => {
    const [before, after] = texts.map((text) => Lines.ofFile(Buffer.from(text)));
    return firstNewError(file, { before, after, hunks: align(before, after) });
  };
}
