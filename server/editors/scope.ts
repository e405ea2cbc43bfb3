import type { HostRules } from "../config/host-rules.ts";
import { DEFAULT_SETTINGS, type Settings } from "../config/settings.ts";
import type { WorkspaceState } from "../config/workspace.ts";
import type { Disk } from "../platform/disk.ts";
import type { Warning } from "../text/refusal.ts";
import type { Editor, Editors } from "./editor.ts";
import { PathRules } from "./path-rules.ts";
import { RunningEditors } from "./running-editors.ts";
import { Snapshots } from "./snapshots.ts";

/** The world as one request sees it. */
export interface Scope {
  readonly settings: Settings;
  readonly rules: PathRules;
  readonly editors: RunningEditors;
  readonly snapshots: Snapshots;
  /** Lends the servers of `languageServers` where no editor does. */
  readonly localServers?: Editor;
  /** About the set-up, and so about no file in particular. */
  readonly warnings: readonly Warning[];
}

export async function openScope(
  state: WorkspaceState,
  disk: Disk,
  source: Editors,
  hostRules?: HostRules,
): Promise<Scope> {
  const { editors: others, problem } = await source.discover(state.policy.roots);
  const editors = new RunningEditors(source.own, others);
  const warnings: Warning[] = state.problems.map((message) => ({ code: "W_SETTINGS", message }));
  if (problem)
    warnings.push({ code: "W_EDITOR_UNREACHABLE", message: `Other editors' buffers cannot be used: ${problem}` });
  const rules = new PathRules(state.policy, editors, hostRules);
  return {
    settings: withEditorsChecks(state, others),
    rules,
    editors,
    snapshots: new Snapshots(disk, editors, rules),
    warnings,
  };
}

/** An agent beside an editor takes these two from it. The stricter syntax check holds, as with the rules. */
function withEditorsChecks({ settings, policy }: WorkspaceState, others: readonly Editor[]): Settings {
  const beside = others.filter((editor) => policy.roots.some((root) => editor.policy.reachesInto(root)));
  const checks = beside.flatMap((editor) => editor.checks ?? []);
  if (checks.length === 0) return settings;
  const asked = new Set(checks.map(({ syntaxCheck }) => syntaxCheck));
  const isDefault = settings.syntaxCheck === DEFAULT_SETTINGS.syntaxCheck;
  const syntaxCheck = (["block", "warn", "off"] as const).find(
    (each) => asked.has(each) || (!isDefault && each === settings.syntaxCheck),
  );
  const waits = checks.flatMap(({ diagnosticsWaitMs }) => diagnosticsWaitMs ?? []);
  return {
    ...settings,
    syntaxCheck: syntaxCheck ?? settings.syntaxCheck,
    diagnosticsWaitMs: waits.length > 0 ? Math.max(...waits) : settings.diagnosticsWaitMs,
  };
}
