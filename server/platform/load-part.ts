import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import vm from "node:vm";

/**
 * Runs one of the bundles beside the executable, and gives its exports. Compiling it would be most of the start-up, so
 * the build leaves V8's compiled code beside it. That is for one release of Node: any other compiles the source.
 */
export function loadPart(folder: string, name: string): unknown {
  const file = path.join(folder, name);
  const cache = `${file}.${process.version}-${process.arch}.cache`;
  const script = new vm.Script(fs.readFileSync(file, "utf8"), {
    filename: file,
    cachedData: fs.existsSync(cache) ? fs.readFileSync(cache) : undefined,
  });
  const module = { exports: {} };
  script.runInThisContext()(module, createRequire(file), file, folder, importPackage, loadPart);
  return module.exports;
}

/** Code that was compiled beforehand cannot use `import()` itself. */
const importPackage = (specifier: string): Promise<unknown> => import(specifier);
