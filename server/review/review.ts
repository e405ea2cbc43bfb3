import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import type { Context } from "../apply/context.ts";
import { recover } from "../apply/undo/recovery.ts";
import { checkoutOf } from "../platform/git.ts";
import { isInside, resolvePath } from "../platform/paths.ts";
import { asRefusal, tryTo } from "../platform/system-error.ts";
import type { StoredHistory } from "../store/stored-history.ts";
import { getOrMake } from "../text/maps.ts";
import { messageOf, Refusal } from "../text/refusal.ts";
import { ReviewContext } from "./context.ts";
import { WorkingFiles } from "./working-files.ts";

export interface ReviewSource {
  readonly contextFor: (signal: AbortSignal) => Context;
  readonly uriOf?: (path: string) => string | undefined;
  /** Writes a checkpoint and keeps to the limits, when that is due. */
  readonly tidy: (stored: StoredHistory) => Promise<void>;
}

export interface Opening {
  readonly signal: AbortSignal;
  /** A path or URI in the checkout that is meant. By default it is that of the first root. */
  readonly place?: string;
  /** False where nothing may change, not even to undo a batch that crashed. */
  readonly recovers?: boolean;
}

/** What agents changed. Every process that asks gets the same, from the repository's history. */
export class Review {
  private readonly source: ReviewSource;
  private readonly files = new WeakMap<StoredHistory, WorkingFiles>();

  constructor(source: ReviewSource) {
    this.source = source;
  }

  /** Runs work on one checkout as it is now. One at a time, so that each sees what the one before did. */
  open<T>({ signal, place, recovers = true }: Opening, work: (review: ReviewContext) => T | Promise<T>): Promise<T> {
    const context = this.source.contextFor(signal);
    return context.mutex
      .run(["review\0"], async () => work(await this.contextOf(context, await folderOf(context, place), recovers)))
      .catch((error: unknown) => Promise.reject(asRefusal(error)));
  }

  /** The person's requests cover the whole checkout, from whichever of its folders the workspace was opened. */
  private async contextOf(narrow: Context, folder: string, recovers: boolean): Promise<ReviewContext> {
    const stored = narrow.histories.of(folder);
    const { top } = stored.log.worktree;
    const { roots } = narrow.workspace.policy;
    // A repository that is nested in another shares its history, but from inside it is all that is meant.
    const inner = checkoutOf(roots.find((root) => isInside(root, top)) ?? top)?.top;
    const whole = inner !== undefined && isInside(inner, top) ? inner : top;
    const context = { ...narrow, openScope: () => narrow.openScope(undefined, roots.length > 0 ? whole : undefined) };
    if (stored.log.worktreeId in stored.log.worktrees) tryTo(() => stored.log.prepare());
    const warnings = recovers ? await recover(context) : [];
    const scope = await context.openScope();
    try {
      stored.catchUp();
      await this.source.tidy(stored);
      stored.catchUp();
    } catch (error) {
      throw new Refusal("E_IO", `The history cannot be read, so what agents changed is not known: ${messageOf(error)}`);
    }
    return new ReviewContext({
      context,
      scope,
      stored,
      files: getOrMake(this.files, stored, () => new WorkingFiles(stored)),
      warnings,
      uriOf: (real) => this.source.uriOf?.(real) ?? pathToFileURL(real).href,
      other: (other) => this.contextOf(narrow, other, false),
    });
  }
}

/** With no root, the file that the person has open stands in for it. */
async function folderOf({ workspace, openScope }: Context, place: string | undefined): Promise<string> {
  const [root] = workspace.current().policy.roots;
  if (place === undefined && root !== undefined) return root;
  const [open = "."] = place === undefined ? ((await openScope()).editors.own?.openFiles().keys() ?? []) : [];
  const { given, real } = resolvePath(place ?? open, root);
  const isFolder = fs.statSync(real, { throwIfNoEntry: false })?.isDirectory();
  return isFolder ? real : resolvePath(path.dirname(given), root).real;
}
