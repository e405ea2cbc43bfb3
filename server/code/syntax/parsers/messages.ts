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

export interface Question {
  readonly dialect: Dialect;
  /** With LF endings and no BOM. */
  readonly text: string;
}

export interface Answer {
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
