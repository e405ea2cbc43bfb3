import { createHash, randomBytes } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { FileLock } from "../../platform/file-lock.ts";
import { makePrivateFolder, stateFolder } from "../../platform/folders.ts";
import { firstMissingFolder } from "../../platform/new-folders.ts";
import { tryTo } from "../../platform/system-error.ts";
import type { Lines } from "../../text/lines.ts";
import { messageOf, type Warning } from "../../text/refusal.ts";
import { type Change, changesContent, donorsOf, entryOf, pathOf } from "../change.ts";
import { namesOf } from "./locks.ts";

/** Goes up when a release could misread an older journal. One of another format is reported and left alone. */
export const JOURNAL_FORMAT = 1;

const stepSchema = z.object({
  path: z.string(),
  target: z.enum(["buffer", "disk"]),
  /** Digests of the content. Null where there is no file. */
  before: z.nullable(z.string()),
  after: z.nullable(z.string()),
  /** What turns the one back into the other: spans of the new text, and their old bytes in base64. */
  splices: z.array(z.object({ start: z.int(), end: z.int(), old: z.string() })),
  hadBom: z.boolean(),
  mode: z.optional(z.int()),
  linkTarget: z.optional(z.string()),
  moveTo: z.optional(z.string()),
  newFolder: z.optional(z.string()),
  donors: z.array(z.string()),
  locks: z.array(z.string()),
});

/** The steps are in the order of committing. */
export const journalSchema = z.object({ format: z.literal(JOURNAL_FORMAT), steps: z.array(stepSchema) });

export type JournalStep = z.infer<typeof stepSchema>;

export const journalFolder = (): string => path.join(stateFolder(), "journals");

export const digestOf = (lines: Lines, linkTarget?: string): string =>
  createHash("sha256")
    .update(linkTarget === undefined ? lines.bytes : `link\0${linkTarget}`)
    .digest("base64url");

/** All that it takes to undo a batch whose process dies. It is on disk only while the batch is under way. */
export class Journal {
  private readonly file = path.join(journalFolder(), `${process.pid}-${randomBytes(6).toString("hex")}.json`);
  /** Its heartbeat shows others that the batch is still going. */
  private lock: FileLock | undefined;

  /** A sandbox may close the state folder, which costs the batch only this protection. */
  async write(changes: readonly Change[]): Promise<Warning[]> {
    const steps = changes.map((change) => stepOf(change, changes));
    try {
      makePrivateFolder(stateFolder());
      makePrivateFolder(journalFolder());
      this.lock ??= await FileLock.acquire(`${this.file}.lock`);
      fs.writeFileSync(this.lock.temporaryPath, JSON.stringify({ format: JOURNAL_FORMAT, steps }), {
        mode: 0o600,
        flush: true,
      });
      fs.renameSync(this.lock.temporaryPath, this.file);
      return [];
    } catch (error) {
      const message = `No journal could be kept, so a crash would have left this batch half done: ${messageOf(error)}`;
      return [{ code: "W_NO_JOURNAL", message }];
    }
  }

  close(): void {
    tryTo(() => fs.rmSync(this.file, { force: true }));
    this.lock?.release();
  }
}

function stepOf(change: Change, all: readonly Change[]): JournalStep {
  const { snapshot, plan, effect, moveTo } = change;
  const entry = change.entry ?? entryOf(snapshot);
  const before = effect === "create" ? null : digestOf(plan.before, entry.linkTarget);
  return {
    path: pathOf(change),
    target: snapshot.source,
    before,
    after: effect === "remove" ? null : changesContent(change) ? digestOf(plan.after, entry.linkTarget) : before,
    splices: plan.hunks.map((hunk) => ({ ...hunk.after, old: plan.before.raw(hunk.before).toString("base64") })),
    hadBom: plan.before.bomLength > 0,
    ...entry,
    moveTo: moveTo?.real,
    newFolder: moveTo || effect === "create" ? firstMissingFolder(moveTo?.real ?? pathOf(change)) : undefined,
    donors: donorsOf(change, all).map(pathOf),
    locks: namesOf(change).map(({ lockPath }) => lockPath),
  };
}
