import { dirname } from "node:path";
import { pathToFileURL } from "node:url";
import * as z from "zod/mini";
import { Refusal } from "../text/refusal.ts";
import { ancestorsOf, resolvePath, showPath } from "../platform/paths.ts";
import type { Workspace } from "../config/workspace.ts";
import type { BatchResult } from "../changes/results.ts";
import type { Reversion } from "../changes/undo/revert-for-person.ts";
import { ChangeList, type ReadText } from "./change-list.ts";
import type { AgentChange, FileEvent } from "./file-review.ts";
import { FileRevert } from "./revert.ts";

export interface ReviewParts {
  readonly workspace: Workspace;
  readonly readText: ReadText;
  /** The editor's own URI for a file that it has open. */
  readonly bufferUri: (path: string) => string | undefined;
  readonly revert: (reversions: readonly Reversion[], signal: AbortSignal) => Promise<BatchResult>;
}

export interface ListedChange {
  readonly id: number;
  readonly path: string;
  readonly uri: string;
  readonly start: number;
  /** Inclusive, so `start - 1` for a deletion. */
  readonly end: number;
  readonly old_text: string;
  readonly new_text: string;
  readonly typed?: true;
  readonly kind?: FileEvent["kind"];
  readonly from?: string;
}

const byPath = z.strictObject({ path: z.nullish(z.string()) });
const byIds = z.strictObject({ ids: z.nullish(z.array(z.int())) });

/** The person's three requests: list what agents changed, keep it, revert it. Params are as they came off the wire. */
export class Review {
  readonly list: ChangeList;
  private readonly parts: ReviewParts;

  constructor(parts: ReviewParts) {
    this.parts = parts;
    this.list = new ChangeList(parts.readText);
  }

  changes(params: unknown): { changes: ListedChange[] } {
    const { path } = parse(byPath, params, '{"path": a file}');
    const paths = path ? [resolvePath(path, this.root).real] : this.list.paths;
    return { changes: paths.flatMap((real) => this.listed(real)) };
  }

  keep(params: unknown): { kept: number } {
    const ids = idsIn(params);
    const kept = this.chosen(ids).flat().length;
    this.list.remove(ids);
    return { kept };
  }

  async revert(params: unknown, signal: AbortSignal): Promise<BatchResult & { reverted: number }> {
    const ids = idsIn(params);
    const chosen = this.chosen(ids);
    const count = chosen.flat().length;
    if (ids && count < ids.size)
      throw new Refusal("E_NOT_FOUND", "A change is no longer on the list, so nothing was reverted.");
    if (count === 0) return { kind: "batch", success: true, files: [], warnings: [], reverted: 0 };

    // A deleted file whose place was taken, by a file or a folder, comes back in a second step.
    const folders = new Set(chosen.flatMap(([change]) => ancestorsOf(dirname(change!.path))));
    const isBlocked = ({ event, path }: AgentChange): boolean => event?.kind === "delete" && folders.has(path);
    const waiting = chosen.flatMap(([change]) => {
      const { event, id } = change!;
      return event?.kind === "create" ? (event.over?.id ?? []) : isBlocked(change!) ? id : [];
    });
    const reverts = chosen
      .filter(([change]) => !isBlocked(change!))
      .map((changes) => {
        const { path } = changes[0]!;
        return new FileRevert(this.list.at(path)!, changes, this.show(path));
      });
    const result = await this.parts.revert(
      reverts.map(({ reversion }) => reversion),
      signal,
    );
    if (!result.success) return { ...result, reverted: 0 };
    for (const revert of reverts) revert.finish(this.list);
    const { files = [], success = true } = waiting.length > 0 ? await this.revert({ ids: waiting }, signal) : {};
    return { ...result, success, files: [...result.files, ...files], reverted: count };
  }

  uriOf(path: string): string {
    return this.parts.bufferUri(path) ?? pathToFileURL(path).href;
  }

  show(path: string): string {
    return showPath(path, this.root);
  }

  private get root(): string | undefined {
    return this.parts.workspace.policy.roots[0];
  }

  /** By file. */
  private chosen(ids: ReadonlySet<number> | undefined): AgentChange[][] {
    return this.list
      .filesWith(ids)
      .map(({ path }) => this.list.changesIn(path).filter(({ id }) => ids?.has(id) ?? true))
      .filter((changes) => changes.length > 0);
  }

  private listed(real: string): ListedChange[] {
    const [path, uri] = [this.show(real), this.uriOf(real)];
    return this.list.changesIn(real).map(({ id, span, old, text, typed, event }) => ({
      id,
      path,
      uri,
      start: span.start,
      end: span.end - 1,
      old_text: old.raw(old.all).toString(),
      new_text: text.raw(span).toString(),
      typed: typed || undefined,
      kind: event?.kind,
      from: event?.kind === "rename" ? this.show(event.from) : undefined,
    }));
  }
}

function idsIn(params: unknown): Set<number> | undefined {
  const { ids } = parse(byIds, params, '{"ids": a list of ids from hashline/changes}');
  return ids ? new Set(ids) : undefined;
}

function parse<T>(schema: z.ZodMiniType<T>, params: unknown, shape: string): T {
  // Lua sends an empty table as a list.
  const result = schema.safeParse(Array.isArray(params) && params.length === 0 ? {} : (params ?? {}));
  if (result.success) return result.data;
  throw new Refusal("E_BAD_SHAPE", `Send ${shape}, or {} for all changes.`);
}
