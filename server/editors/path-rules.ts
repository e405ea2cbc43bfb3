import type { Policy } from "../config/policy.ts";
import { type FilePath, resolvePath } from "../platform/paths.ts";
import { Refusal } from "../text/refusal.ts";
import type { RunningEditors } from "./running-editors.ts";

/** This process's policy together with those of the running editors. The strictest wins. */
export class PathRules {
  readonly policy: Policy;
  private readonly editors: RunningEditors;

  constructor(policy: Policy, editors: RunningEditors) {
    this.policy = policy;
    this.editors = editors;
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
    if (this.denies(file))
      throw new Refusal("E_FORBIDDEN", "The person has excluded this file with denyPaths.").about(input);
    return file;
  }

  admits(real: string): boolean {
    return this.policy.admits(real, this.editors.own?.openFiles().has(real) ?? false);
  }

  denies(file: Pick<FilePath, "real" | "given">): boolean {
    return this.policy.denies(file) || this.editors.of(file.real).some(({ policy }) => policy.denies(file));
  }

  scans(file: FilePath): boolean {
    return this.policy.scans(file) || this.editors.of(file.real).some(({ policy }) => policy.scans(file));
  }
}
