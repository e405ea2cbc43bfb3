import type { CodeAction, CodeActionParams } from "vscode-languageserver";
import { pathAfter } from "../../history/operation.ts";
import { authoredIn } from "../../review/blame.ts";
import { listComments } from "../../review/comments.ts";
import { PENDING, type ReviewContext } from "../../review/context.ts";
import { lastRestorable } from "../../review/restore.ts";
import { onLines } from "../../review/choose.ts";
import { turnLabel } from "../../review/labels.ts";
import { listAgents } from "../../review/send.ts";
import { through } from "../../text/span.ts";
import type { CommandName } from "./capabilities.ts";
import { markedIn, markedLines } from "./change-marks.ts";

/** Review for an editor without a plugin. Reverting everything is left to the command, since a menu invites a slip. */
export async function reviewActions(
  review: ReviewContext,
  path: string,
  { range: { start, end } }: CodeActionParams,
): Promise<CodeAction[]> {
  const action = (title: string, command: CommandName, params: object): CodeAction => ({
    title,
    command: { title, command, arguments: [{ ...params, checkout: path }] },
  });
  const pair = (what: string, params: object, forRevert: object = {}): CodeAction[] => [
    action(`Keep ${what}`, "hashline.keep", params),
    action(`Revert ${what}`, "hashline.revert", { ...params, ...forRevert }),
  ];
  const lines = [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1] as const;
  const listings = await review.list(PENDING, [path]);
  const inFile = markedIn(listings);
  const selected = inFile.filter(
    (change) => markedLines(change).start <= lines[1] && lines[0] < markedLines(change).end,
  );
  const talk = await dialogueActions(review, path, lines, action);
  const last = lastRestorable(review);
  const { files = [], statuses = [] } = (last && review.stored.log.read(last.operations[0]!)) ?? {};
  const restoring = [...files.map(pathAfter), ...statuses.map((each) => each.path)].includes(path)
    ? [action(`Take back your last ${last!.kind}`, "hashline.restore", {})]
    : [];
  const file = await review.fileAt(path);
  const isAuthored = file && authoredIn(file).some(({ span }) => span.start <= lines[1] && lines[0] < span.end);
  const why = isAuthored ? [action("Why is this line here?", "hashline.blame", { path, lines, explain: true })] : [];
  if (selected.length === 0) return [...talk, ...restoring, ...why];

  const clashes = { ids: selected.filter(({ isClash }) => isClash).map(({ id }) => id) };
  if (clashes.ids.length > 0)
    return [
      action("Take the agent's side of the clash", "hashline.reapply", clashes),
      action("Keep your side of the clash", "hashline.keep", clashes),
      ...talk,
    ];

  const ids = selected.map(({ id }) => id);
  const [keep, revert] = pair(
    selected.length > 1 ? `the agent's ${selected.length} changes here` : "the agent's change",
    { ids },
  );
  const isNewFile = selected.some(({ event }) => event?.kind === "create");
  const isPart = listings.flatMap((listing) => onLines(listing, [through(...lines)])).some(({ part }) => part);
  const turn = review.turnOf(
    listings.find(({ changes }) => changes.some(({ id }) => id === ids[0]))!.file,
    selected[0]!,
  );
  const hasCreated = turn?.operations.some(({ id }) => review.stored.log.read(id)?.files.some(({ from }) => !from));
  const warning = hasCreated ? ", and delete its new files" : "";
  const isElsewhere = (await review.list()).some((other) => other.path !== path && other.changes.length > 0);
  return [
    keep!,
    isNewFile ? action("Delete this file, which the agent created", "hashline.revert", { ids }) : revert!,
    action("Stage the agent's change", "hashline.stage", { ids }),
    ...(isPart ? pair(lines[0] === lines[1] ? "only this line" : "only the selected lines", { path, lines }) : []),
    ...(selected.some(({ isTyped }) => isTyped)
      ? [action("Revert it with your typing in it", "hashline.revert", { ids, typed: "revert" })]
      : []),
    ...(inFile.length > selected.length
      ? pair("the agent's changes in this file", { ids: inFile.map(({ id }) => id) }, { typed: "skip" })
      : []),
    ...(isElsewhere ? [action("Keep the agent's changes in all files", "hashline.keep", {})] : []),
    ...(turn?.prompt
      ? [action(`Revert ${turnLabel(turn)}${warning}`, "hashline.revert", { turn: turn.id, typed: "skip" })]
      : []),
    action("Comment for the agent", "hashline.comment", { path, lines }),
    action("Show all the agent's changes", "hashline.changes", {}),
    ...talk,
    ...restoring,
    ...(isPart ? [action("Stage only the selected lines", "hashline.stage", { path, lines })] : []),
    ...why,
  ];
}

/** A code action cannot ask, so each conversation that a send might go to gets one. */
async function dialogueActions(
  review: ReviewContext,
  path: string,
  [first, last]: readonly [number, number],
  action: (title: string, command: CommandName, params: object) => CodeAction,
): Promise<CodeAction[]> {
  const { comments } = await listComments(review);
  const here = comments.filter(
    ({ uri, start, end }) => uri === review.uriOf(path) && start <= last && first <= Math.max(start, end),
  );
  const hasDrafts = comments.some(({ state }) => state === "draft");
  const agents = hasDrafts ? await listAgents(review) : [];
  return [
    ...(hasDrafts ? [action("Send your comments to the agent", "hashline.send", {})] : []),
    ...(agents.length > 1 ? agents : []).map(({ label, conversation }) =>
      action(`Send them to ${label}`, "hashline.send", { conversation }),
    ),
    ...here.flatMap(({ id, state }) =>
      state === "draft"
        ? action("Withdraw the comment", "hashline.comment", { id, text: "" })
        : [
            action("Reply to the agent", "hashline.comment", { id }),
            action("Resolve the comment", "hashline.resolve", { id }),
          ],
    ),
  ];
}
