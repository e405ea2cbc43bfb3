import type { Connection } from "vscode-languageserver";
import { judgeArrival } from "../../text/arrival.ts";
import type { Lines } from "../../text/lines.ts";
import type { Plan } from "../../text/plan.ts";
import type { Saving } from "../editor.ts";
import { GAVE_UP, within } from "../../platform/deadline.ts";
import type { Settings } from "../../config/settings.ts";
import type { ClientTraits } from "./client-traits.ts";
import type { DiskSync } from "./disk-sync.ts";
import type { OpenBuffer } from "./open-buffer.ts";
import { orElse } from "../../platform/debug-log.ts";

const SAVE_MS = 5000;

/** An edit that is in a buffer, and the disk as it was before. */
export interface LandedEdit {
  readonly buffer: OpenBuffer;
  readonly plan: Plan;
  /** What the disk gets of a plan that also puts the person's unsaved text back. */
  readonly withoutTyping?: Plan;
  readonly diskBefore: Lines | undefined;
  readonly verbatim?: boolean;
}

/**
 * Has a plugin save, or waits for the editor's auto-save, or writes the edit alone to the disk. What counts is what the
 * disk then holds.
 */
export async function saveEdit(
  edit: LandedEdit,
  connection: Connection,
  traits: ClientTraits,
  settings: Settings,
  sync: DiskSync,
): Promise<Saving> {
  const { buffer } = edit;
  await buffer.lookPastSave();
  const obstacle = whyNotToAsk(buffer, traits, settings);
  const [askedAt, holdsOnlyTheEdit] = [buffer.revision, !buffer.hasTyping || buffer.lines === edit.plan.after];
  const saidSaved = obstacle === undefined && (await askToSave(connection, edit));

  const deadline = Date.now() + (traits.plugin.save ? 0 : settings.autoSaveWaitMs);
  let saved = await isOnDisk(edit, saidSaved);
  while (!saved && !buffer.isClosed && Date.now() < deadline) {
    await buffer.nextActivity(deadline - Date.now());
    saved = await isOnDisk(edit, false);
  }
  if (!saved && sync.writesFor(buffer)) {
    const whyNot = await sync.write(buffer, edit.withoutTyping ?? edit.plan);
    return { saved: whyNot === undefined, lines: buffer.lines, whyNot };
  }
  const lines = buffer.behind ? buffer.disk?.lines : buffer.lines;
  // A plugin saves only the version that it was asked to, so what differs in the saved text is the save's doing.
  const isRewritten = holdsOnlyTheEdit && saidSaved && buffer.equalsDisk && buffer.revision !== askedAt;
  const reformatted = isRewritten && !buffer.lines.sameBytes(edit.plan.after);
  return { saved, lines, reformatted, whyNot: saved ? undefined : (obstacle ?? `${traits.name} did not save it`) };
}

function whyNotToAsk(buffer: OpenBuffer, traits: ClientTraits, { save }: Settings): string | undefined {
  if (buffer.diskChanged) return "the file changed on disk under the buffer";
  if (!traits.plugin.save) return `${traits.name} has not saved it`;
  if (save === "never") return 'the "save" setting is "never"';
  return save === "clean" && buffer.hasTyping ? "the buffer also has the person's unsaved typing" : undefined;
}

async function askToSave(
  connection: Connection,
  { buffer: { uri, document }, verbatim }: LandedEdit,
): Promise<boolean> {
  const request = connection.sendRequest<{ saved?: boolean } | null>("hashline/save", {
    uri,
    version: document.version,
    verbatim: verbatim || undefined,
  });
  const reply = await within(SAVE_MS, request).catch(orElse(null));
  return reply !== GAVE_UP && reply?.saved === true;
}

async function isOnDisk({ buffer, plan, diskBefore }: LandedEdit, saidSaved: boolean): Promise<boolean> {
  await buffer.lookPastSave();
  if (buffer.equalsDisk) return true;
  // The person may have typed on since the save.
  const disk = buffer.disk?.lines;
  return disk !== undefined && disk !== diskBefore && (saidSaved || judgeArrival(plan, disk) === "landed");
}
