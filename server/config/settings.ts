import path from "node:path";
import * as z from "zod/mini";
import { expandHome } from "../platform/paths.ts";
import { messageOf } from "../text/refusal.ts";
import { checkRules } from "./rule-list.ts";

export interface Settings {
  readonly codeLens: boolean;
  readonly inlayHints: boolean;
  readonly bridge: boolean;
  readonly autoRead: boolean;
  readonly maxOutputBytes: number;
  readonly confirm: boolean;
  readonly save: "clean" | "never" | "always";
  readonly autoSaveWaitMs: number;
  readonly allowPaths: readonly string[];
  readonly denyPaths: readonly string[];
  readonly secretScan: readonly string[];
  readonly syntaxCheck: "warn" | "block" | "off";
  readonly changeMarks: boolean;
  readonly diagnosticsWaitMs: number;
  readonly logDays: number;
  readonly logMegabytes: number;
  readonly logFile: string;
  readonly watchShell: boolean;
  readonly languageServers: readonly ServerSetting[];
  readonly hintServers: readonly ServerSetting[];
}

export interface ServerSetting {
  readonly command: readonly string[];
  readonly files: readonly string[];
  readonly settings?: unknown;
}

export const DEFAULT_SETTINGS: Settings = {
  codeLens: true,
  inlayHints: true,
  bridge: true,
  autoRead: true,
  maxOutputBytes: 51200,
  confirm: false,
  save: "clean",
  autoSaveWaitMs: 0,
  allowPaths: [],
  denyPaths: [],
  secretScan: `MEMORY.md AGENTS.md AGENTS.override.md CLAUDE.md CLAUDE.local.md GEMINI.md *.instructions.md
    copilot-instructions.md .cursorrules **/.{claude,cursor}/rules **/.claude/agent-memory* **/.pi/*SYSTEM.md`.split(
    /\s+/,
  ),
  syntaxCheck: "warn",
  changeMarks: false,
  diagnosticsWaitMs: 1500,
  logDays: 14,
  logMegabytes: 500,
  logFile: "",
  watchShell: true,
  languageServers: [],
  hintServers: [],
};

type Rule = readonly [schema: z.ZodMiniType, expected: string];

let rules: Record<keyof Settings, Rule> | undefined;

/** Built only once there is a setting to check, since every hook reads the settings. */
function makeRules(): Record<keyof Settings, Rule> {
  const flag: Rule = [z.boolean(), "true or false"];
  const amount: Rule = [z.number().check(z.positive()), "a number above 0"];
  const names = z.array(z.string().check(z.minLength(1)));
  const globs: Rule = [names, "a list of globs"];
  const servers: Rule = [
    z.array(
      z.strictObject({
        command: names.check(z.minLength(1)),
        files: names.check(z.minLength(1)),
        settings: z.optional(z.unknown()),
      }),
    ),
    'a list such as [{"command": ["gopls"], "files": ["*.go"]}]',
  ];

  return {
    codeLens: flag,
    inlayHints: flag,
    bridge: flag,
    autoRead: flag,
    maxOutputBytes: [z.int().check(z.positive()), "a whole number above 0"],
    confirm: flag,
    save: [z.enum(["clean", "never", "always"]), '"clean", "never" or "always"'],
    autoSaveWaitMs: [z.int().check(z.gte(0), z.lte(5000)), "a whole number from 0 to 5000"],
    allowPaths: [names, "a list of folders"],
    denyPaths: globs,
    secretScan: globs,
    syntaxCheck: [z.enum(["warn", "block", "off"]), '"warn", "block" or "off"'],
    changeMarks: flag,
    diagnosticsWaitMs: [z.int().check(z.gte(0), z.lte(60_000)), "a whole number from 0 to 60000"],
    logDays: amount,
    logMegabytes: amount,
    logFile: [
      z.string().check(z.refine((file) => file === "" || path.isAbsolute(expandHome(file)))),
      "an absolute path",
    ],
    watchShell: flag,
    languageServers: servers,
    hintServers: servers,
  };
}

/** One source of settings, and what is wrong with it. */
export interface SettingsLayer {
  readonly values: Partial<Settings>;
  /** These come as warnings. */
  readonly problems: readonly string[];
  /** These leave a rule unknown, and so stop every request. */
  readonly faults: readonly string[];
}

export const NO_SETTINGS: SettingsLayer = { values: {}, problems: [], faults: [] };

/** The settings that limit an agent, and so must never fall back to a default. */
export const isRule = (key: string): boolean => ["denyPaths", "secretScan", "confirm"].includes(key);

/** A bad value costs only its own key, so one typo does not switch off the other limits. */
export function parseSettings(input: unknown, source: string, fallback: Partial<Settings> = {}): SettingsLayer {
  // Lua sends an empty table as a list.
  if (input === undefined || input === null || (Array.isArray(input) && input.length === 0)) return NO_SETTINGS;
  if (typeof input !== "object" || Array.isArray(input))
    return { ...NO_SETTINGS, problems: [`${source} must be an object.`] };

  const values: Record<string, unknown> = {};
  const [problems, faults]: [string[], string[]] = [[], []];
  for (const [key, value] of Object.entries(input)) {
    if (value === null) continue;
    if (!isSetting(key)) {
      // A misspelt rule is one that cannot be read.
      (/^(?:deny|secret|confirm)/i.test(key) ? faults : problems).push(
        `${source}: "${key}" is not a setting. The settings are ${Object.keys(DEFAULT_SETTINGS).join(", ")}.`,
      );
      continue;
    }
    const flaw = flawIn(key, value);
    if (!flaw) values[key] = value;
    else if (!isRule(key)) problems.push(`${source}: ${flaw}, so it is ignored.`);
    else if (fallback[key] === undefined) faults.push(`${source}: ${flaw}.`);
    else {
      values[key] = fallback[key];
      problems.push(`${source}: ${flaw}, so it is taken as ${JSON.stringify(fallback[key]).slice(0, 200)}.`);
    }
  }
  return { values, problems, faults };
}

const isSetting = (key: string): key is keyof Settings => Object.hasOwn(DEFAULT_SETTINGS, key);

function flawIn(key: keyof Settings, value: unknown): string | undefined {
  const [schema, expected] = (rules ??= makeRules())[key];
  if (!schema.safeParse(value).success) return `"${key}" must be ${expected}`;
  try {
    const names = z.array(z.string());
    if (key === "denyPaths" || key === "secretScan") checkRules(names.parse(value));
    if (key === "languageServers" || key === "hintServers")
      checkRules(
        z
          .array(z.object({ files: names }))
          .parse(value)
          .flatMap(({ files }) => files),
      );
    return undefined;
  } catch (error) {
    return `in "${key}", ${messageOf(error)}`;
  }
}
