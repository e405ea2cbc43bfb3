/** What is particular to one language server. With none, only the reply to a pull proves that a file has no errors. */
export interface Profile {
  /** Tried on the names that the editor and the server give it, and on its commands. */
  readonly names: RegExp;
  /** It speaks for all of these kinds of file, whichever the person has opened. */
  readonly languages?: Readonly<Record<string, string>>;
  /**
   * - "tsserver": its pushes name no version, but a command reaches tsserver itself.
   * - "sync": it may push one version twice. The last push before the reply to `sync` is whole.
   * - "build": a pull has a part. The rest is pushed by a build of the saved project, which a save starts.
   * - "none": it pushes old lists under new versions, and nothing for a clean file.
   */
  readonly proof: "pull" | "tsserver" | "sync" | "build" | "none";
  /** Other files are checked against these as they are on disk. */
  readonly readsFromDisk?: RegExp;
  /** It finishes the work that it reports before it answers. */
  readonly answersWhenReady?: boolean;
  /** Its start is a chain of reports with gaps, which has ended with one of these. */
  readonly lastStartToken?: RegExp;
  /** While one of these is broken, its answers mean nothing. */
  readonly projectFiles?: readonly string[];
  /** tsserver's requests take a path, and not a URI. */
  readonly takesPaths?: boolean;
}

export const TSSERVER_REQUEST = "typescript.tsserverRequest";
export const BUILD_TOKEN: RegExp = /flycheck/;

const all = (language: string, kinds: string): Record<string, string> =>
  Object.fromEntries(kinds.split(" ").map((kind) => [kind, language]));

const SCRIPTS = {
  ...all("typescript", ".ts .mts .cts"),
  ...all("javascript", ".js .mjs .cjs"),
  ".tsx": "typescriptreact",
  ".jsx": "javascriptreact",
};
const TYPESCRIPT = { languages: SCRIPTS, answersWhenReady: true, projectFiles: ["tsconfig.json"] };

const PROFILES: readonly Profile[] = [
  { names: /^vtsls$/, proof: "tsserver", takesPaths: true, ...TYPESCRIPT },
  { names: /^typescript\.tsserverRequest$/, proof: "tsserver", ...TYPESCRIPT },
  { names: /^(?:typescript-go|tsgo|tsc)$/, proof: "pull", ...TYPESCRIPT },
  { names: /pyright/i, proof: "pull", languages: all("python", ".py .pyi"), answersWhenReady: true },
  { names: /^gopls/, proof: "pull", languages: { ".go": "go" }, projectFiles: ["go.mod", "go.work"] },
  {
    names: /^rust[-_]analyzer/,
    proof: "build",
    languages: { ".rs": "rust" },
    readsFromDisk: /\.rs$/,
    lastStartToken: /cachePriming/,
    projectFiles: ["Cargo.toml"],
  },
  {
    names: /^clangd/,
    proof: "sync",
    languages: { ...all("c", ".c .h"), ...all("cpp", ".cc .cpp .cxx .hh .hpp .hxx") },
    readsFromDisk: /\.h(?:h|pp|xx)?$/,
  },
  { names: /^(?:lua_ls|lua-language-server|sumneko|lua\.removeSpace)/, proof: "none", languages: { ".lua": "lua" } },
];

export const profileOf = (names: readonly string[]): Profile | undefined =>
  PROFILES.find((profile) => names.some((name) => profile.names.test(name)));

/** For a server that no editor has told. */
export const usualLanguageOf = (kind: string): string =>
  PROFILES.find(({ languages }) => languages?.[kind])?.languages![kind] ?? kind.replace(/^\./, "").toLowerCase();
