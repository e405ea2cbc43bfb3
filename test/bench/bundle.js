import path from "node:path";
import { build } from "esbuild";
import { PROJECT } from "../support/sandbox.js";

/** Makes a module that imports the TypeScript source runnable. It goes one folder down, where the parsers are found. */
export async function bundle(source) {
  const outfile = path.join(PROJECT, ".cache", `${path.parse(source).name}.mjs`);
  const entryPoints = [path.join(PROJECT, source)];
  await build({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
  return outfile;
}
