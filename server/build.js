import fs from "node:fs";
import path from "node:path";
import { build } from "esbuild";

const PROGRAMS = { "hashline-lsp": "server/main.ts", parsers: "server/code/syntax/parsers/main.ts" };

/**
 * Each command is a bundle of its own, so that it starts without the others. `import()` of one of these files goes to
 * `loadPart`. Each has its own copy of what it imports: pass no class instance between them.
 */
const PARTS = {
  lsp: "server/frontends/lsp/server.ts",
  mcp: "server/frontends/mcp/server.ts",
  "mcp-calls": "server/frontends/mcp/tool-calls.ts",
  requests: "server/frontends/cli/commands.ts",
  hook: "server/frontends/hook/hook.ts",
  "hook-recording": "server/frontends/hook/recording.ts",
  "hook-turn": "server/frontends/hook/turn.ts",
  "hook-service": "server/frontends/hook/service.ts",
  "hook-permission": "server/frontends/hook/permission.ts",
  migrations: "server/store/migrations/import.ts",
  doctor: "server/frontends/cli/doctor.ts",
  roots: "server/frontends/cli/roots.ts",
  setup: "server/frontends/cli/setup.ts",
  "setup-helix": "server/frontends/cli/setup-helix.ts",
};

/** Together these take half as long to load as Node takes to start, and most hooks need none of them. */
const LAZY_BUILT_INS = ["node:child_process", "node:crypto", "node:net"];
const LAZY_LIBRARIES = ["brace-expansion", "ignore", "jsonc-parser", "picomatch", "smol-toml"];

const { dependencies } = JSON.parse(fs.readFileSync("package.json", "utf8"));
/** @type {import("esbuild").BuildOptions} */
const common = { bundle: true, metafile: true, platform: "node", target: "node20", logLevel: "warning" };
const preamble = '"use strict";const importMetaUrl = require("node:url").pathToFileURL(__filename).href;';
const commands = {
  ...common,
  outdir: "dist",
  outExtension: { ".js": ".cjs" },
  // What holds binaries, or is seldom needed, stays outside and loads on demand.
  external: Object.keys(dependencies).filter((name) => name !== "vscode-jsonrpc" && name !== "zod"),
  // Its UMD build hides its imports from a bundler.
  alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
  minifyWhitespace: true,
  minifySyntax: true,
  lineLimit: 200,
  define: { "import.meta.url": "importMetaUrl" },
};

for (const name of fs.existsSync("dist") ? fs.readdirSync("dist") : [])
  if (name.endsWith(".cache")) fs.rmSync(path.join("dist", name));

const [parts, ...others] = await Promise.all([
  build({
    ...commands,
    entryPoints: { ...PARTS, ...Object.fromEntries(LAZY_LIBRARIES.map((name) => [name, name])) },
    plugins: [
      partsBy("loadPart"),
      { name: "built-ins", setup: importBuiltInsOnce },
      { name: "lazy", setup: loadOnFirstCall },
    ],
    banner: { js: `(function (module, require, __filename, __dirname, importPackage, loadPart) {${preamble}` },
    footer: { js: "})" },
    write: false,
  }),
  build({
    ...commands,
    entryPoints: PROGRAMS,
    plugins: [partsBy('require("./load-part.ts").loadPart')],
    banner: { js: preamble },
  }),
  build({
    ...common,
    entryPoints: ["clients/node/client.ts"],
    outfile: "dist/client.js",
    format: "esm",
    packages: "external",
  }),
]);
fs.chmodSync("dist/hashline-lsp.cjs", 0o755);
for (const { path: file, text } of parts.outputFiles ?? [])
  fs.writeFileSync(file, text.replaceAll(/\bimport\((?=\s*")/g, "importPackage("));
fs.writeFileSync(
  "dist/BUNDLED-LICENSES.txt",
  bundledPackages([parts, ...others])
    .map(licenceOf)
    .join("\n\n"),
);

/** @param {import("esbuild").BuildResult[]} builds */
function bundledPackages(builds) {
  const inputs = builds.flatMap(({ metafile }) => Object.keys(metafile?.inputs ?? {}));
  return [...new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []))].toSorted();
}

/** @param {string} folder */
function licenceOf(folder) {
  const { name, version } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  const file = fs.readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
  if (!file) throw new Error(`${name} is bundled, and has no licence file.`);
  return `== ${name} ${version}\n\n${fs.readFileSync(path.join(folder, file), "utf8").trim()}\n`;
}

/**
 * Turns `import()` of a part into a call of this function.
 * @param {string} loader
 */
function partsBy(loader) {
  const names = new Map(Object.entries(PARTS).map(([name, source]) => [path.resolve(source), name]));
  /** @param {import("esbuild").PluginBuild} bundler */
  const setup = (bundler) => {
    bundler.onResolve({ filter: /\.ts$/ }, ({ kind, resolveDir, path: file }) => {
      const name = kind === "dynamic-import" && names.get(path.resolve(resolveDir, file));
      return name ? { path: name, namespace: "part" } : undefined;
    });
    bundler.onLoad({ filter: /./, namespace: "part" }, (part) => ({
      contents: `module.exports = ${loader}(__dirname, "${part.path}.cjs");`,
      resolveDir: "server/platform",
    }));
  };
  return { name: "parts", setup };
}

/**
 * esbuild would copy all of such a module's exports again for each file that imports it.
 * @param {import("esbuild").PluginBuild} bundler
 */
function importBuiltInsOnce(bundler) {
  bundler.onResolve({ filter: /^node:(fs|path)$/, namespace: "file" }, ({ kind, path: name }) =>
    kind === "import-statement" ? { path: name, namespace: "built-in" } : undefined,
  );
  bundler.onLoad({ filter: /./, namespace: "built-in" }, ({ path: name }) => ({
    contents: `export * from "${name}"; export default require("${name}");`,
  }));
}

/**
 * Puts a stand-in for each module that is loaded at its first call. It has the module's functions, and not its classes.
 * @param {import("esbuild").PluginBuild} bundler
 */
function loadOnFirstCall(bundler) {
  const filter = new RegExp(`^(${[...LAZY_BUILT_INS, ...LAZY_LIBRARIES].join("|")})$`);
  bundler.onResolve({ filter, namespace: "file" }, ({ kind, importer, path: name }) =>
    kind === "entry-point" || importer.includes("setup-helix") ? undefined : { path: name, namespace: "lazy" },
  );
  bundler.onLoad({ filter: /./, namespace: "lazy" }, async ({ path: name }) => {
    const source = LAZY_BUILT_INS.includes(name) ? `require("${name}")` : `loadPart(__dirname, "${name}.cjs")`;
    const functions = Object.entries(await import(name))
      .filter(([key, value]) => /^(?!default$)[a-z]\w*$/.test(key) && typeof value === "function")
      .map(([key]) => `export const ${key} = (...args) => load().${key}(...args);`);
    const whole =
      "export default /* @__PURE__ */ new Proxy((...args) => load()(...args), { get: (_, key) => load()[key] });";
    return { contents: [`let loaded; const load = () => (loaded ??= ${source});`, ...functions, whole].join("\n") };
  });
}
