import { pathToFileURL } from "node:url";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";
import { checkOffered } from "../../code/language-servers/path-checks.ts";
import { DropBuffer, MoveBuffer } from "../../code/language-servers/file-calls.ts";
import { TimeLimit } from "../../code/language-servers/time-limit.ts";
import { Refusal } from "../../text/refusal.ts";

const ANSWER_MS = 5000;

/** Has the plugin keep buffers in step with files that an agent has renamed or deleted. */
export function serveBufferFiles({ connection, buffers }: EditorParts, editor: LspEditor): void {
  async function ask(method: string, params: object): Promise<void> {
    // The disk has changed already, so the caller's cancellation comes too late.
    const limit = new TimeLimit(ANSWER_MS, new AbortController().signal);
    const { failure } = await limit.wait(editor.name, () =>
      connection.sendRequest<{ failure?: string | null }>(method, params),
    );
    if (failure) throw new Refusal("E_EDITOR_REFUSED", `${editor.name} says: ${failure}`);
  }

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
