import fs from "node:fs";
import path from "node:path";
import { PROJECT } from "../support/sandbox.js";

const SERVER = path.join(PROJECT, "server");
/** Lowest first. */
const LAYERS =
  "text anchors history platform store config hosts editors code apply capture review requests frontends".split(" ");
const PURE = new Set(["text", "anchors", "history"]);

const imports = fs
  .readdirSync(SERVER, { recursive: true })
  .filter((file) => file.endsWith(".ts") && file !== "main.ts")
  .flatMap((file) =>
    [...fs.readFileSync(path.join(SERVER, file), "utf8").matchAll(/(?:from |import\()"([^"]+)"/g)].map(([, name]) => ({
      file,
      layer: file.split(path.sep)[0],
      name,
      target:
        name.startsWith(".") && name.endsWith(".ts")
          ? path.join(path.dirname(file), name).split(path.sep)[0]
          : undefined,
    })),
  );

test("imports point only at lower layers, and front ends never import each other", () => {
  const rank = (layer) => LAYERS.indexOf(layer);
  const crossing = imports.filter(({ layer, target }) => target && target !== layer);
  expect(crossing.length).toBeGreaterThan(50);
  expect(crossing.filter(({ layer, target }) => rank(target) >= rank(layer) || rank(target) < 0)).toEqual([]);
  const siblings = imports.filter(({ file, name }) => file.startsWith("frontends") && /^\.\.\/\w+\//.test(name));
  expect(siblings).toEqual([]);
});

test("no file imports itself by way of others, not even for a type", () => {
  const targetsOf = (file) =>
    imports.filter((each) => each.file === file && each.target).map(({ name }) => path.join(path.dirname(file), name));
  const cleared = new Set();
  const cyclesFrom = (file, trail) => {
    if (trail.includes(file)) return [[...trail.slice(trail.indexOf(file)), file].join(" > ")];
    if (cleared.has(file)) return [];
    const cycles = targetsOf(file).flatMap((next) => cyclesFrom(next, [...trail, file]));
    cleared.add(file);
    return cycles;
  };
  expect(imports.flatMap(({ file }) => cyclesFrom(file, []))).toEqual([]);
});

test("the core does no I/O, and only the language server knows LSP", () => {
  const pure = ["node:buffer", "node:crypto", "diff", "lru-cache"];
  expect(imports.filter(({ layer, target, name }) => PURE.has(layer) && !target && !pure.includes(name))).toEqual([]);
  expect(
    imports.filter(({ file, name }) => !file.includes("lsp/") && name.startsWith("vscode-languageserver")),
  ).toEqual([]);
});
