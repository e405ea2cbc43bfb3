import { parse, TomlError } from "smol-toml";
import type { ParseError } from "./messages.ts";

export function tomlError(text: string): ParseError | undefined {
  try {
    parse(text, { integersAsBigInt: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const offset = text.split("\n", error.line - 1).reduce((sum, { length }) => sum + length + 1, error.column - 1);
    return { offset, reason: error.message.replace("Invalid TOML document: ", "") };
  }
}
