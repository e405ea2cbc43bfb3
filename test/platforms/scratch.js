import { Sandbox } from "../support/sandbox.js";

export const ON_WINDOWS = process.platform === "win32";

const probe = new Sandbox({ name: "" });
export const IGNORES_CASE = probe.exists("NAME");
await probe.dispose();

/** A sandbox that lasts until the end of a test of `node:test`. */
export function scratch(context, files) {
  const box = new Sandbox(files);
  context.after(() => box.dispose());
  return box;
}
