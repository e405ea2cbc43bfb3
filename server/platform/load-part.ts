import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import vm from "node:vm";

/**
 * Runs one of the bundles beside the executable, and gives its exports. Compiling it would be most of the start-up, so
 * the first run under each release of Node leaves V8's compiled code beside it, if it may write there.
 */
export function loadPart(folder: string, name: string): unknown {
  const filename = path.join(folder, name);
  // V8 would take old code for any source of the same length.
  const cache = `${filename}.${process.version}-${process.arch}-${fs.statSync(filename).mtimeMs}.cache`;
  const source = fs.readFileSync(filename, "utf8");
  const script = fs.existsSync(cache)
    ? new vm.Script(source, { filename, cachedData: fs.readFileSync(cache) })
    : (compileInto(cache, source, filename) ?? new vm.Script(source, { filename }));
  const module = { exports: {} };
  script.runInThisContext()(module, createRequire(filename), filename, folder, importPackage, loadPart);
  return module.exports;
}

function compileInto(cache: string, source: string, filename: string): vm.Script | undefined {
  const temporary = `${filename}.${crypto.randomUUID()}.cache`;
  try {
    // Loading this takes longer than a cached start can spare.
    const v8: typeof import("node:v8") = createRequire(filename)("node:v8");
    fs.writeFileSync(temporary, "");
    // Every function, and not only the outermost. The flag must be back as it was when the code is saved.
    v8.setFlagsFromString("--no-lazy");
    const script = new vm.Script(source, { filename });
    v8.setFlagsFromString("--lazy");
    fs.writeFileSync(temporary, script.createCachedData());
    fs.renameSync(temporary, cache);
    return script;
  } catch {
    return undefined;
  }
}

/** Code that was compiled beforehand cannot use `import()` itself. */
const importPackage = (specifier: string): Promise<unknown> => import(specifier);
