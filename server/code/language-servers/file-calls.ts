import type { EditorCall } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { within } from "../../platform/deadline.ts";

/** After the file's rename on disk, its buffer takes the new name, with its unsaved text and undo history. */
export const MoveBuffer: EditorCall<{ from: string; to: string }, null> = { name: "buffer/move" };

/** After the file's deletion, its buffer goes too, unless it is modified. */
export const DropBuffer: EditorCall<{ path: string }, null> = { name: "buffer/drop" };

export const TellServers: EditorCall<{ files: readonly FileEvent[] }, null> = { name: "servers/tell" };

export interface FileEvent {
  readonly path: string;
  readonly kind: "created" | "changed" | "deleted";
}

/** The message is on its way by then, and a stopped editor gets it when it resumes. */
const TELL_MS = 100;

/** Servers such as pyright and gopls do not see a closed file change on disk. This never throws. */
export async function tellServers({ editors, localServers }: Scope, files: readonly FileEvent[]): Promise<void> {
  const telling = [...editors.all, ...(localServers ? [localServers] : [])]
    .filter((editor) => editor.offers(TellServers))
    .map(async (editor) => {
      const own = files.filter(({ path }) => editor.policy.admits(path, editor.openFiles().has(path)));
      if (own.length > 0) await within(TELL_MS, editor.call(TellServers, { files: own }, new AbortController().signal));
    });
  await Promise.allSettled(telling);
}
