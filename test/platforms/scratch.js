import fs from "node:fs";
import os from "node:os";
import { Sandbox } from "../support/sandbox.js";

export const ON_WINDOWS = process.platform === "win32";
export const IGNORES_CASE = fs.existsSync(os.tmpdir().replace(/[a-z]+$/, (name) => name.toUpperCase()));

/** A sandbox that lasts until the end of a test of `node:test`. */
export function scratch(context, files) {
  const box = new Sandbox(files);
  context.after(() => box.dispose());
  return box;
}
