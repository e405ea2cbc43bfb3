import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { parse, type TomlTable } from "smol-toml";
import { messageOf } from "../../text/refusal.ts";
import { NAME } from "../../platform/version.ts";
import { isMissing } from "../../platform/system-error.ts";
import { shellWord } from "./installation.ts";
import { print } from "./output.ts";
import { builtInLanguages, SetupError } from "./setup-helix-builtin.ts";
import { type Choice, languageTables } from "./setup-helix-languages.ts";
import { swallow } from "../../platform/debug-log.ts";

const BEGIN = `# Begin ${NAME}. Each list of servers here replaces any above it for that language.
# After upgrading Helix or moving Node, delete this block and run "${NAME} setup helix" again.`;
const AUTO_SAVE = "\n[editor.auto-save.after-delay]\nenable = true\ntimeout = 100\n";
const END = `# End ${NAME}.`;

/** Standard output is TOML to append to languages.toml, and standard error says the rest. Returns the exit status. */
export function setUpHelix(command: readonly string[], clientFolder: string, choice: Choice): number {
  const languagesFile = path.join(configFolder(), "languages.toml");
  try {
    const addition = additionTo(languagesFile, command, choice);
    const editorConfig = fs
      .readFileSync(path.join(clientFolder, "config.toml"), "utf8")
      .replace(choice.showsAnchors ? "" : /^\[editor\.lsp\][^[]*/, "")
      .replace(`":sh ${NAME} changes"`, () =>
        JSON.stringify(`:sh ${command.slice(0, -1).map(shellWord).join(" ").replaceAll("%", "%%")} changes`),
      )
      .concat(choice.autoSaves ? AUTO_SAVE : "");
    process.stdout.write(addition);
    print(process.stderr, instructions(languagesFile, addition, editorConfig, choice));
    return 0;
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    print(process.stderr, `${NAME}: ${error.message}`);
    return 1;
  }
}

function configFolder(): string {
  const isWindows = process.platform === "win32";
  const base = process.env[isWindows ? "APPDATA" : "XDG_CONFIG_HOME"] ?? "";
  return path.join(path.isAbsolute(base) ? base : path.join(os.homedir(), ".config"), "helix");
}

function additionTo(file: string, command: readonly string[], choice: Choice): string {
  const { text, config } = readUserLanguages(file);
  const tables = languageTables(builtInLanguages(), config, command, choice);
  if (tables.length === 0) return "";
  const addition = `\n${[BEGIN, ...tables, END].join("\n\n")}\n`;
  try {
    parse(text + addition);
  } catch (error) {
    swallow(error);
    throw new SetupError(
      `Nothing can be appended to ${file}, because it gives "language" or "language-server" as an inline value. ` +
        "Write them as [[language]] and [language-server.NAME] tables, then run this again.",
    );
  }
  return addition;
}

function readUserLanguages(file: string): { text: string; config: TomlTable } {
  try {
    const text = fs.readFileSync(file, "utf8");
    return { text, config: parse(text) };
  } catch (error) {
    if (isMissing(error)) return { text: "", config: {} };
    throw new SetupError(`Fix ${file} first, so that your own servers can be kept. ${messageOf(error).trimEnd()}`);
  }
}

function instructions(
  languagesFile: string,
  addition: string,
  editorConfig: string,
  { languages, showsAnchors, autoSaves }: Choice,
): string {
  const folder = path.dirname(languagesFile);
  const firstStep = addition
    ? `Append this command's output to languages.toml, unless you just did. It adds the
   server to each language and keeps the servers that the language has now.

     mkdir -p ${shellWord(folder)}
     ${NAME} setup helix ${[...languages, ...(showsAnchors ? [] : ["--no-anchors"]), ...(autoSaves ? ["--auto-save"] : []), ">>"].join(" ")} ${shellWord(languagesFile)}`
    : `${languagesFile} already has the server for every language.`;
  return `
1. ${firstStep}

2. Add these lines to ${path.join(folder, "config.toml")}. If it has one of the
   tables already, put the keys there.${autoSaves ? ABOUT_FOCUS_LOST : ""}

${editorConfig.replaceAll(/^(?=.)/gm, "     ")}
3. Restart Helix.

Space A then lists the agents' changes. Helix starts no server until a file is open, so
after "hx ." use Space V.
${autoSaves ? ABOUT_AUTO_SAVE : ABOUT_WRITING}${showsAnchors ? ABOUT_ANCHORS : ""}${languages.length > 0 ? ABOUT_SERVERS : ABOUT_LANGUAGES}`;
}

const ABOUT_FOCUS_LOST = ` If it has "auto-save = true", change that to
   "auto-save.focus-lost = true", which means the same.`;
const ABOUT_AUTO_SAVE = `
Auto-save saves your own typing too, slips included, whenever you leave insert mode.
`;
const ABOUT_WRITING = `
An agent's edit goes to the buffer and to the disk, and your typing stays unsaved. Helix then
saves only with :w!, which loses nothing. If you use auto-save, run this with --auto-save.
`;
const ABOUT_ANCHORS = `
Helix shows only the first server's inlay hints, so type hints come beside the anchors from
a second copy of the language's server. --no-anchors does without the anchors and that copy.
`;
const ABOUT_LANGUAGES = `
Name your languages, as in "setup helix rust go", for a shorter block. Agents then also get
errors from those languages' servers.`;
const ABOUT_SERVERS = `
"languageServers" starts a second copy of your installed language servers, so that agents
get their errors. They run outside an agent's sandbox, and some run the project's build scripts.`;
