import { chmodSync, readFileSync } from "node:fs";
import path from "node:path";
import { build } from "esbuild";

/**
 * Starting up is mostly parsing, so each command is a CommonJS file of its own, and `import()` of one of these loads that
 * file. Each has its own copy of what it imports: pass no class instance between them.
 */
const PARTS = {
  "hashline-lsp": "server/main.ts",
  lsp: "server/frontends/lsp/server.ts",
  mcp: "server/frontends/mcp/server.ts",
  "mcp-calls": "server/frontends/mcp/tool-calls.ts",
  requests: "server/frontends/cli/request-commands.ts",
  "setup-helix": "server/frontends/cli/setup-helix.ts",
  doctor: "server/frontends/cli/doctor.ts",
  hook: "server/frontends/hook/hook.ts",
  "hook-preview": "server/frontends/hook/preview.ts",
  parsers: "server/syntax/parsers/main.ts",
};

const { dependencies } = JSON.parse(readFileSync("package.json", "utf8"));
const common = { bundle: true, platform: "node", target: "node20", logLevel: "warning" };

await Promise.all([
  build({
    ...common,
    entryPoints: PARTS,
    outdir: "dist",
    outExtension: { ".js": ".cjs" },
    // What holds binaries, or is seldom needed, stays outside and loads on demand.
    external: Object.keys(dependencies).filter((name) => name !== "vscode-jsonrpc" && name !== "zod"),
    // Its UMD build hides its imports from a bundler.
    alias: { "jsonc-parser": "jsonc-parser/lib/esm/main.js" },
    plugins: [{ name: "parts", setup: requireParts }],
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    define: { "import.meta.url": "importMetaUrl" },
    banner: { js: '"use strict";const importMetaUrl = require("node:url").pathToFileURL(__filename).href;' },
  }),
  build({
    ...common,
    entryPoints: ["clients/node/client.ts"],
    outfile: "dist/client.js",
    format: "esm",
    packages: "external",
  }),
]);
chmodSync("dist/hashline-lsp.cjs", 0o755);

/** With `require`, since a real `import()` would start Node's module loader and scan the file for its exports. */
function requireParts(bundler) {
  const names = new Map(Object.entries(PARTS).map(([name, source]) => [path.resolve(source), name]));
  bundler.onResolve({ filter: /\.ts$/ }, ({ kind, resolveDir, path: file }) => {
    const name = kind === "dynamic-import" && names.get(path.resolve(resolveDir, file));
    return name ? { path: name, namespace: "part" } : undefined;
  });
  bundler.onLoad({ filter: /./, namespace: "part" }, (part) => ({
    contents: `module.exports = require("./${part.path}.cjs");`,
  }));
  bundler.onResolve({ filter: /./, namespace: "part" }, () => ({ external: true }));
}
