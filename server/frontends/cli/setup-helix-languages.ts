import { stringify, type TomlTable, type TomlValue } from "smol-toml";

const SERVER = "hashline";
/** Ten times the auto-save delay in clients/helix/config.toml, for a slow disk or a busy machine. */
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
export function languageTables(builtIn: TomlTable, user: TomlTable, command: readonly string[]): string[] {
  const languages = merged([...entriesOf(builtIn), ...entriesOf(user)]);
  const servers = user["language-server"];
  return [
    ...(isTable(servers) && SERVER in servers ? [] : [serverTable(command)]),
    ...(languages.some(({ name }) => name === PLAIN_TEXT.name) ? [] : [plainTextTable(languages)]),
    ...languages.filter((language) => hasFiles(language) && !hasServer(language)).map(languageTable),
  ];
}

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

const serverTable = ([command, ...args]: readonly string[]): string =>
  table(`[language-server.${SERVER}]`, {
    command: command!,
    args,
    config: { autoSaveWaitMs: AUTO_SAVE_WAIT_MS, changeMarks: true },
  });

/** Ours goes first, because Helix shows the inlay hints of the first server alone. */
const languageTable = (language: TomlTable): string =>
  table("[[language]]", {
    name: language["name"]!,
    "language-servers": [SERVER, ...listAt(language, "language-servers")],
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
  listAt(language, "language-servers").some((server) => (isTable(server) ? server["name"] : server) === SERVER);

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
