import fs from "node:fs";
import path from "node:path";
import { stringify, type TomlTable, type TomlValue } from "smol-toml";
import { isOnPath } from "./installation.ts";
import { SetupError } from "./setup-helix-builtin.ts";

export interface Choice {
  /** None for all. */
  readonly languages: readonly string[];
  readonly showsAnchors: boolean;
  readonly autoSaves: boolean;
}

const SERVER = "hashline";
/** Ten times the auto-save delay that `setup` prints, for a slow disk or a busy machine. */
const AUTO_SAVE_WAIT_MS = 1000;

/**
 * Helix starts no server for a file without a language. A catch-all glob would outrank every extension and shebang,
 * so these are the common names. Helix keeps the name "text" for having no language.
 */
const PLAIN_TEXT = {
  name: "plain-text",
  scope: "text.plain",
  fileTypes: [
    "txt",
    "text",
    ...["README", "LICENSE", "COPYING", "NOTICE", "AUTHORS", "TODO"].map((glob) => ({ glob })),
  ],
};

/**
 * The tables to append to the user's languages.toml. Helix merges entries of one name, even within a file, but
 * replaces their lists of servers; so each entry repeats the list now in force. What is set up already is left out.
 */
export function languageTables(
  builtIn: TomlTable,
  user: TomlTable,
  command: readonly string[],
  choice: Choice,
): string[] {
  const languages = merged([...entriesOf(builtIn), ...entriesOf(user)]);
  const servers = user["language-server"];
  const isNamed = ({ name }: TomlTable): boolean =>
    choice.languages.length === 0 || choice.languages.some((each) => each === name);
  const named = languages.filter(isNamed);
  const projectFiles = named
    .flatMap((language) => listAt(language, "roots"))
    .filter((name) => typeof name === "string");
  const isChosen = (language: TomlTable): boolean =>
    isNamed(language) || projectFiles.some((name) => claims(language, name));
  const unknown = choice.languages.find((each) => ![PLAIN_TEXT, ...languages].some(({ name }) => name === each));
  if (unknown) throw new SetupError(`Helix has no language "${unknown}". "hx --health languages" lists them.`);
  const ownNames = new Set(named.flatMap((language) => listAt(language, "language-servers")).map(nameOf));
  const own = serversFor(languages.filter(isChosen), ownNames, [builtIn, user]);
  // An agent may start a server only for a language that the person has named.
  const use = choice.languages.length > 0 ? "languageServers" : choice.showsAnchors && "hintServers";
  const config = {
    ...(choice.autoSaves && { autoSaveWaitMs: AUTO_SAVE_WAIT_MS }),
    changeMarks: true,
    ...(!choice.showsAnchors && { inlayHints: false }),
    ...(use && own.length > 0 && { [use]: own }),
  };
  return [
    ...(isTable(servers) && SERVER in servers ? [] : [serverTable(command, config)]),
    ...(languages.some(({ name }) => name === PLAIN_TEXT.name) || !isChosen(PLAIN_TEXT)
      ? []
      : [plainTextTable(languages)]),
    ...languages
      .filter((language) => isChosen(language) && hasFiles(language) && !hasServer(language))
      .map((language) => languageTable(language, choice)),
  ];
}

const claims = (language: TomlTable, fileName: string): boolean =>
  listAt(language, "file-types").some((type) =>
    isTable(type) ? type["glob"] === fileName : type === path.extname(fileName).slice(1),
  );

/** As the setting `languageServers` has them: those of the wanted servers that are installed. */
function serversFor(
  languages: readonly TomlTable[],
  wanted: ReadonlySet<unknown>,
  configs: readonly TomlTable[],
): TomlTable[] {
  const globsByServer = new Map<string, string[]>();
  for (const language of languages) {
    const globs = listAt(language, "file-types").map((type) =>
      isTable(type) ? type["glob"] : typeof type === "string" && `*.${type}`,
    );
    for (const name of listAt(language, "language-servers").map(nameOf))
      if (typeof name === "string" && name !== SERVER && wanted.has(name))
        globsByServer.set(name, [
          ...(globsByServer.get(name) ?? []),
          ...globs.filter((glob) => typeof glob === "string"),
        ]);
  }
  return [...globsByServer].flatMap(([name, files]) => {
    const entries = configs.map(({ "language-server": all }) => (isTable(all) ? all[name] : undefined)).filter(isTable);
    const server: TomlTable = Object.assign({}, ...entries);
    const { command, config: settings } = server;
    if (typeof command !== "string" || !(isOnPath(command) || (path.isAbsolute(command) && fs.existsSync(command))))
      return [];
    return { command: [command, ...listAt(server, "args")], files, ...(settings && { settings }) };
  });
}

const nameOf = (server: TomlValue): TomlValue | undefined => (isTable(server) ? server["name"] : server);

/** In Helix's order, in which an entry moves to the end when it is overridden. The last claim to a file type wins. */
function merged(entries: readonly TomlTable[]): TomlTable[] {
  const byName = new Map<TomlValue | undefined, TomlTable>();
  for (const entry of entries) {
    const earlier = byName.get(entry["name"]);
    byName.delete(entry["name"]);
    byName.set(entry["name"], { ...earlier, ...entry });
  }
  return [...byName.values()].filter(({ name }) => typeof name === "string");
}

const serverTable = ([command, ...args]: readonly string[], config: TomlTable): string =>
  table(`[language-server.${SERVER}]`, {
    command: command!,
    args,
    config,
  });

/** Helix shows the inlay hints of the first server alone. */
const languageTable = (language: TomlTable, { showsAnchors }: Choice): string =>
  table("[[language]]", {
    name: language["name"]!,
    "language-servers": listAt(language, "language-servers").toSpliced(showsAnchors ? 0 : Infinity, 0, SERVER),
  });

function plainTextTable(languages: readonly TomlTable[]): string {
  const claimed = new Set(languages.flatMap((language) => listAt(language, "file-types")).map(inline));
  return table("[[language]]", {
    name: PLAIN_TEXT.name,
    scope: PLAIN_TEXT.scope,
    "file-types": PLAIN_TEXT.fileTypes.filter((type) => !claimed.has(inline(type))),
    "language-servers": [SERVER],
  });
}

/** Some languages occur only inside others, such as comments. */
const hasFiles = (language: TomlTable): boolean =>
  ["file-types", "shebangs"].some((key) => listAt(language, key).length > 0);

const hasServer = (language: TomlTable): boolean =>
  listAt(language, "language-servers").some((server) => nameOf(server) === SERVER);

const entriesOf = (config: TomlTable): TomlTable[] => listAt(config, "language").filter(isTable);

function listAt(parent: TomlTable, key: string): TomlValue[] {
  const value = parent[key];
  return Array.isArray(value) ? value : [];
}

const isTable = (value: TomlValue | undefined): value is TomlTable =>
  typeof value === "object" && !Array.isArray(value) && !(value instanceof Date);

const table = (header: string, values: TomlTable): string => [header, ...pairs(values)].join("\n");

const pairs = (values: TomlTable): string[] =>
  Object.entries(values).map(([key, value]) => stringify({ [key]: 0 }).replace(/0\n?$/, () => inline(value)));

/** The library would spread a table over lines of its own, which is not how Helix's users write these. */
function inline(value: TomlValue): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  return isTable(value) ? `{ ${pairs(value).join(", ")} }` : stringify({ value }).slice("value = ".length).trimEnd();
}
