import { utf16Encoding } from "../../text/encoding.ts";
import type { Plan } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import type { OpenBuffer } from "./open-buffer.ts";

/**
 * For a buffer whose file is not UTF-8, in an editor that would not decline the edit itself. LSP does not say which
 * encoding the editor chose, so only the characters that the buffer has already are known to fit.
 */
export function checkEncodable({ document, disk }: OpenBuffer, plan: Plan, editorName: string): void {
  if (!disk || utf16Encoding(disk.lines.bytes)) return;
  const added = plan.hunks.map(({ after }) => plan.after.raw(after).toString()).join("");
  const character = [...new Set(added.match(/\P{ASCII}/gu))].find((each) => !document.text.includes(each));
  if (!character) return;
  const message = `The file is not UTF-8, and its encoding may lack "${character}", which ${editorName} would then save as something else. Do without it, or ask the person to convert the file.`;
  throw new Refusal("E_ENCODING", message);
}
