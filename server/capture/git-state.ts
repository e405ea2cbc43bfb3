import fs from "node:fs";
import path from "node:path";
import { statOf } from "../platform/disk-file.ts";
import { type Checkout, git, headOf, readIfThere } from "../platform/git.ts";
import { digestOfBytes } from "../text/digest.ts";

/** The commits that a checkout knew at one moment. It lasts for one command, and is no part of the history. */
export interface GitState {
  /** Differs whenever the rest may. */
  readonly stamp: string;
  readonly head?: string;
  /** Branches, tags and the remotes' branches, by their full names. */
  readonly refs: Readonly<Record<string, string>>;
  readonly stashes: readonly string[];
  /** What a merge, cherry-pick or rebase that has stopped was bringing in. */
  readonly incoming: readonly string[];
}

const INCOMING = ["MERGE_HEAD", "SQUASH_MSG", "CHERRY_PICK_HEAD", "rebase-merge/orig-head", "rebase-apply/orig-head"];

/** Gives `earlier` itself, without running git, if nothing has moved. */
export function gitStateOf(checkout: Checkout, earlier?: GitState): GitState {
  const stamp = stampOf(checkout);
  if (earlier?.stamp === stamp) return earlier;
  const lines = (...args: string[]): string[] => git(checkout, args)?.toString().split("\n").filter(Boolean) ?? [];
  const listed = lines("for-each-ref", "--format=%(refname) %(objectname)", ...REF_KINDS, "refs/stash");
  const { "refs/stash": stash, ...refs } = Object.fromEntries(listed.map((line) => line.split(" ")));
  return {
    stamp,
    head: headOf(checkout),
    refs,
    stashes: stash ? lines("rev-list", "--walk-reflogs", "refs/stash") : [],
    incoming: INCOMING.flatMap((name) => readIfThere(path.join(checkout.gitFolder, name))?.match(COMMIT_IDS) ?? []),
  };
}

/** A squash's message lists its commits, the newest first. */
const COMMIT_IDS = /^\w{40,}$|(?<=:\n\ncommit )\w{40,}/gm;
const REF_KINDS = ["refs/heads", "refs/remotes", "refs/tags"];

/** Git replaces a ref by a rename, which shows in the time of its folder. */
function stampOf({ gitFolder, repository }: Checkout): string {
  const files = [
    ...["HEAD", "reftable/tables.list", ...INCOMING].map((name) => path.join(gitFolder, name)),
    ...["packed-refs", "reftable/tables.list", "logs/refs/stash"].map((name) => path.join(repository, name)),
    ...REF_KINDS.flatMap((name) => foldersIn(path.join(repository, name))),
  ];
  return digestOfBytes(files.map((file) => statOf(file)?.ctimeNs).join());
}

function foldersIn(folder: string): string[] {
  if (!statOf(folder)?.isDirectory()) return [];
  const inner = fs.readdirSync(folder, { withFileTypes: true }).filter((entry) => entry.isDirectory());
  return [folder, ...inner.flatMap(({ name }) => foldersIn(path.join(folder, name)))];
}
