import * as z from "zod/mini";
import { globMatcher } from "./globs.ts";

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
  secretScan: ["MEMORY.md", "AGENTS.md", "CLAUDE.md"],
  syntaxCheck: "warn",
  changeMarks: false,
  diagnosticsWaitMs: 1500,
};

type Rule = readonly [schema: z.ZodMiniType, expected: string];

const flag: Rule = [z.boolean(), "true or false"];
const names = z.array(z.string().check(z.minLength(1)));
const globs: Rule = [names.check(z.refine(parseAsGlobs)), "a list of valid globs"];

const RULES: Record<keyof Settings, Rule> = {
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
};

/** One source of settings, and what is wrong with it. */
export interface SettingsLayer {
  readonly values: Partial<Settings>;
  readonly problems: readonly string[];
}

/** A bad value costs only its own key, so one typo does not switch off the other limits. */
export function parseSettings(input: unknown, source: string): SettingsLayer {
  // Lua sends an empty table as a list.
  if (input === undefined || input === null || (Array.isArray(input) && input.length === 0))
    return { values: {}, problems: [] };
  if (typeof input !== "object" || Array.isArray(input))
    return { values: {}, problems: [`${source} must be an object.`] };

  const values: Record<string, unknown> = {};
  const problems: string[] = [];
  for (const [key, value] of Object.entries(input)) {
    if (value === null) continue;
    if (!isSetting(key))
      problems.push(`${source}: "${key}" is not a setting. The settings are ${Object.keys(RULES).join(", ")}.`);
    else if (RULES[key][0].safeParse(value).success) values[key] = value;
    else problems.push(`${source}: "${key}" must be ${RULES[key][1]}, so it is ignored.`);
  }
  return { values, problems };
}

const isSetting = (key: string): key is keyof Settings => Object.hasOwn(RULES, key);

function parseAsGlobs(list: string[]): boolean {
  try {
    globMatcher(list);
    return true;
  } catch {
    return false;
  }
}
