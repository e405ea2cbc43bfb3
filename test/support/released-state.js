import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { PROJECT } from "./sandbox.js";

export const FIXTURE = path.join(PROJECT, "test/fixtures/release-7b88af2.json");

export const stateOf = (box) => path.join(box.home, ".local/state/hashline-lsp");
export const logOf = (box) => path.join(stateOf(box), "change+log");

const digest = (text) => createHash("sha256").update(text).digest("hex").slice(0, 32);
const digested = (text) => (text.length > 200 ? digest(text) : text);

export const framedRecord = (body) => `hashline-log 1 ${digest(body)}\n${body}`;

export function filesIn(folder, isWanted = () => true) {
  const names = fs.readdirSync(folder, { recursive: true }).toSorted();
  const files = names.filter((name) => isWanted(name) && fs.statSync(path.join(folder, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, fs.readFileSync(path.join(folder, name), "utf8")]));
}

/** Puts the recorded projects and log in the sandbox, as if the release had just written them there. */
export function installRelease(box) {
  const idOf = (folder) => {
    fs.mkdirSync(folder, { recursive: true });
    const { ino, birthtimeNs, dev } = fs.statSync(folder, { bigint: true });
    return `${ino}-${birthtimeNs || dev}`;
  };
  const values = { $BASE: box.base, $WORK_ID: idOf(box.root), $PLAIN_ID: idOf(box.path("../plain")) };
  const fixture = JSON.parse(fs.readFileSync(FIXTURE, "utf8").replaceAll(/\$[A-Z_]+/g, (name) => values[name]));
  const input = fixture.commits;
  execFileSync("sh", ["-ec", "git init -q -b main; git fast-import --quiet; git reset -q"], { cwd: box.root, input });
  for (const [name, text] of Object.entries(fixture.files)) box.write(path.join(box.base, name), text);
  fs.mkdirSync(logOf(box), { recursive: true, mode: 0o700 });
  for (const [name, stored] of Object.entries(fixture.log)) {
    const text = stored
      .replaceAll(/(?<="time":)\d+/g, (time) => Number(time) + Date.now() - fixture.time)
      .replace(/^hashline-log 1 \w+\n(.*\n)/, (_, body) => framedRecord(body))
      .replaceAll(/^1 \w+(\s)(\{.*)/gm, (_, space, body) => `1 ${digest(body)}${space}${body}`);
    box.write(path.join(logOf(box), name.replace(/^seen\/\d+/, `seen/${Math.floor(Date.now() / 864e5)}`)), text);
  }
  return fixture.answers;
}

export async function listOf(box, cwd = box.root) {
  const { changes } = JSON.parse((await box.cli(["changes", "--json"], "", { cwd })).stdout);
  return changes.map(({ path: name, kind = "", start, end, old_text: old, new_text: text, turn }) =>
    [name, kind, `${start}-${end}`, digested(old), digested(text), `turn ${turn}`].join("|"),
  );
}

/** What the person sees, and then the files after two restores and after reverting all. */
export async function answersOf(box, cwd = box.root) {
  const ask = async (...args) => JSON.parse((await box.cli([...args, "--json"], "", { cwd })).stdout);
  const after = async (...args) => {
    await ask(...args);
    const files = Object.entries(filesIn(cwd, (name) => !name.startsWith(".git")));
    return { changes: await listOf(box, cwd), files: files.map(([name, text]) => `${name} ${digest(text)}`) };
  };
  return {
    changes: await listOf(box, cwd),
    plain: await listOf(box, box.path("../plain")),
    turns: (await ask("turns")).turns.map(({ id, prompt = "", files }) => `${id} ${prompt} ${files.toSorted()}`),
    restoredRevert: await after("restore"),
    restoredKeep: await after("restore"),
    reverted: await after("revert", "--all"),
  };
}
