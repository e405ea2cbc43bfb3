import fs from "node:fs";
import path from "node:path";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { messageOf } from "../../text/refusal.ts";
import { NAME, VERSION } from "../../platform/version.ts";
import { searchOne } from "../../code/search/ripgrep.ts";
import type { PolicyRules } from "../../config/policy.ts";
import { readIfThere } from "../../platform/git.ts";
import { ancestorsOf, isInside, realPath } from "../../platform/paths.ts";
import { debugLogFile, LOG_VARIABLE } from "../../platform/debug-log.ts";
import { privacyProblem, shortSocketFolder, stateRoot } from "../../platform/folders.ts";
import type { Settings } from "../../config/settings.ts";
import { Workspace } from "../../config/workspace.ts";
import { worktreeOf } from "../../store/worktree.ts";
import { describeHosts, type HostReport, reportHosts } from "./doctor-hosts.ts";
import { print, printJson } from "./output.ts";

interface Diagnosis {
  version: string;
  roots: readonly string[];
  config_file: string;
  followed_config_files: readonly string[];
  settings: Settings;
  /** This repository's history. */
  change_log: string;
  log_file: string | null;
  editors: EditorReport[];
  hosts: HostReport[];
  problems: string[];
}

interface EditorReport {
  name: string;
  pid: number;
  roots: readonly string[];
  rules: PolicyRules;
  open_files: number;
  unsaved_files: string[];
  unreachable?: string;
}

/** Returns the exit status, which is 1 if something needs fixing. */
export async function runDoctor(roots: readonly string[], json: boolean): Promise<number> {
  const diagnosis = await diagnose(roots);
  if (json) printJson(diagnosis);
  else print(process.stdout, describe(diagnosis));
  return diagnosis.problems.length > 0 ? 1 : 0;
}

async function diagnose(roots: readonly string[]): Promise<Diagnosis> {
  const workspace = new Workspace(roots);
  const { settings, problems, followedFiles } = workspace.current();
  const found = await new Discovery().discover(roots);
  const reports = await Promise.all(
    found.editors.map(async (editor): Promise<EditorReport | undefined> => {
      const unreachable = await editor.whyUnreachable();
      // It may have ended while we waited for it.
      if (unreachable && (!editor.reload() || (await editor.isDead()))) return undefined;
      const { name, pid, rules, files } = editor.entry;
      const unsaved = files.filter((file) => file.unsaved).map((file) => file.path);
      return {
        name,
        pid,
        roots: editor.policy.roots,
        rules,
        open_files: files.length,
        unsaved_files: unsaved,
        unreachable,
      };
    }),
  );
  const editors = reports.filter((report) => report !== undefined);
  const hosts = reportHosts(roots[0]!);
  const { storeFolder } = worktreeOf(roots[0]!, roots);
  const all = [
    ...problems,
    found.problem,
    privacyProblem(shortSocketFolder()),
    writingProblem(storeFolder) ?? privacyProblem(storeFolder),
    logFileProblem(),
    await ripgrepProblem(),
    ...editors.map(
      ({ name, unreachable }) =>
        unreachable && `${name} ${unreachable}. Until it answers, its unsaved files are refused.`,
    ),
    isolationProblem(
      roots[0]!,
      storeFolder,
      found.editors.map(({ entry }) => entry.socket),
    ),
    ...hosts.flatMap((host) => host.problems),
  ];
  return {
    version: VERSION,
    roots,
    config_file: workspace.configFile.path,
    followed_config_files: followedFiles,
    settings,
    change_log: storeFolder,
    log_file: debugLogFile() ?? null,
    editors,
    hosts,
    problems: all.filter((problem) => problem !== undefined),
  };
}

/** The project is shared with the world outside, and its history is not. */
function isolationProblem(root: string, storeFolder: string, sockets: readonly string[]): string | undefined {
  const table = (process.platform === "linux" && readIfThere("/proc/self/mountinfo")) || "";
  const mounts = [...table.matchAll(/^\S+ \S+ \S+ (\S+) (\S+) .* - (\S+)/gm)].map(([, source, point, type]) => ({
    point: point!.replaceAll("\\040", " "),
    isShared: (source !== "/" && !/^(?:btrfs|zfs)$/.test(type!)) || /virtiofs|9p|grpcfuse|fakeowner/.test(type!),
  }));
  const isShared = (folder: string): boolean =>
    mounts.findLast(({ point }) => isInside(folder, point))?.isShared === true;
  // Where the editor runs inside too, so does the review.
  if (!isShared(root) || !sockets.every(isShared) || isShared(realPath(storeFolder))) return undefined;
  const outside = `~/.local/state/${NAME}/${path.relative(stateRoot(), storeFolder)}`;
  return `This looks like a container, whose changes cannot be reviewed from outside. Mount ${outside} at ${storeFolder}.`;
}

function writingProblem(storeFolder: string): string | undefined {
  try {
    fs.accessSync(`${ancestorsOf(storeFolder).find((each) => fs.existsSync(each))}/.`, fs.constants.W_OK);
    return undefined;
  } catch (error) {
    return `The history cannot be written, so agents' changes cannot be reviewed: ${messageOf(error)}`;
  }
}

function logFileProblem(): string | undefined {
  try {
    if (debugLogFile() !== undefined) fs.appendFileSync(debugLogFile()!, "", { mode: 0o600 });
    return undefined;
  } catch (error) {
    return `The log file cannot be written: ${messageOf(error)}`;
  }
}

async function ripgrepProblem(): Promise<string | undefined> {
  const search = { pattern: "a", literal: true, ignoreCase: false, context: 0, maxPerFile: 1 };
  try {
    return (await searchOne(search, Buffer.from("a"), new AbortController().signal))
      ? undefined
      : "ripgrep finds nothing. Install again.";
  } catch (error) {
    return `ripgrep does not run, so grep will fail. Install again, with optional dependencies. (${messageOf(error)})`;
  }
}

function describe(diagnosis: Diagnosis): string {
  const {
    version,
    roots,
    config_file,
    followed_config_files: followed,
    settings,
    editors,
    hosts,
    problems,
  } = diagnosis;
  const absence = followed.length > 0 ? " does not exist" : " does not exist, so these are the defaults";
  const values = (record: object, indent: string): string[] =>
    Object.entries(record).map(([key, value]) => `${indent}${key}: ${JSON.stringify(value)}`);
  const isNear = ({ roots: theirs }: EditorReport): boolean =>
    theirs.some((a) => roots.some((b) => isInside(a, b) || isInside(b, a)));
  return [
    `${NAME} ${version} on Node ${process.versions.node}, in ${roots.join(", ")}`,
    "",
    ...(problems.length > 0
      ? ["To fix:", ...problems.map((problem) => `  ${problem}`)]
      : [
          editors.some(isNear)
            ? "Nothing to fix."
            : "Nothing to fix, unless an editor is open here. Then this process cannot see it: it has another HOME, or is in a sandbox.",
        ]),
    "",
    `Editors found: ${editors.length}`,
    ...editors.flatMap((editor) => [
      `  ${editor.name} (server process ${editor.pid}): ${editor.unreachable ?? "answers"}`,
      `    roots: ${editor.roots.join(", ") || "none"}`,
      `    open files: ${editor.open_files}; unsaved: ${editor.unsaved_files.join(", ") || "none"}`,
      ...values(editor.rules, "    "),
    ]),
    ...(editors.some(isNear)
      ? []
      : [`  None has this workspace open, so edits go to the disk. To connect one, see "${NAME} setup EDITOR".`]),
    "",
    ...describeHosts(hosts),
    "",
    `This repository's history, which is the folder to mount in a container: ${diagnosis.change_log}`,
    `Log file: ${diagnosis.log_file ?? `off (turn it on with the setting logFile, --log-file or ${LOG_VARIABLE})`}`,
    "",
    `Settings (${config_file}${fs.existsSync(config_file) ? "" : absence}):`,
    ...followed.map((file) => `  (The rules in ${file} also apply.)`),
    ...values(settings, "  "),
  ].join("\n");
}
