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
  private readonly layers: unknown[] = [];

  load(folder: string, ...names: string[]): void {
    for (const file of names.map((name) => path.join(folder, name)).filter((each) => fs.existsSync(each))) {
      try {
        const text = new TextDecoder().decode(fs.readFileSync(file));
        const errors: ParseError[] = [];
        const options = { allowTrailingComma: true, allowEmptyContent: true };
        this.layers.push(file.endsWith(".toml") ? parseToml(text) : parseJsonc(text, errors, options));
        if (errors.length > 0) this.unreadable.push(file);
      } catch (error) {
        swallow(error);
        this.unreadable.push(file);
      }
    }
  }

  /** None if there is no such file. */
  linesOf(file: string): string[] {
    try {
      return fs.existsSync(file) ? new TextDecoder().decode(fs.readFileSync(file)).split(/\r?\n/) : [];
    } catch (error) {
      swallow(error);
      this.unreadable.push(file);
      return [];
    }
  }

  /** From every file that has one. */
  values(...keys: string[]): unknown[] {
    return this.layers.map((layer) => keys.reduce(fieldOf, layer)).filter((value) => value !== undefined);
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

const fieldOf = (value: unknown, key: string): unknown =>
  typeof value === "object" && value !== null ? Reflect.get(value, key) : undefined;
