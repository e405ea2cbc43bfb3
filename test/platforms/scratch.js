import { Sandbox } from "../support/sandbox.js";

export const ON_WINDOWS = process.platform === "win32";

export const IGNORES_CASE = new Sandbox({ name: "" }).exists("NAME");

/** A sandbox whose processes end with the test. Its files go with the mount that `run` makes. */
export function scratch(context, files) {
  const box = new Sandbox(files);
  context.after(() => box.stop());
  return box;
}
