import type { Context } from "../apply/context.ts";
import type { BatchResult } from "../apply/results.ts";
import { findEdit, undoEdit } from "../apply/undo/undo-edit.ts";
import { Refusal } from "../text/refusal.ts";
import { editReply } from "./edit-reply.ts";
import { defineRequest, type Params, type Parsed } from "./request.ts";
import { name, unused } from "./slips.ts";

const fields = { edit_id: unused(name("the edit_id from a result")) };

/** It needs a running server, so the command line has none. */
export const request = defineRequest({
  fields,
  run: undo,
  reply: editReply,
  tool: ({ followsLines }) => ({
    description: "Revert your last edit or write. Repeat to go further back.",
    offers: { ...(!followsLines && { edit_id: "" }) },
  }),
});

export type UndoParams = Params<typeof fields>;

function undo(context: Context, { edit_id: id }: Parsed<typeof fields>): Promise<BatchResult> {
  const { ownEdits, caller } = context;
  const earlierEdits = ownEdits.settled(caller);
  // One at a time, so that two undos sent together revert two edits.
  return context.mutex.run([`undo\0${caller}`], async () => {
    await earlierEdits;
    const entry = findEdit(context, id);
    if (!entry) {
      const problem =
        id === undefined ? "You have no edit left to undo." : `No edit of yours with id ${id} is remembered.`;
      throw new Refusal("E_NOTHING_TO_UNDO", `${problem} To change the file back, edit it.`);
    }
    try {
      const result = await undoEdit(context, entry);
      return { ...result, edit_id: entry.id, files: result.files.map((file) => ({ ...file, reverted: true })) };
    } catch (error) {
      // The refusal has said so. After any other failure, the next undo comes back to this edit.
      if (error instanceof Refusal && error.code === "E_STALE_ANCHOR") ownEdits.stale.add(entry.id);
      throw error;
    }
  });
}
