import { isAscii } from "node:buffer";
import { mergeInto } from "../../text/merge.ts";
import type { EditorParts, LspEditor } from "./lsp-editor.ts";

const ATTEMPTS = 10;

/** Brings a change on disk into the unsaved text above it, as one edit. The buffer stays unsaved. */
export async function mergeDisk(
  { buffers, connection, traits }: EditorParts,
  editor: LspEditor,
  path: string,
  signal: AbortSignal,
): Promise<"merged" | "clash" | "unreachable"> {
  for (let attempt = 0; attempt < ATTEMPTS; attempt++) {
    const buffer = await buffers.atRest(path);
    if (!buffer?.unsaved || !buffer.diskChanged) return "merged";
    const [base, disk] = [buffer.matchedDisk, buffer.disk?.lines];
    if (!traits.appliesEdits) return "unreachable";
    const plan = base && disk && mergeInto(buffer.lines, base, disk);
    // The disk's bytes are not the buffer's text in a file that is not UTF-8.
    if (!plan || (buffer.recoded && !plan.hunks.every(({ after }) => isAscii(plan.after.raw(after))))) {
      editor.notices.tellOfClash(buffer);
      return "clash";
    }
    const delivery =
      plan.hunks.length === 0
        ? "landed"
        : await editor.apply({ path, revision: buffer.revision, plan, isWholeCall: true }, signal);
    if (delivery === "unconfirmed") return "unreachable";
    if (delivery !== "landed") continue;
    buffer.tookIn(disk);
    if (traits.plugin.acceptDisk && !buffer.diskChanged)
      await connection.sendRequest("hashline/acceptDisk", { uri: buffer.uri });
    editor.notices.tellOfMerge(buffer, { needsForce: traits.isHelix });
    return "merged";
  }
  return "unreachable";
}
