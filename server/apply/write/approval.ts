import { cannotAsk, type Editor, type Question } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import type { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import { byTracing, type Locate } from "../../text/locate.ts";
import { describeSpans, lengthOf } from "../../text/span.ts";
import { type Change, changesAnything, diffOf, finalFileOf, pathOf } from "../change.ts";
import type { Context } from "../context.ts";

export interface Proposal {
  readonly scope: Scope;
  readonly changes: readonly Change[];
}

export interface Approval extends Proposal {
  /** The person answered in the agent's host, for an editor that cannot ask. */
  readonly isFromHost: boolean;
}

export function needsApproval({ approveInHost }: Context, scope: Scope, changes: readonly Change[]): boolean {
  return (approveInHost !== undefined && changes.length > 0) || needsPerson(scope, changes);
}

const pathsOf = (change: Change): string[] => [...new Set([pathOf(change), finalFileOf(change).real])];

const asks = (editor: Editor): boolean => editor.policy.rules.confirm;

function needsPerson({ settings, editors }: Scope, changes: readonly Change[]): boolean {
  return changes.flatMap(pathsOf).some((path) => settings.confirm || editors.of(path).some(asks));
}

export async function askApproval(context: Context, proposal: Proposal): Promise<Approval> {
  const { signal, approveInHost, askPerson } = context;
  const changes = proposal.changes.filter(changesAnything);
  const question: Question = { paths: changes.flatMap(pathsOf), diff: changes.map(diffOf).join("") };
  const require = (approved: boolean | undefined): void => {
    signal.throwIfAborted();
    if (approved) return;
    const message = "The person did not approve the edit. Ask them what they want instead of sending it again.";
    throw new Refusal("E_DENIED", message);
  };
  if (approveInHost) require(await approveInHost(question, signal));
  if (!needsPerson(proposal.scope, changes)) return { ...proposal, isFromHost: false };

  let { editors, obstacle } = await editorsToAsk(proposal.scope, changes);
  for (const editor of editors) {
    try {
      require(await editor.approve(question, signal));
    } catch (error) {
      if (!cannotAsk(error)) throw error;
      obstacle = error;
    }
  }
  if (obstacle === undefined) return { ...proposal, isFromHost: false };
  const answer = await askPerson?.(question, signal);
  if (answer === undefined) throw obstacle;
  require(answer);
  return { ...proposal, isFromHost: true };
}

/** One editor is enough, except that each lets an edit into its own buffers only on its own approval. */
async function editorsToAsk(
  scope: Scope,
  changes: readonly Change[],
): Promise<{ editors: Editor[]; obstacle?: unknown }> {
  const targets = changes.flatMap(({ snapshot }) => (snapshot.source === "buffer" ? [snapshot.editor] : []));
  if (targets.some(asks)) return { editors: [...new Set(targets.filter(asks))] };

  const holders = [...new Set([...targets, ...changes.flatMap(pathsOf).flatMap((path) => scope.editors.of(path))])];
  const reasons: string[] = [];
  for (const editor of holders.some(asks) ? holders.filter(asks) : holders) {
    const reason = await scope.editors.whyUnreachable(editor);
    if (reason === undefined) return { editors: [editor] };
    reasons.push(`${editor.name} ${reason}`);
  }
  const why = reasons.join("; ") || "no editor has this workspace open";
  const message = `The "confirm" setting requires the person's approval, but nobody can be asked: ${why}.`;
  return { editors: [], obstacle: new Refusal("E_DENIED", message) };
}

/** The person approved a diff of these very lines, which the anchors alone would not ensure. */
export function checkAsApproved(approved: readonly Change[], current: readonly Change[]): void {
  const locators = new Map<Lines, Locate>();
  for (const [i, change] of current.entries()) {
    const earlier = approved[i];
    const isAlike =
      earlier &&
      approved.length === current.length &&
      pathsOf(earlier).join("\0") === pathsOf(change).join("\0") &&
      earlier.covered.length === change.covered.length &&
      (changesAnything(earlier) || !changesAnything(change));
    if (!isAlike) throw overtaken("the file", change.snapshot.file.shown);
    for (const [k, { snapshot, span }] of change.covered.entries()) {
      const was = earlier.covered[k]!;
      const locate = locators.get(was.snapshot.lines) ?? byTracing(was.snapshot.lines, snapshot.lines);
      locators.set(was.snapshot.lines, locate);
      const holds = lengthOf(span) === lengthOf(was.span) && (lengthOf(span) === 0 || locate(was.span) === span.start);
      if (!holds) throw overtaken(describeSpans([span]), snapshot.file.shown);
    }
  }
}

const overtaken = (what: string, path: string): Refusal =>
  new Refusal(
    "E_STALE_ANCHOR",
    `While the person was approving, ${what} changed. Read that part again, then send a new edit.`,
  ).about(path);
