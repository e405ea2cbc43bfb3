import type { FileChange } from "../../history/operation.ts";
import { entryAt } from "../../platform/file-entries.ts";
import { firstMissingFolder } from "../../platform/new-folders.ts";
import { type Change, donorsOf, entryOf, finalFileOf, pathOf } from "../change.ts";

/** The changes as the log has them. They must not have landed yet. `newFolders` are those made for them so far. */
export function fileChangesOf(changes: readonly Change[], newFolders: ReadonlyMap<string, string>): FileChange[] {
  return changes.map((change) => {
    const { snapshot, plan, effect, moveTo, setMode, reverts } = change;
    const [from, to] = [pathOf(change), finalFileOf(change).real];
    const entry =
      effect === "create"
        ? { mode: 0o666 & ~process.umask(), ...change.entry }
        : effect
          ? entryOf(snapshot)
          : (moveTo || setMode !== undefined) && entryAt(from);
    const donors = donorsOf(change, changes).map(pathOf);
    return {
      from: effect === "create" ? undefined : { path: from, ...entry },
      to: effect === "remove" ? undefined : { path: to, ...entry, ...(setMode !== undefined && { mode: setMode }) },
      plan,
      target: snapshot.source,
      newFolder: moveTo || effect === "create" ? (newFolders.get(to) ?? firstMissingFolder(to)) : undefined,
      donors: donors.length > 0 ? donors : undefined,
      reverts,
    };
  });
}
