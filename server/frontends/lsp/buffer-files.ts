import { pathToFileURL } from "node:url";
import { DropBuffer, MoveBuffer } from "../../code/language-servers/file-calls.ts";
import { checkOffered } from "../../code/language-servers/calls.ts";
import { TimeLimit } from "../../code/language-servers/time-limit.ts";
import { FollowRename } from "../../editors/editor.ts";
import { FileWatch } from "../../editors/lsp/file-watch.ts";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";
import type { OpenBuffer } from "../../editors/lsp/open-buffer.ts";
import { swallow } from "../../platform/debug-log.ts";
import { isInside } from "../../platform/paths.ts";
import { Refusal } from "../../text/refusal.ts";

const ANSWER_MS = 5000;

/** Keeps buffers in step with files that are changed, renamed or deleted, as far as the editor lets us. */
export function followFiles(parts: EditorParts, editor: LspEditor): FileWatch {
  const { connection, buffers, traits, workspace } = parts;

  async function ask(method: string, params: object): Promise<void> {
    // The disk has changed already, so the caller's cancellation comes too late.
    const limit = new TimeLimit(ANSWER_MS, new AbortController().signal);
    const { failure } = await limit.wait(editor.name, () =>
      connection.sendRequest<{ failure?: string | null }>(method, params),
    );
    if (failure) throw new Refusal("E_EDITOR_REFUSED", `${editor.name} says: ${failure}`);
  }

  async function onRenamed(buffer: OpenBuffer, to: string): Promise<void> {
    if (traits.plugin.servers)
      await ask("hashline/moveBuffer", { uri: buffer.uri, to: pathToFileURL(to).href }).catch(swallow);
    if (!buffer.isClosed) editor.notices.tellOfRename(buffer, to);
  }

  editor.serve(FollowRename, async ({ from, to }) => {
    const buffer = buffers.at(from);
    if (!buffer) return null;
    checkOffered(editor, from);
    await onRenamed(buffer, to);
    return null;
  });

  if (traits.plugin.servers) {
    editor.serve(MoveBuffer, async ({ from, to }) => {
      const buffer = buffers.at(from);
      if (!buffer) return null;
      checkOffered(editor, from);
      await ask("hashline/moveBuffer", { uri: buffer.uri, to: pathToFileURL(to).href });
      return null;
    });
    editor.serve(DropBuffer, async ({ path }) => {
      for (const { uri } of buffers.allAt(path)) {
        checkOffered(editor, path);
        await ask("hashline/dropBuffer", { uri });
      }
      return null;
    });
  }

  return new FileWatch(buffers, {
    async search(paths, take, signal) {
      const { roots } = workspace.policy;
      const { Walk } = await import("../../code/search/walk.ts");
      for (const root of roots.filter((each) => paths.some((path) => isInside(path, each))))
        await new Walk(root, roots).list(["--files"], take, signal);
    },
    onRenamed,
    onPolled: (buffer) => editor.keepUp(buffer),
  });
}
