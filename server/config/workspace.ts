import { EventEmitter } from "node:events";
import { isDeepStrictEqual } from "node:util";
import { followLogSetting } from "../platform/debug-log.ts";
import { expandHome } from "../platform/paths.ts";
import type { ConfigFile } from "./config-file.ts";
import { Policy, type PolicyRules } from "./policy.ts";
import { DEFAULT_SETTINGS, isRule, parseSettings, type Settings, type SettingsLayer } from "./settings.ts";
import { type StoredSettings, UserConfig } from "./user-config.ts";

export interface WorkspaceState {
  readonly settings: Settings;
  readonly policy: Policy;
  readonly problems: readonly string[];
  /** The config files that bind this process through a pointer. */
  readonly followedFiles: readonly string[];
}

type EditorSource = "initializationOptions" | "the hashline settings";

/** The roots and the settings in force. Emits "change" when either does. */
export class Workspace extends EventEmitter<{ change: [WorkspaceState] }> {
  private readonly userConfig = new UserConfig();
  readonly configFile: ConfigFile = this.userConfig.file;
  private roots: readonly string[];
  private stored: StoredSettings;
  /** In rising order of precedence, since the server is initialized before it is configured. */
  private readonly editorLayers = new Map<EditorSource, SettingsLayer>();
  private defaults: Settings = DEFAULT_SETTINGS;
  private configured: Settings = DEFAULT_SETTINGS;
  /** A toggle lasts until its setting is next changed in the configuration. */
  private toggled: Partial<Settings> = {};
  private state: WorkspaceState;

  /** The roots are real paths. */
  constructor(roots: readonly string[]) {
    super();
    this.roots = roots;
    this.stored = this.userConfig.read();
    this.state = this.compute();
  }

  /** As of the last `current`, for paths too hot to look at the config file. */
  get settings(): Settings {
    return this.state.settings;
  }

  get policy(): Policy {
    return this.state.policy;
  }

  /** Looks at the config file each time, so that a change to it holds from the next request on. */
  current(): WorkspaceState {
    const stored = this.userConfig.read();
    if (!isDeepStrictEqual(stored, this.stored)) {
      this.stored = stored;
      this.update();
    }
    return this.state;
  }

  setRoots(roots: readonly string[]): void {
    if (isDeepStrictEqual(roots, this.roots)) return;
    this.roots = roots;
    this.update();
  }

  /** For a front end whose clients need other defaults. The person's settings still win. */
  setDefaults(values: Partial<Settings>): void {
    const defaults = { ...DEFAULT_SETTINGS, ...values };
    if (isDeepStrictEqual(defaults, this.defaults)) return;
    this.defaults = defaults;
    this.update();
  }

  configure(source: EditorSource, input: unknown): void {
    // Unlike a list, `confirm` has a strictest value, and an editor has someone at hand to ask.
    const fallback = { ...this.editorLayers.get(source)?.values, confirm: true };
    this.editorLayers.set(source, parseSettings(input, source, fallback));
    this.update();
  }

  toggle(values: Partial<Settings>): void {
    this.current();
    this.toggled = { ...this.toggled, ...values };
    this.update();
  }

  private update(): void {
    const earlier = this.state;
    this.state = this.compute();
    const describe = ({ settings, policy, problems }: WorkspaceState): string =>
      JSON.stringify([settings, policy.roots, policy.rules, problems]);
    if (describe(earlier) !== describe(this.state)) this.emit("change", this.state);
  }

  private compute(): WorkspaceState {
    const { own, followed, pointers } = this.stored;
    const layers = [own, ...this.editorLayers.values()];
    const pointed = [...followed.values()].map(({ values }) => values);
    const configured: Settings = Object.assign(
      {},
      this.defaults,
      ...pointed.map(preferencesIn),
      ...layers.map(({ values }) => values),
    );
    const [was, now] = [new Map(Object.entries(this.configured)), new Map(Object.entries(configured))];
    this.toggled = Object.fromEntries(Object.entries(this.toggled).filter(([key]) => was.get(key) === now.get(key)));
    this.configured = configured;

    const all = [...layers, ...followed.values(), pointers];
    const faults = all.flatMap((layer) => layer.faults);
    const { lists, ...rules } = strictestOf(configured, pointed);
    const settings = { ...configured, ...rules, ...this.toggled };
    followLogSetting(expandHome(settings.logFile));
    return {
      settings,
      policy: new Policy(this.roots, { ...settings, lists, unreadable: faults[0] }),
      problems: [
        ...faults.map((fault) => `${fault} Until that is fixed, agents are refused.`),
        ...all.flatMap(({ problems }) => problems),
      ],
      followedFiles: [...followed.keys()],
    };
  }
}

/** The settings that can neither lift a rule nor open a folder. */
const preferencesIn = (values: Partial<Settings>): Partial<Settings> =>
  Object.fromEntries(Object.entries(values).filter(([key]) => !isRule(key) && key !== "allowPaths"));

function strictestOf(own: Settings, others: readonly Partial<Settings>[]): Partial<PolicyRules> {
  if (others.length === 0) return {};
  const lists = [own, ...others].map(({ denyPaths = [], secretScan = [] }) => ({ denyPaths, secretScan }));
  return {
    lists,
    denyPaths: [...new Set(lists.flatMap(({ denyPaths }) => denyPaths))],
    secretScan: [...new Set(lists.flatMap(({ secretScan }) => secretScan))],
    confirm: own.confirm || others.some(({ confirm }) => confirm),
  };
}
