import fs from "node:fs";
import path from "node:path";
import { realPath } from "../../platform/paths.ts";
import { UsageError } from "./arguments.ts";

/** Apart from the arguments, so that a hook starts without what this imports. */
export function rootsOf({ root = ["."] }: { readonly root?: readonly string[] }): string[] {
  return root.map((folder) => {
    if (!fs.existsSync(folder) || !fs.statSync(folder).isDirectory())
      throw new UsageError(`--root ${folder} is not a folder.`);
    return realPath(path.resolve(folder));
  });
}
