import fs from "node:fs";
import path from "node:path";
import { parse as parseJsonc, type ParseError } from "jsonc-parser";
import { parse as parseToml } from "smol-toml";
import { NAME } from "../platform/version.ts";
import { swallow } from "../platform/debug-log.ts";

/** One host's settings files, loaded in rising order of precedence. */
export class SettingsFiles {
  /** By name alone: a parser's message may quote a key or a token. */
  readonly unreadable: string[] = [];
  /** Every file that was asked for, whether or not it is there. */
  readonly consulted: string[] = [];
  private readonly layers = new Map<string, unknown>();

  load(folder: string, ...names: string[]): void {
    for (const file of names.map((name) => path.resolve(folder, name))) {
      this.consulted.push(file);
      if (this.layers.has(file) || !fs.existsSync(file)) continue;
      try {
        const text = new TextDecoder().decode(fs.readFileSync(file));
        const errors: ParseError[] = [];
        const options = { allowTrailingComma: true, allowEmptyContent: true };
        this.layers.set(file, file.endsWith(".toml") ? parseToml(text) : parseJsonc(text, errors, options));
        if (errors.length > 0) this.unreadable.push(file);
      } catch (error) {
        swallow(error);
        this.unreadable.push(file);
      }
    }
  }

  /** An option's value: JSON, or a file in one of the folders. */
  loadGiven(value: string, folders: readonly string[]): void {
    if (value.trimStart().startsWith("{"))
      this.layers.set(path.join(folders[0]!, `${this.layers.size}`), parseJsonc(value));
    else for (const folder of folders) this.load(folder, value);
  }

  /** At any depth, in the order of their names. */
  filesIn(folder: string, extension: string): string[] {
    try {
      const names = fs.existsSync(folder) ? fs.readdirSync(folder, { recursive: true, encoding: "utf8" }) : [];
      return names.flatMap((name) => (name.endsWith(extension) ? path.join(folder, name) : [])).toSorted();
    } catch (error) {
      swallow(error);
      this.unreadable.push(folder);
      return [];
    }
  }

  /** None if there is no such file. */
  linesOf(file: string): string[] {
    this.consulted.push(file);
    try {
      return fs.existsSync(file) ? new TextDecoder().decode(fs.readFileSync(file)).split(/\r?\n/) : [];
    } catch (error) {
      swallow(error);
      this.unreadable.push(file);
      return [];
    }
  }

  /** Each file that has a value, with that value. */
  entries(...keys: string[]): [file: string, value: unknown][] {
    return [...this.layers]
      .map(([file, layer]): [string, unknown] => [file, keys.reduce(fieldOf, layer)])
      .filter(([, value]) => value !== undefined);
  }

  values(...keys: string[]): unknown[] {
    return this.entries(...keys).map(([, value]) => value);
  }

  value(...keys: string[]): unknown {
    return this.values(...keys).at(-1);
  }

  /** The servers in a table of MCP servers that run this program and are not switched off. */
  ourEntries(...keys: string[]): unknown[] {
    return this.values(...keys)
      .flatMap((table) => Object.values(table ?? {}))
      .filter((entry) => runsThisProgram(commandOf(entry)) && fieldOf(entry, "enabled") !== false);
  }
}

export const commandOf = (entry: unknown): string[] =>
  [fieldOf(entry, "command"), fieldOf(entry, "args")].flat().filter((word) => typeof word === "string");

/** Another server may have a checkout of this one among its arguments. */
function runsThisProgram([program = "", ...args]: readonly string[]): boolean {
  const isOurs = (word: string): boolean => path.basename(word).startsWith(NAME);
  return (
    isOurs(program) ||
    args.some((word) => word.endsWith(`${NAME}.cjs`)) ||
    (args.join(" ").includes(NAME) && startsMcp(args))
  );
}

/** Also inside a shell's command. */
export const startsMcp = (command: readonly string[]): boolean => command.join(" ").split(" ").includes("mcp");

export const fieldOf = (value: unknown, key: string): unknown =>
  typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;
