// The mistakes that the syntax study seeds, and the parsers that judge them. The check uses none of these parsers.
import { spawnSync } from "node:child_process";
import { transformSync } from "esbuild";
import { parsers as babel } from "prettier/plugins/babel";
import { parsers as typescript } from "prettier/plugins/typescript";

const COMMENT = /^\s*(?:\/\/|\/?\*|#)/;

/** Changes one of the lines that fit. A change that gives nothing deletes the line. */
const onOneLine = (fits, change) => (lines, seed) => {
  const candidates = lines.flatMap((line, i) => (fits.test(line.trimEnd()) && !COMMENT.test(line) ? [i] : []));
  if (candidates.length === 0) return undefined;
  const i = candidates[seed % candidates.length];
  return { line: i + 1, text: lines.toSpliced(i, 1, ...change(lines[i])).join("\n") };
};

const withoutLast = (character) => (line) => {
  const at = line.lastIndexOf(character);
  return [line.slice(0, at) + line.slice(at + 1)];
};

const CLOSER = /^\s*(?:[)\]}]+[;,]?|end|fi|done|esac)$/;

export const BREAKAGES = {
  "closing line lost": onOneLine(CLOSER, () => []),
  "closing line doubled": onOneLine(CLOSER, (line) => [line, line]),
  "opening line lost": onOneLine(/^[^}]*\{$/, () => []),
  "parenthesis lost": onOneLine(/^[^"'`#/]*\([^"'`#/]*\)[;:]?$/, withoutLast(")")),
  "quote lost": onOneLine(/^[^"'`#/]*"[^"]+"[^"]*$/, withoutLast('"')),
  "comma lost": onOneLine(/,$/, withoutLast(",")),
  "semicolon lost": onOneLine(/;$/, withoutLast(";")),
  "colon lost": onOneLine(/:$/, withoutLast(":")),
  "one space less": onOneLine(/^ {2,}\S/, (line) => [line.slice(1)]),
  "tab for spaces": onOneLine(/^ {2,}\S/, (line) => [line.replace(/^ +/, "\t")]),
};

/** With no judge at hand, only mistakes that unbalance the text are seeded. */
const UNBALANCING = ["closing line lost", "closing line doubled", "parenthesis lost"];
const ALL = Object.keys(BREAKAGES);

const succeeds = (parse) => async (text, file) => {
  try {
    await parse(text.replace(/^\ufeff/, ""), file);
    return true;
  } catch {
    return false;
  }
};

/** A program that reads the text and exits with 0 if it is valid. One that cannot run stops the study. */
const program =
  (command, ...args) =>
  (input) => {
    const { status, error, stderr } = spawnSync(command, args, { input, encoding: "utf8" });
    if (status === null || /ModuleNotFound/.test(stderr)) throw new Error(`${command}: ${error?.message ?? stderr}`);
    return status === 0;
  };

const python = (code) => program("python3", "-c", `import sys\ntext = sys.stdin.buffer.read()\n${code}`);

function parseCss(text) {
  const { warnings } = transformSync(text, { loader: "css", logLevel: "silent" });
  if (warnings.some(({ id }) => id === "css-syntax-error")) throw new Error("Invalid CSS");
}

const language = (name, extensions, accepts) => ({
  name,
  extensions: extensions.split(" "),
  accepts,
  breakages: accepts ? ALL : UNBALANCING,
});

export const LANGUAGES = [
  language(
    "JavaScript",
    "js mjs cjs jsx",
    succeeds((text) => babel.babel.parse(text, {})),
  ),
  language(
    "TypeScript",
    "ts mts cts tsx",
    succeeds((text, filepath) => typescript.typescript.parse(text, { filepath })),
  ),
  language("Python", "py pyi", python("compile(text, 'file', 'exec')")),
  language(
    "JSON",
    "json ipynb",
    succeeds((text) => JSON.parse(text)),
  ),
  language("YAML", "yaml yml", python("import yaml\nlist(yaml.compose_all(text))")),
  language("TOML", "toml", python("import tomllib\ntomllib.loads(text.decode())")),
  language("CSS", "css", succeeds(parseCss)),
  language("Go", "go"),
  language("Rust", "rs"),
  language("Java", "java"),
  language("C++", "cpp cc cxx hpp"),
  language("C#", "cs"),
  language("Ruby", "rb"),
  language("PHP", "php"),
  language("Bash", "sh bash", program("bash", "-O", "extglob", "-n")),
];
