import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { stateFolder } from "../../platform/folders.ts";
import { errorCode } from "../../platform/system-error.ts";
import { Lines } from "../../text/lines.ts";
import { planSplices } from "../../text/plan.ts";
import type { CutOff } from "./cut-off.ts";

// Releases before the change log kept a journal of each batch while it was under way. These are only read.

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
});

const journalSchema = z.object({ format: z.literal(JOURNAL_FORMAT), steps: z.array(stepSchema) });

export const journalFolder = (): string => path.join(stateFolder(), "journals");

/** In the order of committing. Nothing if the journal is in another format. */
export function readJournal(file: string): CutOff[] | "gone" | undefined {
  try {
    return journalSchema.parse(JSON.parse(fs.readFileSync(file, "utf8"))).steps.map(cutOffOf);
  } catch (error) {
    return errorCode(error) === "ENOENT" ? "gone" : undefined;
  }
}

function cutOffOf(step: z.infer<typeof stepSchema>): CutOff {
  const { before, after, mode, linkTarget, target, newFolder, donors } = step;
  const digestOf = ({ bytes }: Lines): string =>
    createHash("sha256")
      .update(linkTarget === undefined ? bytes : `link\0${linkTarget}`)
      .digest("base64url");
  return {
    from: before === null ? undefined : { path: step.path, mode, linkTarget },
    to: after === null ? undefined : { path: step.moveTo ?? step.path, mode, linkTarget },
    target,
    newFolder,
    donors,
    isBefore: (lines) => digestOf(lines) === before,
    planTo(lines = Lines.EMPTY) {
      if (after !== null && digestOf(lines) !== after) return undefined;
      const splices = step.splices.map(({ old, ...span }) => ({ span, bytes: Buffer.from(old, "base64") }));
      const back = planSplices(lines, splices, step.hadBom);
      if (before !== null && digestOf(back.after) !== before) return undefined;
      return {
        before: back.after,
        after: lines,
        hunks: back.hunks.map((hunk) => ({ before: hunk.after, after: hunk.before })),
      };
    },
  };
}
