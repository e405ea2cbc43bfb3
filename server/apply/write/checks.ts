import { checkNoNewSecret } from "../../config/secrets.ts";
import type { Scope } from "../../editors/scope.ts";
import { renderRow } from "../../anchors/formats/rows.ts";
import { aboutAsync } from "../../platform/system-error.ts";
import { firstNewError } from "../../code/syntax/new-errors.ts";
import { Lines } from "../../text/lines.ts";
import { planWhole } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import { type Change, finalFileOf } from "../change.ts";
import type { Context } from "../context.ts";

/** The secret scan and the syntax check. An undo may bring a syntax error back. */
export async function checkChanges(
  context: Context,
  scope: Scope,
  changes: readonly Change[],
  { isEdit }: { isEdit: boolean },
): Promise<void> {
  for (const change of changes) {
    if (change.effect === "remove") continue;
    await aboutAsync(change.snapshot.file.shown, async () => {
      checkSecrets(scope, change);
      if (isEdit) warnOfLostCharacters(change);
      if (scope.settings.syntaxCheck !== "off" && change.plan.hunks.length > 0)
        await checkSyntax(context, change, isEdit && scope.settings.syntaxCheck === "block");
    });
  }
}

/** A read shows U+FFFD for bytes that are not UTF-8, and a model copies it. */
function warnOfLostCharacters({ plan: { before, after, hunks }, warnings }: Change): void {
  const hunk = hunks.find(
    (each) => after.raw(each.after).includes("\uFFFD") && !before.raw(each.before).includes("\uFFFD"),
  );
  if (!hunk) return;
  const line = after.lineAt(after.offset(hunk.after.start) + after.raw(hunk.after).indexOf("\uFFFD"));
  const message = `Line ${line} now has U+FFFD, which a read shows for bytes that are not UTF-8. If it stands for a letter, write that letter.`;
  warnings.push({ code: "W_RETYPED", message });
}

function checkSecrets({ rules }: Scope, change: Change): void {
  const { snapshot, plan } = change;
  const file = finalFileOf(change);
  if (!rules.scans(file)) return;
  // All of a file is new to a name that is scanned, if its old name was not.
  checkNoNewSecret(rules.scans(snapshot.file) ? plan : planWhole(Lines.EMPTY, plan.after));
}

async function checkSyntax({ format }: Context, change: Change, blocks: boolean): Promise<void> {
  const error = await firstNewError(finalFileOf(change).real, change.plan);
  if (!error) return;
  const row = renderRow(change.plan.after, error.line, format);
  const what = `a syntax error${error.reason ? ` (${error.reason})` : ""}`;
  if (blocks && error.certain) {
    throw new Refusal(
      "E_SYNTAX",
      `The edit would add ${what}, at or near this row of the result: ${row}\nCorrect the text and send it again with the same anchors.`,
    );
  }
  const claim = error.certain
    ? `The edit adds ${what}`
    : `The edit may add ${what}, though this language's checker may be wrong`;
  change.warnings.push({ code: "W_SYNTAX", message: `${claim}, at or near ${row}` });
}
