// The program that parser-process.ts starts. It answers each question with the text's first error.
import { cssError, jsonError, tomlError, yamlError } from "./data.ts";
import type { Dialect, ParseError, ParseRequest, ParseResult } from "./messages.ts";
import { pythonError } from "./python.ts";
import { javascriptError, typescriptError } from "./script.ts";

type Parser = (text: string) => ParseError | undefined | Promise<ParseError | undefined>;

const PARSERS: Record<Dialect, Parser> = {
  javascript: javascriptError,
  typescript: (text) => typescriptError(text, "ts"),
  tsx: (text) => typescriptError(text, "tsx"),
  "typescript-declarations": (text) => typescriptError(text, "dts"),
  python: pythonError,
  json: (text) => jsonError(text, "tolerated"),
  "strict-json": (text) => jsonError(text, "forbidden"),
  jsonc: (text) => jsonError(text, "allowed"),
  yaml: yamlError,
  toml: tomlError,
  css: cssError,
};

async function answer({ dialect, text }: ParseRequest): Promise<ParseResult> {
  try {
    return { error: await PARSERS[dialect](text) };
  } catch (error) {
    // WebAssembly that trapped or ran out of stack is left in no known state.
    if (error instanceof Error && /^(?:Range|Runtime)Error$/.test(error.name)) process.exit(1);
    return { failed: true };
  }
}

process.on("message", (question: ParseRequest) => void answer(question).then((reply) => process.send?.(reply)));
// An orderly exit would wait for a native parse that may never end.
process.on("disconnect", () => process.kill(process.pid, "SIGKILL"));
