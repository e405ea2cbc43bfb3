import path from "node:path";
import type { AgentChange } from "../history/changes.ts";
import { byCheckout, gitLines } from "../platform/git.ts";
import { relativeTo } from "../platform/paths.ts";
import { digestOfBytes } from "../text/digest.ts";
import { addTo, getOrMake } from "../text/maps.ts";
import { isUncertain, type Listing } from "./context.ts";

// What makes a large change long without making it hard: files that nobody reads, and one edit made many times.

const LOCK_FILE =
  /(?:\.lockb?|[.-]lock\.(?:json|ya?ml|hcl)|\.lockfile|^npm-shrinkwrap\.json|^go\.(?:work\.)?sum|^Package\.resolved)$/;

export function ignoredAmong(paths: readonly string[]): Set<string> {
  const found = byCheckout(paths, (real) => real).flatMap(([checkout, own]) => {
    // The dot keeps a leading colon from being read as magic.
    const input = own.map((real) => `./${relativeTo(checkout.top, real)}\0`).join("");
    const names = gitLines(checkout, ["--no-literal-pathspecs", "check-ignore", "--stdin", "-z"], input, "\0") ?? [];
    return names.map((name) => path.join(checkout.top, name));
  });
  return new Set(found);
}

/** By real path, the value of each of these attributes that `.gitattributes` gives a file. */
export function attributesOf(paths: readonly string[], names: readonly string[]): Map<string, string> {
  const found = byCheckout(paths, (real) => real).flatMap(([checkout, own]) => {
    const input = own.map((real) => `${relativeTo(checkout.top, real)}\0`).join("");
    const fields = gitLines(checkout, ["check-attr", "--stdin", "-z", ...names], input, "\0") ?? [];
    return fields.flatMap((name, i) =>
      i % 3 === 0 && fields[i + 2] !== "unspecified" ? [[path.join(checkout.top, name), fields[i + 2]!] as const] : [],
    );
  });
  return new Map(found);
}

export interface Noise {
  readonly ignored?: true;
  readonly generated?: true;
}

export function noiseAmong(listings: readonly Listing[]): (listing: Listing) => Noise {
  const paths = listings.map((listing) => listing.path);
  const [ignored, marks] = [ignoredAmong(paths), attributesOf(paths, ["linguist-generated"])];
  return ({ path: real }) => ({
    ignored: ignored.has(real) || undefined,
    generated:
      (marks.has(real) ? ["set", "true"].includes(marks.get(real)!) : LOCK_FILE.test(path.basename(real))) || undefined,
  });
}

/** The view is laid out again after each key, and the changes of an untouched file are then the same objects. */
export function perChange<T>(work: (listing: Listing, change: AgentChange) => T): typeof work {
  const known = new WeakMap<AgentChange, T>();
  return (listing, change) => getOrMake(known, change, () => work(listing, change));
}

/** The group of each change that has a like among these, by the change's id. */
export function groupsAmong(listings: readonly Listing[]): Map<number, string> {
  const alike = new Map<string, number[]>();
  for (const listing of listings)
    for (const change of listing.changes) {
      const edit = editOf(listing, change);
      if (edit !== undefined) addTo(alike, edit, change.id);
    }
  const groups = new Map<number, string>();
  for (const [edit, ids] of [...alike].filter(([, { length }]) => length > 1)) {
    const group = digestOfBytes(edit).slice(0, 8);
    for (const id of ids) groups.set(id, group);
  }
  return groups;
}

const LONGEST_COMPARED = 20_000;
const VALUE_OR_SIGN = /^(?:true|false|null|nil|none|yes|no|on|off|\d+|[!=<>&|+*/-]{0,3})$/i;

/** All that a change does, without the text around it. One that needs a look of its own has no like. */
const editOf = perChange((listing, change): string | undefined => {
  const { event, isBinary, isTyped, old, span } = change;
  if (isBinary || isTyped || isUncertain(listing, change)) return undefined;
  if (event?.kind === "mode") return `mode ${event.was!.mode} ${listing.file.side?.mode}`;
  const sides = [old.bytes, listing.file.weave.text.raw(span)];
  if (event || sides.some(({ length }) => length > LONGEST_COMPARED)) return undefined;
  // As Latin-1, two different bytes are never one character.
  const [before, after] = sides.map(
    (bytes) =>
      bytes
        .toString("latin1")
        .replaceAll("\r\n", "\n")
        .match(/[\w\x80-\xff]+|[^]/g) ?? [],
  );
  const difference = differenceOf(before!, after!);
  // What a value or an operator does depends on what stands beside it, as in `debug = false` and `verify = false`.
  return JSON.stringify(
    difference.every((words) => VALUE_OR_SIGN.test(words))
      ? [before, after].map((words) => words!.join("").trim())
      : difference,
  );
});

/** The one word that became another, however often; or else what lies between the common start and end. */
function differenceOf(before: readonly string[], after: readonly string[]): string[] {
  if (before.length === after.length) {
    const [first] = before.flatMap((word, i) => (word === after[i] ? [] : [[word, after[i]!]]));
    if (first && before.every((word, i) => word === after[i] || (word === first[0] && after[i] === first[1])))
      return first;
  }
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  return [before, after].map((words) => words.slice(head, words.length - tail).join(""));
}
