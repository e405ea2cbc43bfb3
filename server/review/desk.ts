import type { Context } from "../apply/context.ts";
import type { Scope } from "../editors/scope.ts";
import type { FileHistory } from "../history/file-history.ts";
import { type ChangeRecord, pathAfter } from "../history/record.ts";
import type { Lens } from "../history/weave/hunks.ts";
import { locateName, showPath } from "../platform/paths.ts";
import { fileKey } from "../platform/same-file.ts";
import { Refusal, type Warning } from "../text/refusal.ts";
import type { Ledger } from "./ledger.ts";
import type { FileListing, Present } from "./present.ts";
import { someOf } from "../text/some-of.ts";

export interface DeskParts {
  readonly context: Context;
  readonly scope: Scope;
  /** Caught up with the log. */
  readonly ledger: Ledger;
  readonly present: Present;
  /** The editor's own, for a file that it has open. */
  readonly uriOf: (path: string) => string;
  readonly recovered: readonly Warning[];
}

/** What one of the person's requests works with. */
export class Desk {
  readonly context: Context;
  readonly scope: Scope;
  readonly ledger: Ledger;
  readonly uriOf: DeskParts["uriOf"];
  private readonly parts: DeskParts;

  constructor(parts: DeskParts) {
    ({ context: this.context, scope: this.scope, ledger: this.ledger, uriOf: this.uriOf } = this.parts = parts);
  }

  show = (path: string): string => showPath(path, this.scope.rules.policy.roots[0]);

  shows = (path: string): boolean => this.scope.rules.allows(path);

  concerns = ({ files }: ChangeRecord): boolean => files.some((file) => this.shows(pathAfter(file)));

  /** One turn, all since one, or by default what is pending. */
  lensOf({ turn, since }: { turn?: number; since?: number }): Lens {
    const first = turn ?? since;
    if (first === undefined) return "pending";
    const { all } = this.ledger.turns;
    const index = all.findIndex(({ id, records }) => id === first && records.some(this.concerns));
    if (index < 0) throw new Refusal("E_NOT_FOUND", `There is no turn ${first} in this workspace.`);
    const turns = turn === undefined ? all.slice(index) : [all[index]!];
    return new Set(turns.flatMap(({ records }) => records.map(({ id }) => id)));
  }

  /** Of the file or folder at the path, or of all. */
  async list(lens: Lens, path?: string): Promise<FileListing[]> {
    const { history } = this.ledger;
    if (path === undefined) return this.listFiles(history.files, lens);
    const names = locateName(path, this.scope.rules.policy.roots[0]);
    const named = names.map((name) => history.named(name)).find((files) => files.length > 0);
    const keys = names.map(fileKey);
    const isChosen = ({ path: real }: FileListing): boolean =>
      keys.some((key) => fileKey(real) === key || (!named && fileKey(real).startsWith(`${key}/`)));
    const inside = (): FileHistory[] =>
      history.files.filter(({ state }) => names.some((name) => state.path.startsWith(name)));
    return (await this.listFiles(named ?? inside(), lens)).filter(isChosen);
  }

  listFiles(files: readonly FileHistory[], lens: Lens, history = this.ledger.history): Promise<FileListing[]> {
    const shown = files.filter(({ state }) => this.shows(state.path));
    return this.parts.present.list(history, shown, lens, this.scope.editors);
  }

  /** Why the list may lack something. */
  warnings(): Warning[] {
    const { log } = this.context;
    const passedOver = [...(log.reading?.unreadable ?? [])];
    const named = (reason: string): string[] =>
      passedOver.filter(([, why]) => why === reason).map(([id]) => log.store!.pathOf(id));
    const [damaged, newer] = [named("damaged"), named("newer")];
    const lost = this.ledger.history.unreadable.size;
    const messages = [
      log.problem && `The change log cannot be read, so changes may be missing: ${log.problem}`,
      damaged.length > 0 &&
        `${damaged.length} damaged in the change log, and passed over: ${damaged.slice(0, 3).join(", ")}.`,
      lost > 0 && `The old text is damaged or missing for ${lost} of the change log's records, which are passed over.`,
      newer.length > 0 &&
        `A newer release wrote ${newer.length} of the change log's records. Update hashline-lsp to see them.`,
    ];
    return [
      ...this.parts.recovered,
      ...messages.flatMap((message) => (message ? { code: "W_LOG_INCOMPLETE" as const, message } : [])),
      ...this.droppedUnreviewed(),
    ];
  }

  /** It is said until the person next keeps or reverts something here. */
  private droppedUnreviewed(): Warning[] {
    const { records } = this.ledger;
    const lastReview = records.findLastIndex(
      (each) => ["keep", "revert"].includes(each.act.kind) && this.concerns(each),
    );
    const paths = records.slice(lastReview + 1).flatMap(({ act }) => (act.kind === "drop" ? act.unreviewed : []));
    const names = [...new Set(paths)].filter(this.shows).map(this.show);
    if (names.length === 0) return [];
    const message = `The change log passed logDays or logMegabytes, so unreviewed changes to ${someOf(names, 3)} are now kept.`;
    return [{ code: "W_LOG_INCOMPLETE", message }];
  }
}
