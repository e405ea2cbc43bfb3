import { randomUUID } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import type { Progress } from "../anchors/seen-guard.ts";
import { makePrivateFolder, stateFolder } from "../platform/folders.ts";
import { namesIn } from "../platform/same-file.ts";
import { tryTo } from "../platform/system-error.ts";
import { digestOfBytes } from "../text/digest.ts";
import { MEGABYTE } from "../text/limits.ts";

// Which replies a model has seen. Hosts tell that to the hook or write it in their transcripts, and the server needs it.

/** Takes a transcript's entries in order, and says what each means. */
export type TranscriptReader = (entry: Readonly<Record<string, unknown>>) => "batchEnd" | "rewind" | undefined;

const KEPT_MS = 30 * 24 * 60 * 60_000;
/** Of what a transcript held before the caller's first call, only this much is read. */
const TAIL_BYTES = 4 * MEGABYTE;

const folder = (): string => path.join(stateFolder(), "progress");
const fileOf = (caller: string, kind: "batch" | "transcript"): string =>
  path.join(folder(), `${digestOfBytes(caller)}.${kind}`);
const textOf = (file: string): string | undefined => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined);

function store(file: string, text: string): void {
  if (!fs.existsSync(file)) {
    for (const other of namesIn(makePrivateFolder(folder())).map((name) => path.join(folder(), name)))
      tryTo(() => Date.now() - fs.statSync(other).mtimeMs > KEPT_MS && fs.rmSync(other));
  }
  fs.writeFileSync(file, text, { mode: 0o600 });
}

/** The model is about to get the replies to all its calls so far. */
export const noteBatchEnd = (caller: string): void => store(fileOf(caller, "batch"), randomUUID());

export const noteTranscript = (caller: string, file: string): void => store(fileOf(caller, "transcript"), file);

/** Nothing until the hook has ended a batch of this conversation, since an older plugin never does. */
export const batchOf = (conversation: string, agent = ""): string | undefined =>
  textOf(fileOf(`${conversation} ${agent}`, "batch")) ??
  (fs.existsSync(fileOf(`${conversation} `, "batch")) ? "first" : undefined);

interface Transcript {
  readonly file: string;
  readonly read: TranscriptReader;
  offset: number;
  batchEnd: number;
  rewind: number;
}

/** By caller. */
const transcripts = new Map<string, Transcript>();

export function progressOf(conversation: string, agent: string, newReader?: () => TranscriptReader): Progress {
  const batch = batchOf(conversation, agent);
  const file = newReader && textOf(fileOf(`${conversation} ${agent}`, "transcript"));
  const stats = file ? fs.statSync(file, { throwIfNoEntry: false }) : undefined;
  if (!file || !stats?.isFile()) return { batch };

  let state = transcripts.get(`${conversation} ${agent}`);
  // Codex goes on in a new file after a rewind.
  if (state?.file !== file || stats.size < state.offset) {
    const { batchEnd = 0, rewind = 0 } = state ?? {};
    state = { file, read: newReader(), offset: Math.max(0, stats.size - TAIL_BYTES), batchEnd, rewind: rewind + 1 };
    transcripts.set(`${conversation} ${agent}`, state);
  }
  const added = Buffer.alloc(stats.size - state.offset);
  const descriptor = fs.openSync(file, "r");
  tryTo(() => fs.readSync(descriptor, added, { position: state.offset }));
  fs.closeSync(descriptor);
  const wholeLines = added.subarray(0, added.lastIndexOf("\n") + 1);
  state.offset += wholeLines.length;
  for (const line of wholeLines.toString().split("\n").filter(Boolean)) {
    tryTo(() => {
      const meaning = state.read(JSON.parse(line));
      if (meaning) state[meaning]++;
    });
  }
  return { batch: batch ?? (state.batchEnd > 0 ? String(state.batchEnd) : undefined), rewinds: state.rewind };
}
