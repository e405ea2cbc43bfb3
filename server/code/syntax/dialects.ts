import path from "node:path";
import type { Dialect } from "./parsers/messages.ts";

/** JSON that its readers take with comments and trailing commas. */
const JSON_WITH_COMMENTS = [
  /\.(?:jsonc|code-workspace|code-snippets)$/,
  /\/(?:[^/]*[.-])?[tj]sconfig[^/]*\.json$/,
  /\/(?:\.vscode|\.devcontainer|\.codesandbox|\.zed|\.cursor)\/(?:[^/]+\/)?[^/]+\.json$/,
  /\/(?:(?:code(?: - \w+)?|vscodium|cursor)\/user|snippets)\/[^/]+\.json$/,
  /\/\.?(?:eslintrc|oxlintrc|oxfmtrc|babelrc|swcrc|jshintrc|luarc|markdownlint|devcontainer|devcontainer-feature)\.json$/,
  /\/(?:deno|turbo|nx|rush|tslint|typedoc|tsdoc|api-extractor|cspell|jsr|opencode|wrangler|pyrightconfig)\.json$/,
  /\/(?:babel\.config|coc-settings|language-configuration|launchsettings|appsettings[^/]*|[^/]*color-theme)\.json$/,
  /\/hashline-lsp\/config\.json$/,
];

/** The first that fits a path counts. */
const DIALECTS: readonly (readonly [RegExp, Dialect])[] = [
  [/\.(?:[cm]?js|jsx)$/, "javascript"],
  [/\.d\.(?:[cm]?ts|[^./]+\.ts)$/, "typescript-declarations"],
  [/\.[cm]?ts$/, "typescript"],
  [/\.tsx$/, "tsx"],
  [/\.py[iw]?$/, "python"],
  [/\/(?:package|package-lock|composer)\.json$|\.(?:ipynb|geojson|webmanifest)$/, "strict-json"],
  ...JSON_WITH_COMMENTS.map((pattern) => [pattern, "jsonc"] as const),
  [/\.json$/, "json"],
  [/\.ya?ml$/, "yaml"],
  [/\.toml$/, "toml"],
  [/\.css$/, "css"],
];

/** The exact parser for a file, if there is one. */
export function dialectOf(real: string): Dialect | undefined {
  const file = `/${real.replaceAll(path.sep, "/").toLowerCase()}`;
  return DIALECTS.find(([pattern]) => pattern.test(file))?.[1];
}
