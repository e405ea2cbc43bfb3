import fs from "node:fs";
import path from "node:path";
import {
  applyEdits,
  getNodeValue,
  modify,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";
import { sleepSync } from "../platform/deadline.ts";
import { utf16Encoding } from "../text/encoding.ts";
import { messageOf, Refusal } from "../text/refusal.ts";
import { statOf } from "../platform/disk-file.ts";
import { ancestorsOf, realPath } from "../platform/paths.ts";
import { isRule, NO_SETTINGS, parseSettings, type Settings, type SettingsLayer } from "./settings.ts";

const SAVE_GAP_MS = 100;

/** A `config.json`, which may have comments and trailing commas. */
export class ConfigFile {
  readonly path: string;
  /** As of the last `read`. */
  exists = false;
  /** Changes whenever the file does, or the reason that it cannot be read. */
  private source = "";
  private layer: SettingsLayer = NO_SETTINGS;
  private lastGood: Partial<Settings> | undefined;

  constructor(file: string) {
    this.path = file;
  }

  /** Returns the same object until the file changes. While it is broken, the last good values stay in force. */
  read(): SettingsLayer {
    let source: string | undefined;
    try {
      const text = this.readText();
      source = `${this.exists}:${text}`;
      if (source !== this.source) this.layer = this.parse(text);
    } catch (error) {
      const problem = `${this.path} cannot be read: ${messageOf(error)}.`;
      source ??= problem;
      if (source !== this.source) this.layer = this.broken(problem);
    }
    this.source = source;
    return this.layer;
  }

  /** Keeps comments and every other key, known or not, and never overwrites a file that it cannot read. */
  store(values: Partial<Settings>): void {
    try {
      const target = realPath(this.path);
      let text = statOf(target) ? this.readText() : "";
      if (!treeOf(text)) text += `${text === "" || text.endsWith("\n") ? "" : "\n"}{}\n`;
      const formattingOptions = { insertSpaces: !/^\t/m.test(text), tabSize: /^ +(?=")/m.exec(text)?.[0].length ?? 2 };
      for (const [key, value] of Object.entries(values)) {
        // Put last, a new key would come between the last value and the comment on it.
        const edits = modify(text, [key], value, { formattingOptions, getInsertionIndex: () => 0 });
        text = applyEdits(text, edits);
      }
      const temporary = `${target}.${process.pid}`;
      fs.mkdirSync(path.dirname(target), { recursive: true });
      fs.writeFileSync(temporary, text, { flush: true, mode: Number(statOf(target)?.mode ?? 0o666) & 0o777 });
      fs.renameSync(temporary, target);
    } catch (error) {
      throw new Refusal("E_IO", `The setting was not stored in ${this.path}: ${messageOf(error)}`);
    }
  }

  private parse(text: string): SettingsLayer {
    // An editor that saves in place empties the file first.
    if (text.trim() === "" && this.exists && this.lastGood)
      throw new Error("it is empty (write {} to have no settings)");
    const tree = this.exists ? treeOf(text) : undefined;
    const layer = tree ? parseSettings(getNodeValue(tree), this.path, this.lastGood) : NO_SETTINGS;
    // Having had no rules is nothing to fall back on: the person may be writing their first.
    if (layer.faults.length === 0) this.lastGood = Object.keys(layer.values).some(isRule) ? layer.values : undefined;
    return layer;
  }

  private broken(problem: string): SettingsLayer {
    return this.lastGood
      ? { values: this.lastGood, problems: [`${problem} Its last good settings still hold.`], faults: [] }
      : { values: this.layer.values, problems: [], faults: [problem] };
  }

  private readText(): string {
    // An editor that saves by way of a backup renames the file away first.
    if (this.lastGood && !statOf(this.path)) sleepSync(SAVE_GAP_MS);
    this.exists = true;
    // Most users have no file, and asking is far cheaper than failing. A link to nothing is a file that went missing.
    this.exists = statOf(this.path) !== undefined || isBehindDanglingLink(this.path);
    if (!this.exists) return "";
    const bytes = fs.readFileSync(this.path);
    return new TextDecoder(utf16Encoding(bytes), { fatal: true }).decode(bytes);
  }
}

function isBehindDanglingLink(missing: string): boolean {
  const nearest = ancestorsOf(path.dirname(missing)).find(statOf);
  return nearest !== undefined && !fs.existsSync(nearest);
}

/** Nothing for a file that holds no settings. Throws where some could be misread. */
function treeOf(text: string): Node | undefined {
  const errors: ParseError[] = [];
  const tree = parseTree(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const at = (offset: number): string => {
    const lines = text.slice(0, offset).split(/\r\n?|\n/);
    return `line ${lines.length}, column ${lines.at(-1)!.length + 1}`;
  };
  const [first] = errors;
  if (first) {
    const words = printParseErrorCode(first.error).replaceAll(/\B[A-Z]/g, " $&");
    throw new Error(`${words.toLowerCase()} at ${at(first.offset)}`);
  }
  if (!tree || (tree.type !== "object" && /^(null|\[\])$/.test(text.trim()))) return tree;
  if (tree.type !== "object") throw new Error("it does not hold an object");

  const keys = (tree.children ?? []).map(({ children }) => children![0]!).filter(({ value }) => isRule(value));
  const again = keys.find(({ value }, index) => keys.findIndex((key) => key.value === value) < index);
  if (again)
    throw new Error(`"${again.value}" is set a second time at ${at(again.offset)}, which would drop the first`);
  return tree;
}
