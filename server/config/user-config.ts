import { configFile, defaultConfigFile } from "../platform/folders.ts";
import { messageOf } from "../text/refusal.ts";
import { ConfigFile } from "./config-file.ts";
import { leavePointer, pointedConfigFiles, removePointer } from "./config-pointers.ts";
import { isRule, NO_SETTINGS, type SettingsLayer } from "./settings.ts";

export interface StoredSettings {
  readonly own: SettingsLayer;
  /** From the config files that other runs found under `XDG_CONFIG_HOME`. They may add rules, and never lift one. */
  readonly followed: ReadonlyMap<string, SettingsLayer>;
  /** What went wrong with the pointers themselves. */
  readonly pointers: SettingsLayer;
}

/** All the config files that bind this process. */
export class UserConfig {
  readonly file: ConfigFile = new ConfigFile(configFile());
  private readonly isUnderXdg = this.file.path !== defaultConfigFile();
  private readonly others = new Map<string, ConfigFile>();

  read(): StoredSettings {
    const own = this.file.read();
    if (this.isUnderXdg && this.file.exists) return { own, followed: new Map(), pointers: this.pointAtOwn(own) };
    if (this.isUnderXdg) removePointer(this.file.path);
    try {
      return { own, ...this.follow() };
    } catch (error) {
      return { own, followed: new Map(), pointers: { ...NO_SETTINGS, faults: [messageOf(error)] } };
    }
  }

  private pointAtOwn({ values }: SettingsLayer): SettingsLayer {
    try {
      leavePointer(this.file.path);
      return NO_SETTINGS;
    } catch (error) {
      const problem = `An agent that lacks XDG_CONFIG_HOME will miss the rules in ${this.file.path}: ${messageOf(error)}.`;
      return Object.keys(values).some(isRule) ? { ...NO_SETTINGS, problems: [problem] } : NO_SETTINGS;
    }
  }

  private follow(): Omit<StoredSettings, "own"> {
    const followed = new Map<string, SettingsLayer>();
    const problems: string[] = [];
    for (const { pointer, file } of pointedConfigFiles()) {
      const other = this.others.get(file) ?? new ConfigFile(file);
      this.others.set(file, other);
      const layer = other.read();
      if (other.exists) followed.set(file, layer);
      else problems.push(`${file} is gone, and its rules with it. If that is meant, delete ${pointer}.`);
    }
    return { followed, pointers: problems.length > 0 ? { ...NO_SETTINGS, problems } : NO_SETTINGS };
  }
}
