import * as z from "zod/mini";
import { isInside, realPath } from "../../platform/paths.ts";
import { Refusal } from "../../text/refusal.ts";
import { CODEX_SANDBOX } from "./meta-keys.ts";

/** What Codex says beside a call. From any other host, all of it is empty. */
export interface CodexTurn {
  readonly thread: string | undefined;
  readonly isReadOnly: boolean;
  /** A path or a file URI. */
  readonly cwd: string | undefined;
  /** Its sandbox's rules. Of those that hold a file, the deepest decides. */
  readonly folders: readonly { path: string; isWritable: boolean }[];
}

// An odd value in one field must not hide the other.
const word = z.catch(z.optional(z.string()), undefined);
const turnSchema = z.object({ thread_id: word, sandbox_mode: word });
const cwdSchema = z.object({ sandboxCwd: z.string() });
const rulesSchema = z.object({
  permissionProfile: z.object({ file_system: z.object({ entries: z.array(z.unknown()) }) }),
});
// The other kinds of entry are globs, and places such as /tmp that are no part of a workspace.
const folderSchema = z.object({ path: z.object({ path: z.string() }), access: z.string() });

export function codexTurnOf(meta: Readonly<Record<string, unknown>>): CodexTurn {
  const { thread_id, sandbox_mode } = turnSchema.safeParse(meta["x-codex-turn-metadata"]).data ?? {};
  const entries = rulesSchema.safeParse(meta[CODEX_SANDBOX]).data?.permissionProfile.file_system.entries ?? [];
  return {
    thread: thread_id,
    isReadOnly: sandbox_mode === "read-only",
    cwd: cwdSchema.safeParse(meta[CODEX_SANDBOX]).data?.sandboxCwd,
    folders: entries
      .flatMap((entry) => folderSchema.safeParse(entry).data ?? [])
      .map(({ path: { path }, access }) => ({ path, isWritable: access === "write" })),
  };
}

/** Codex keeps its own tools out of folders such as .codex, where an agent could lift its limits. It cannot stop ours. */
export function checkSandboxAllows({ folders }: CodexTurn, paths: readonly string[]): void {
  const deepestFirst = folders
    .map((folder) => ({ ...folder, path: realPath(folder.path) }))
    .toSorted((a, b) => b.path.length - a.path.length || Number(a.isWritable) - Number(b.isWritable));
  for (const file of paths) {
    const rule = deepestFirst.find(({ path }) => isInside(file, path));
    if (rule?.isWritable === false)
      throw new Refusal("E_FORBIDDEN", `Codex's sandbox keeps ${rule.path} read-only. Ask the person to change it.`);
  }
}
