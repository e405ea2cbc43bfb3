import fs from "node:fs";
import path from "node:path";
import { messageOf, Refusal } from "../text/refusal.ts";
import { realPath } from "../platform/paths.ts";
import { parseSettings, type Settings, type SettingsLayer } from "./settings.ts";
import { isMissing } from "../platform/system-error.ts";

/** The user's `config.json`. */
export class ConfigFile {
  readonly path: string;
  private text = "";
  private layer: SettingsLayer = { values: {}, problems: [] };

  constructor(file: string) {
    this.path = file;
  }

  /** Returns the same object until the file changes. While it is broken, the last good values stay in force. */
  read(): SettingsLayer {
    try {
      const text = this.readText();
      if (text !== this.text) this.layer = parseSettings(parseJson(text), this.path);
      this.text = text;
    } catch (error) {
      const problem = `${this.path} cannot be read: ${messageOf(error)}`;
      if (this.text !== problem) this.layer = { values: this.layer.values, problems: [problem] };
      this.text = problem;
    }
    return this.layer;
  }

  /** Keeps every other key, known or not, and never overwrites a file that it cannot read. */
  store(values: Partial<Settings>): void {
    try {
      const stored = parseJson(this.readText());
      if (typeof stored !== "object" || Array.isArray(stored)) throw new Error("it does not hold an object");
      const target = realPath(this.path);
      const temporary = `${target}.${process.pid}`;
      fs.mkdirSync(path.dirname(target), { recursive: true });
      fs.writeFileSync(temporary, `${JSON.stringify({ ...stored, ...values }, null, 2)}\n`, { flush: true });
      fs.renameSync(temporary, target);
    } catch (error) {
      throw new Refusal("E_IO", `The setting was not stored in ${this.path}: ${messageOf(error)}`);
    }
  }

  private readText(): string {
    try {
      // Most users have no file, and asking is far cheaper than failing.
      return fs.statSync(this.path, { throwIfNoEntry: false })
        ? new TextDecoder().decode(fs.readFileSync(this.path))
        : "";
    } catch (error) {
      if (isMissing(error)) return "";
      throw error;
    }
  }
}

const parseJson = (text: string): unknown => (text.trim() === "" ? {} : JSON.parse(text));
