export type Dialect =
  | "javascript"
  | "typescript"
  | "tsx"
  | "typescript-declarations"
  | "python"
  | "json"
  | "strict-json"
  | "jsonc"
  | "yaml"
  | "toml"
  | "css";

export interface ParseRequest {
  readonly dialect: Dialect;
  /** With LF endings and no BOM. */
  readonly text: string;
}

export interface ParseResult {
  readonly error?: ParseError;
  /** The parser did not load, or gave up. */
  readonly failed?: true;
}

export interface ParseError {
  /** In UTF-16 units. */
  readonly offset: number;
  readonly reason: string;
  /** Some tools that read this kind of file accept the text. */
  readonly tolerated?: boolean;
}

export function lineAround(text: string, offset: number): string {
  const end = text.indexOf("\n", offset);
  return text.slice(text.lastIndexOf("\n", offset - 1) + 1, end < 0 ? undefined : end);
}

/** Rows count from 1. */
export const startOfRow = (text: string, row: number, ending: RegExp = /\n/): number =>
  text.split(ending, row - 1).reduce((sum, { length }) => sum + length + 1, 0);
