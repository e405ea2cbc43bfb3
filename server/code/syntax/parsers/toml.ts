import { parse, TomlError } from "smol-toml";
import type { ParseError } from "./messages.ts";
import { startOfRow } from "./positions.ts";

export function tomlError(text: string): ParseError | undefined {
  try {
    parse(text, { integersAsBigInt: true });
    return undefined;
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const offset = startOfRow(text, error.line);
    return { offset, reason: error.message.replace("Invalid TOML document: ", "") };
  }
}
