import path from "node:path";
import { C_SHARP, CPP } from "./declarations/c-family.ts";
import { BASH, GO, JAVA, PHP, PYTHON, RUBY, RUST } from "./declarations/others.ts";
import type { DeclarationRules } from "./declarations/rules.ts";
import { FLOW, SCRIPT } from "./declarations/script.ts";
import type { Lines } from "../../text/lines.ts";
import type { Span } from "../../text/span.ts";

export interface Grammar {
  /** Names the file `tree-sitter-NAME.wasm`. */
  readonly name: string;
  readonly extensions: readonly string[];
  /** Without them, there is no outline. */
  readonly declarations?: DeclarationRules;
  /** The grammar is only a near fit, so its parse errors mean nothing. */
  readonly approximate?: boolean;
  /** For outlines of files that have types, which this grammar lacks. */
  readonly typed?: Grammar;
  /** Lines that close a block. Where there is none to close, the grammar takes them for a name. */
  readonly closers?: RegExp;
}

const grammar = (name: string, extensions: string, declarations?: DeclarationRules): Grammar => ({
  name,
  extensions: extensions.split(" "),
  declarations,
});

const GRAMMARS: readonly Grammar[] = [
  grammar("typescript", "ts mts cts", SCRIPT),
  grammar("tsx", "tsx", SCRIPT),
  { ...grammar("javascript", "js mjs cjs jsx", SCRIPT), typed: grammar("tsx", "", FLOW) },
  grammar("python", "py pyi pyw", PYTHON),
  grammar("go", "go", GO),
  grammar("rust", "rs", RUST),
  grammar("java", "java", JAVA),
  grammar("cpp", "cpp cc cxx hpp hh hxx", CPP),
  { ...grammar("cpp", "c h", CPP), approximate: true },
  grammar("c-sharp", "cs", C_SHARP),
  { ...grammar("ruby", "rb rake", RUBY), closers: /^[ \t]*end$/gm },
  grammar("php", "php", PHP),
  { ...grammar("bash", "sh bash", BASH), closers: /^[ \t]*(?:fi|done|esac|\})$/gm },
  grammar("css", "css"),
];

export function grammarFor(file: string): Grammar | undefined {
  const extension = path.extname(file).slice(1).toLowerCase();
  return GRAMMARS.find(({ extensions }) => extensions.includes(extension));
}

export const outlinedExtensions = (): string[] =>
  GRAMMARS.flatMap(({ extensions, declarations }) => (declarations ? extensions : []));

/** The text as parsers get it: no BOM, and LF after every line, since an alignment ignores endings. */
export function sourceOf(lines: Lines, span: Span = lines.all): string {
  const text = lines.raw(span).toString().replaceAll("\r\n", "\n");
  return text === "" || text.endsWith("\n") ? text : `${text}\n`;
}
