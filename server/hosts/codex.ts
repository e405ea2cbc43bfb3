import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { expandHome, isInside } from "../platform/paths.ts";
import {
  CODEX_SANDBOX,
  COMMON_DIALECT,
  folderOf,
  GUARD,
  type Host,
  type Meta,
  patches,
  PLUGIN,
  USUAL_LIMITS,
} from "./host.ts";
import { fieldOf, type SettingsFiles } from "./settings-files.ts";

const TURN = "x-codex-turn-metadata";

export const codex: Host = {
  name: "codex",
  title: "Codex",
  clientNames: ["codex-mcp-client"],
  limits: USUAL_LIMITS,
  instructionFiles: [],
  gaps: ["It does not say when a command that it left running ends."],

  steps: (folder, quoted) => [
    `codex plugin marketplace add ${quoted(folder)}`,
    `codex plugin add ${PLUGIN}`,
    "# Then start codex and trust the plugin's hooks when it asks, or in /hooks. Until then they do nothing.",
  ],

  inspect(settings, root, clientFolder) {
    const home = folderOf("CODEX_HOME", ".codex");
    loadSettings(settings, root);
    const guardState = ["hooks", "state", `${PLUGIN}:hooks/hooks.json:pre_tool_use:0:0`];
    const isGuarded =
      settings.value(...guardState, "trusted_hash") && settings.value(...guardState, "enabled") !== false;
    const entries = settings.ourEntries("mcp_servers");
    return {
      hasPlugin: settings.value("plugins", PLUGIN, "enabled") === true,
      entries,
      problem: runsStaleCopy(home, clientFolder)
        ? `It runs an older copy of the plugin. Run "codex plugin add ${PLUGIN}" again, and trust its hooks.`
        : !isGuarded && "The plugin's hooks are not trusted, so apply_patch is not guarded. Trust them in /hooks.",
      missing: [GUARD, !JSON.stringify(entries).includes("omit_tools_from") && "tools that the model sees at once"],
    };
  },

  callOf(meta) {
    if (!meta[TURN] && !meta[CODEX_SANDBOX]) return undefined;
    // An odd value in one field must not hide the others.
    const word = z.catch(z.optional(z.string()), undefined);
    const turn = z.object({ session_id: word, thread_id: word, sandbox_mode: word }).safeParse(meta[TURN]).data;
    const cwd = z.object({ sandboxCwd: z.string() }).safeParse(meta[CODEX_SANDBOX]).data?.sandboxCwd;
    const { thread_id: thread, session_id: conversation = thread } = turn ?? {};
    const writable = entriesIn(meta).flatMap(({ access, path: place }) =>
      access === "write" ? (place.path ?? []) : [],
    );
    return {
      conversation,
      agent: thread === conversation ? undefined : thread,
      isReadOnly: turn?.sandbox_mode === "read-only",
      // It lists no roots, but its sandbox names the same folders.
      roots: cwd === undefined ? undefined : [cwd, ...writable],
    };
  },

  rulesOf(settings, { roots, meta = {} }) {
    const entries = meta[CODEX_SANDBOX] ? entriesIn(meta) : denialsInFiles(settings, roots[0]!);
    const strictestFirst = ["deny", "none", "read", "write"];
    entries.sort((a, b) => strictestFirst.indexOf(a.access) - strictestFirst.indexOf(b.access));
    return (["read", "write"] as const).flatMap((access) => {
      const forbids = (entry: Entry): boolean => entry.access !== "write" && entry.access !== access;
      const globs = entries.filter(forbids).flatMap((entry) => entry.path.pattern ?? []);
      const folders = entries.flatMap((entry) => (entry.path.path ? [[entry.path.path, forbids(entry)] as const] : []));
      const rule = { source: "Codex's sandbox", effect: "deny", access } as const;
      return [{ globs, bases: roots }, { folders }].map((paths) => ({ ...rule, paths }));
    });
  },

  // It counts tokens once it has the replies to all the calls of a response.
  transcriptReader:
    () =>
    ({ payload }) => {
      const { type }: Meta = Object(payload);
      return type === "token_count" ? "batchEnd" : type === "thread_rolled_back" ? "rewind" : undefined;
    },

  hook: {
    ...COMMON_DIALECT,
    // Codex applies a patch itself when it finds one in a shell command.
    fileTools: { apply_patch: patches("command"), Bash: patches("command") },
    shellTools: ["Bash"],
    wake: (session, prompt) => ["codex", "queue", `--thread=${session}`, `--message=${prompt}`],
    showsDiff: ["afterwards"],
  },
};

function loadSettings(settings: SettingsFiles, root: string): void {
  settings.load("/etc/codex", "config.toml");
  settings.load(folderOf("CODEX_HOME", ".codex"), "config.toml");
  settings.load(root, ".codex/config.toml");
}

interface Entry {
  readonly access: string;
  readonly path: { readonly path?: string; readonly pattern?: string };
}

/** Where no call gives the sandbox. A profile that denies a folder above the project goes on to allow the project. */
function denialsInFiles(settings: SettingsFiles, root: string): Entry[] {
  loadSettings(settings, root);
  const denied = (table: unknown): string[] =>
    Object.entries(table ?? {}).flatMap(([name, access]) => {
      if (typeof access !== "object") return access === "deny" || access === "none" ? name : [];
      return denied(access).map((inner) => path.join(/^:\w+_roots$/.test(name) ? root : name, inner));
    });
  return settings
    .values("permissions")
    .flatMap((profiles) => Object.values(profiles ?? {}).flatMap((profile) => denied(fieldOf(profile, "filesystem"))))
    .filter((name) => !name.startsWith(":") && !isInside(root, expandHome(name.replace(/\/\**$/, "")) || "/"))
    .map((pattern) => ({ access: "deny", path: { pattern } }));
}

/** The other kind of entry names places such as /tmp, which are no part of a workspace. */
function entriesIn(meta: Meta): Entry[] {
  const profile = z.object({
    permissionProfile: z.object({ file_system: z.object({ entries: z.array(z.unknown()) }) }),
  });
  const entry = z.object({
    access: z.string(),
    path: z.object({ path: z.optional(z.string()), pattern: z.optional(z.string()) }),
  });
  const entries = profile.safeParse(meta[CODEX_SANDBOX]).data?.permissionProfile.file_system.entries ?? [];
  return entries.flatMap((each) => entry.safeParse(each).data ?? []);
}

/** Codex copies a plugin when it is added, and never looks at the original again. */
function runsStaleCopy(home: string, clientFolder: string): boolean {
  const cache = path.join(home, "plugins/cache/hashline-lsp/hashline");
  const isCurrent = (version: string): boolean =>
    ["hooks/hooks.json", ".mcp.json", "instructions.md"].every((name) => {
      const copy = path.join(cache, version, name);
      return fs.existsSync(copy) && fs.readFileSync(copy).equals(fs.readFileSync(path.join(clientFolder, name)));
    });
  return fs.existsSync(cache) && !fs.readdirSync(cache).some(isCurrent);
}
