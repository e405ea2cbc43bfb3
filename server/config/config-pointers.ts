import fs from "node:fs";
import path from "node:path";
import { pointerFolder } from "../platform/folders.ts";
import { isMissing, tryTo } from "../platform/system-error.ts";
import { messageOf, Refusal } from "../text/refusal.ts";
import { writePrivateFile } from "../platform/json-file.ts";

/** A note of where a config file is, for the runs from which an agent's host has stripped `XDG_CONFIG_HOME`. */
export interface Pointer {
  readonly pointer: string;
  readonly file: string;
}

const POINTER_NAME = /^\d+-\d+$/;

export function pointedConfigFiles(): Pointer[] {
  const folder = pointerFolder();
  if (!fs.existsSync(folder)) return [];
  try {
    const pointers = fs.readdirSync(folder).flatMap((name) => (POINTER_NAME.test(name) ? path.join(folder, name) : []));
    return pointers.flatMap(readPointer);
  } catch (error) {
    throw new Refusal("E_SETTINGS", `${folder} cannot be read: ${messageOf(error)}.`);
  }
}

/** Each file gets its own, so that a run with another `XDG_CONFIG_HOME` cannot turn a pointer away from its rules. */
export function leavePointer(file: string): void {
  if (pointedConfigFiles().some((each) => each.file === file)) return;
  writePrivateFile(path.join(pointerFolder(), `${Date.now()}-${process.pid}`), file, { flush: true });
}

export function removePointer(file: string): void {
  tryTo(() => {
    for (const each of pointedConfigFiles()) if (each.file === file) fs.rmSync(each.pointer, { force: true });
  });
}

function readPointer(pointer: string): Pointer[] {
  try {
    return [{ pointer, file: fs.readFileSync(pointer, "utf8") }];
  } catch (error) {
    if (isMissing(error)) return [];
    throw error;
  }
}
