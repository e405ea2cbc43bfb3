import { spawnSync } from "node:child_process";
import { readIfThere } from "../platform/git.ts";
import type { Host, HostOptions } from "./host.ts";

/** A shell, or npx with its shell, may stand between a host and what it starts. */
const MOST_ANCESTORS = 3;

let known: HostOptions | undefined;

/** Of the nearest process above this one that runs the host. None on Windows, which has no quick way to ask. */
export function optionsOfHost({ program }: Host): HostOptions | undefined {
  if (!program) return undefined;
  for (let [pid, count] = [process.ppid, 0]; !known && pid > 1 && count < MOST_ANCESTORS; count++) {
    const { parent, words } = describeProcess(pid);
    if (words.slice(0, 2).some((word) => program.test(word))) known = parseOptions(words);
    pid = parent;
  }
  return (known ??= new Map());
}

/** The nearest process above this one that is no shell or launcher of the hook. Not known on Windows. */
export function pidOfHost({ name }: Host): number | undefined {
  for (let [pid, count] = [process.ppid, 0]; pid > 0 && count <= MOST_ANCESTORS; count++) {
    const { parent, words } = describeProcess(pid);
    if (words.length === 0) break;
    if (!words.join(" ").includes(` hook ${name}`)) return pid;
    pid = parent;
  }
  return undefined;
}

function describeProcess(pid: number): { parent: number; words: string[] } {
  if (process.platform === "win32") return { parent: 0, words: [] };
  if (process.platform === "linux") {
    const parent = Number(/^PPid:\s*(\d+)/m.exec(readIfThere(`/proc/${pid}/status`) ?? "")?.[1]);
    return { parent, words: (readIfThere(`/proc/${pid}/cmdline`) ?? "").split("\0").slice(0, -1) };
  }
  const { stdout } = spawnSync("/bin/ps", ["-ww", "-o", "ppid=,args=", "-p", String(pid)], { encoding: "utf8" });
  // ps joins the words with spaces. Those inside a rule's parentheses or a JSON object are taken to be the word's own.
  const [parent, ...words] = (stdout ?? "").match(/\{.*?\}(?= --|\s*$)|(?:\([^)]*\)|\S)+/gs) ?? [];
  return { parent: Number(parent), words };
}

function parseOptions(words: readonly string[]): HostOptions {
  const options = new Map<string, string[]>();
  let values: string[] = [];
  for (const word of words) {
    const [, name, value] = /^(--?[a-z][\w-]*)(?:=(.*))?$/is.exec(word) ?? [];
    if (name) options.set(name, (values = options.get(name) ?? []));
    if (!name || value !== undefined) values.push(value ?? word);
  }
  return options;
}
