import type { Settings } from "../config/settings.ts";
import type { WorkspaceState } from "../config/workspace.ts";
import type { Disk } from "../platform/disk.ts";
import type { Warning } from "../text/refusal.ts";
import type { Editors } from "./editor.ts";
import { PathRules } from "./path-rules.ts";
import { RunningEditors } from "./running-editors.ts";
import { Snapshots } from "./snapshots.ts";

/** The world as one request sees it. */
export interface Scope {
  readonly settings: Settings;
  readonly rules: PathRules;
  readonly editors: RunningEditors;
  readonly snapshots: Snapshots;
  /** About the set-up, and so about no file in particular. */
  readonly warnings: readonly Warning[];
}

export async function openScope(state: WorkspaceState, disk: Disk, source: Editors): Promise<Scope> {
  const { editors: others, problem } = await source.discover();
  const editors = new RunningEditors(source.own, others);
  const warnings: Warning[] = state.problems.map((message) => ({ code: "W_SETTINGS", message }));
  if (problem)
    warnings.push({ code: "W_EDITOR_UNREACHABLE", message: `Other editors' buffers cannot be used: ${problem}` });
  const rules = new PathRules(state.policy, editors);
  return {
    settings: state.settings,
    rules,
    editors,
    snapshots: new Snapshots(disk, editors, rules),
    warnings,
  };
}
