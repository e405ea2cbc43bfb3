import { pathToFileURL } from "node:url";
import { isDeepStrictEqual } from "node:util";
import { applyEdits } from "../support/fake-editor.js";
import { at } from "../support/rows.js";
import { bundle } from "./bundle.js";
import { applyHunks } from "./formats/hunks.js";
import { linesOf, textOf } from "./revisions.js";
import { wordsAnchor } from "./words-anchor.js";

const FILE = "revision.txt";
const NEW_TEXT = "the agent's edit";
const REFUSALS = new Set(["E_STALE_ANCHOR", "E_STALE_CHECKSUM", "E_BAD_RANGE", "E_AMBIGUOUS"]);
/** Of the probes whose hashes no longer match, this many a revision are sent, and the rest count as refused. */
const MISMATCHES_SENT = 3;
const NUMBERED_OPS_A_CALL = 20;

/** Gives a function that makes the `StaleChecks` of a revision. */
export async function loadStaleChecks() {
  const { inProcess } = await import(pathToFileURL(await bundle("test/support/in-process.js")).href);
  return (revision) => new StaleChecks(inProcess, revision);
}

/** The real service, asked for previews of edits that were written before a revision and arrive after it. */
class StaleChecks {
  #inProcess;
  #revision;
  #texts;

  constructor(inProcess, revision) {
    this.#inProcess = inProcess;
    this.#revision = revision;
    this.#texts = { before: textOf(revision.before), after: textOf(revision.after) };
  }

  /** The probes that each check accepts. */
  async accepted(probes) {
    return {
      hash: await this.#byHash(probes, "hash"),
      checksum: await this.#byChecksum(probes),
      seen: await this.#byHash(probes, "seen"),
    };
  }

  /** For each probe that the numbered format accepts, the `{start, count}` of the lines that it replaces. */
  async landings(probes) {
    const landings = new Map();
    const batches = [
      ...disjointGroups(probes.filter(({ keptAt }) => keptAt)).flatMap((group) => chunks(group, NUMBERED_OPS_A_CALL)),
      ...probes.filter(({ keptAt }) => !keptAt).map((probe) => [probe]),
    ];
    const anchor = (line) => wordsAnchor(line, this.#revision.before[line - 1]);
    let caller;
    while (batches.length > 0) {
      const batch = batches.pop();
      caller ??= await this.#afterReading("numbered");
      const ops = batch.map(({ start, end }, i) => ({
        start: anchor(start),
        end: end > start ? anchor(end) : undefined,
        text: `${NEW_TEXT} ${i}`,
      }));
      const { result, refusal } = await preview(caller, { ops }, "seen");
      // The refusal's rows have taught this caller the new text.
      if (refusal) caller = undefined;
      const places = result && placesOf(batch, linesOf(applyEdits(this.#texts.after, result.edits)), this.#revision);
      if (places) batch.forEach((probe, i) => landings.set(probe, places[i]));
      else if (REFUSALS.has(refusal?.code)) batches.push(...around(batch, refusal.details.op - 1));
      else if (batch.length > 1) batches.push(...halves(batch));
      else throw refusal ?? new Error(`An edit at line ${batch[0].start} of ${this.#revision.path} went astray.`);
    }
    return landings;
  }

  /** The verdict is on the whole file, so one call stands for every probe. */
  async #byChecksum(probes) {
    if (probes.length === 0) return [];
    const caller = this.#inProcess({ [FILE]: this.#texts.before });
    const { checksum } = await caller.read(FILE, { format: "checksum", limit: 1 });
    caller.type(FILE, this.#texts.after);
    const changes = [{ range: [probes[0].start, probes[0].end], content_lines: [NEW_TEXT] }];
    return (await preview(caller, { checksum, changes }, "checksum")).result ? probes : [];
  }

  /** A caller that was shown nothing is checked by hash alone. One that read the old text gets the seen guard. */
  async #byHash(probes, guard) {
    const anchor = (line) => at(line, this.#revision.before[line - 1]);
    const accepted = [];
    const batches = hashedBatches(probes);
    let caller;
    while (batches.length > 0) {
      const batch = batches.pop();
      caller ??= guard === "seen" ? await this.#afterReading() : this.#inProcess({ [FILE]: this.#texts.after });
      const ops = batch.map(({ start, end }) => ({ start: anchor(start), end: anchor(end), text: NEW_TEXT }));
      if ((await preview(caller, { ops }, guard)).result) accepted.push(...batch);
      else {
        caller = undefined;
        if (batch.length > 1) batches.push(...halves(batch));
      }
    }
    return accepted;
  }

  async #afterReading(format) {
    const caller = this.#inProcess({ [FILE]: this.#texts.before }, { format });
    let offset = 1;
    while (offset) offset = (await caller.read(FILE, { offset })).next_offset;
    caller.type(FILE, this.#texts.after);
    return caller;
  }
}

async function preview(caller, request, guard) {
  try {
    const result = await caller.request("edit", { path: FILE, dry_run: true, ...request });
    if (result.guard !== guard) throw new Error(`Expected the ${guard} check, but got ${result.guard}.`);
    return { result };
  } catch (refusal) {
    // Two ops of a call overlap if one of them is misplaced.
    if (REFUSALS.has(refusal.code) || (refusal.code === "E_EDIT_CONFLICT" && guard === "seen")) return { refusal };
    throw refusal;
  }
}

/** Where each op's text stands in the edited lines. Nothing, unless that explains all of them. */
function placesOf(batch, edited, { after }) {
  const count = (after.length - edited.length) / batch.length + 1;
  const hunks = edited
    .flatMap((line, i) => (line.startsWith(NEW_TEXT) ? [{ line, index: i }] : []))
    .map(({ line, index }, above) => ({ start: index + 1 + above * (count - 1), count, lines: [line] }));
  if (hunks.length !== batch.length || !isDeepStrictEqual(applyHunks(after, hunks), edited)) return undefined;
  return batch.map((_, i) => hunks.find(({ lines }) => lines[0] === `${NEW_TEXT} ${i}`));
}

/** A call passes only if all its ops do, so valid probes that do not overlap share one. Stale ones go alone. */
function hashedBatches(probes) {
  const mismatches = probes.filter((probe) => !probe.hashesHold);
  const stride = Math.ceil(mismatches.length / MISMATCHES_SENT);
  const stale = [
    ...probes.filter((probe) => !probe.valid && probe.hashesHold),
    ...mismatches.filter((_, i) => i % stride === 0),
  ];
  return [...disjointGroups(probes.filter(({ valid }) => valid)), ...stale.map((probe) => [probe])];
}

function disjointGroups(probes) {
  const groups = [];
  for (const probe of probes) (groups[probe.start % (probe.end - probe.start + 1)] ??= []).push(probe);
  return groups.filter(Boolean);
}

const chunks = (items, size) =>
  Array.from({ length: Math.ceil(items.length / size) }, (_, i) => items.slice(i * size, (i + 1) * size));

const halves = (batch) => chunks(batch, Math.ceil(batch.length / 2));

const around = (batch, index) => [batch.slice(0, index), batch.slice(index + 1)].filter(({ length }) => length > 0);
