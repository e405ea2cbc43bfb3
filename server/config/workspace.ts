import { EventEmitter } from "node:events";
import { ConfigFile } from "./config-file.ts";
import { configFile } from "../platform/folders.ts";
import { Policy } from "./policy.ts";
import { DEFAULT_SETTINGS, parseSettings, type Settings, type SettingsLayer } from "./settings.ts";

export interface WorkspaceState {
  readonly settings: Settings;
  readonly policy: Policy;
  readonly problems: readonly string[];
}

type EditorSource = "initializationOptions" | "the hashline settings";

/** The roots and the settings in force. Emits "change" when either does. */
export class Workspace extends EventEmitter<{ change: [WorkspaceState] }> {
  readonly configFile: ConfigFile = new ConfigFile(configFile());
  private roots: readonly string[];
  private fileLayer: SettingsLayer;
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
    this.fileLayer = this.configFile.read();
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
    const layer = this.configFile.read();
    if (layer !== this.fileLayer) {
      this.fileLayer = layer;
      this.update();
    }
    return this.state;
  }

  setRoots(roots: readonly string[]): void {
    this.roots = roots;
    this.update();
  }

  /** For a front end whose clients need other defaults. The person's settings still win. */
  setDefaults(values: Partial<Settings>): void {
    this.defaults = { ...DEFAULT_SETTINGS, ...values };
    this.update();
  }

  configure(source: EditorSource, input: unknown): void {
    this.editorLayers.set(source, parseSettings(input, source));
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
      JSON.stringify([settings, policy.roots, problems]);
    if (describe(earlier) !== describe(this.state)) this.emit("change", this.state);
  }

  private compute(): WorkspaceState {
    const layers = [this.fileLayer, ...this.editorLayers.values()];
    const configured: Settings = Object.assign({}, this.defaults, ...layers.map(({ values }) => values));
    const [was, now] = [new Map(Object.entries(this.configured)), new Map(Object.entries(configured))];
    this.toggled = Object.fromEntries(Object.entries(this.toggled).filter(([key]) => was.get(key) === now.get(key)));
    this.configured = configured;
    const settings = { ...configured, ...this.toggled };
    return { settings, policy: new Policy(this.roots, settings), problems: layers.flatMap(({ problems }) => problems) };
  }
}
