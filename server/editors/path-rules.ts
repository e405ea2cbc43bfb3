import type { HostRules } from "../config/host-rules.ts";
import { checkWritable, type Policy } from "../config/policy.ts";
import { statOf } from "../platform/disk-file.ts";
import { type FilePath, resolvePath } from "../platform/paths.ts";
import { about } from "../platform/system-error.ts";
import { Refusal } from "../text/refusal.ts";
import type { Editor } from "./editor.ts";
import type { RunningEditors } from "./running-editors.ts";

/** This process's policy together with those of the running editors and the agent's host. The strictest wins. */
export class PathRules {
  readonly policy: Policy;
  private readonly editors: RunningEditors;
  private readonly host: HostRules | undefined;

  /** Refuses while this process's own rules cannot be read, and so stops every request. */
  constructor(policy: Policy, editors: RunningEditors, host?: HostRules) {
    if (policy.rules.unreadable) throw unknownRules(policy.rules.unreadable);
    this.policy = policy;
    this.editors = editors;
    this.host = host;
  }

  /** Resolves a path and applies the path rules. */
  locate(input: string): FilePath {
    const file = resolvePath(input, this.policy.roots[0]);
    if (!this.admits(file.real)) {
      const roots = this.policy.roots.join(", ") || "none, so only open files are allowed";
      throw new Refusal(
        "E_FORBIDDEN",
        `This is outside the workspace (roots: ${roots}). The person can add its folder to allowPaths.`,
      ).about(input);
    }
    requireKnownRules(this.editors.of(file.real));
    const [asFile, asFolder] = [this.denies(file), this.denies(file, true)];
    const isFolder = asFile !== asFolder && statOf(file.real)?.isDirectory() === true;
    if (!(isFolder ? asFolder : asFile)) return file;
    const reason = this.host?.(file, "read", isFolder) ?? "The person has excluded this file with denyPaths.";
    throw new Refusal("E_FORBIDDEN", reason).about(input);
  }

  /** Refuses unless a file that may be read may also be changed. */
  checkWritable(file: FilePath): FilePath {
    about(file.shown, () => checkWritable(file));
    const reason = this.host?.(file, "write");
    if (reason === undefined) return file;
    throw new Refusal("E_FORBIDDEN", `${reason} Ask the person to change it.`).about(file.shown);
  }

  admits(real: string): boolean {
    return this.policy.admits(real, this.editors.own?.openFiles().has(real) ?? false);
  }

  /** Whether this process may show the file. */
  allows(real: string): boolean {
    return this.admits(real) && !this.denies({ real, given: real });
  }

  denies(file: Pick<FilePath, "real" | "given">, isFolder = false): boolean {
    const deniedBy = ({ policy }: { policy: Policy }): boolean => policy.denies(file, isFolder);
    return (
      deniedBy(this) || this.editors.of(file.real).some(deniedBy) || this.host?.(file, "read", isFolder) !== undefined
    );
  }

  /** Refuses if an editor whose rules cannot be read has a say over files beneath the folder. */
  requireKnownBeneath(folder: string): void {
    requireKnownRules(this.editors.all.filter(({ policy }) => policy.reachesInto(folder)));
  }

  scans(file: FilePath): boolean {
    return this.policy.scans(file) || this.editors.of(file.real).some(({ policy }) => policy.scans(file));
  }
}

function requireKnownRules(editors: readonly Editor[]): void {
  const editor = editors.find(({ policy }) => policy.rules.unreadable);
  if (editor) throw unknownRules(`In ${editor.name}, ${editor.policy.rules.unreadable}`);
}

const unknownRules = (reason: string): Refusal =>
  new Refusal("E_SETTINGS", `${reason} Nothing is read or changed while a rule is unknown. Ask the person to fix it.`);
