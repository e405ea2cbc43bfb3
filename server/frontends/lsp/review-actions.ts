import type { CodeAction, CodeActionParams } from "vscode-languageserver";
import { lastRecordOf } from "../../history/changes.ts";
import { listComments } from "../../review/comments.ts";
import type { Desk } from "../../review/desk.ts";
import { lastRestorable } from "../../review/restore.ts";
import { onLines } from "../../review/selection.ts";
import { turnLabel } from "../../review/labels.ts";
import { through } from "../../text/span.ts";
import type { CommandName } from "./capabilities.ts";
import { markedIn, markedLines } from "./change-marks.ts";

const action = (title: string, command: CommandName, params: object): CodeAction => ({
  title,
  command: { title, command, arguments: [params] },
});

const pair = (what: string, params: object, forRevert: object = {}): CodeAction[] => [
  action(`Keep ${what}`, "hashline.keep", params),
  action(`Revert ${what}`, "hashline.revert", { ...params, ...forRevert }),
];

/** Review for an editor without a plugin. Reverting everything is left to the command, since a menu invites a slip. */
export async function reviewActions(
  desk: Desk,
  path: string,
  { range: { start, end } }: CodeActionParams,
): Promise<CodeAction[]> {
  const lines = [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1] as const;
  const listings = await desk.list("pending", path);
  const inFile = markedIn(listings);
  const selected = inFile.filter(
    (change) => markedLines(change).start <= lines[1] && lines[0] < markedLines(change).end,
  );
  const { comments } = await listComments(desk);
  const withdrawals = comments
    .filter(
      (each) => each.uri === desk.uriOf(path) && each.start <= lines[1] && lines[0] <= Math.max(each.start, each.end),
    )
    .map(({ id }) => action("Withdraw the comment", "hashline.comment", { id, text: "" }));
  const last = lastRestorable(desk);
  const restoring = last?.files.some(({ from, to }) => (to ?? from)!.path === path)
    ? [action(`Take back your last ${last.act.kind}`, "hashline.restore", {})]
    : [];
  if (selected.length === 0) return [...withdrawals, ...restoring];

  const ids = selected.map(({ id }) => id);
  const [keep, revert] = pair(
    selected.length > 1 ? `the agent's ${selected.length} changes here` : "the agent's change",
    { ids },
  );
  const isNewFile = selected.some(({ event }) => event?.kind === "create");
  const isPart = listings.flatMap((listing) => onLines(listing, through(...lines))).some(({ parts }) => parts);
  const turn = desk.ledger.turns.of(lastRecordOf(selected[0]!));
  const hasCreated = turn?.records.some(({ files }) => files.some(({ from }) => !from));
  const warning = hasCreated ? ", and delete its new files" : "";
  const isElsewhere = (await desk.list("pending")).some((other) => other.path !== path && other.changes.length > 0);
  return [
    keep!,
    isNewFile ? action("Delete this file, which the agent created", "hashline.revert", { ids }) : revert!,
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
    ...withdrawals,
    ...restoring,
  ];
}
