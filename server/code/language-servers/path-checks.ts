import type { Editor } from "../../editors/editor.ts";
import type { Scope } from "../../editors/scope.ts";
import { Refusal } from "../../text/refusal.ts";

/** The asker's path rules, for a file that a server has named. */
export const mayShow = ({ rules }: Scope, real: string): boolean =>
  rules.admits(real) && !rules.denies({ real, given: real });

/** The editor's own path rules, which hold whatever the asker's are. */
export const isOffered = (editor: Editor, real: string): boolean =>
  editor.policy.admits(real, editor.openFiles().has(real)) && !editor.policy.denies({ real, given: real });

export function checkOffered(editor: Editor, real: string, what = "this file"): void {
  if (isOffered(editor, real)) return;
  throw new Refusal(
    "E_FORBIDDEN",
    `${editor.name} does not offer ${what}: it is outside its workspace, or in its denyPaths.`,
  );
}

export const fromDeniedFile = (name: string): Refusal =>
  new Refusal("E_FORBIDDEN", `${name} is defined in a file that the person has excluded with denyPaths.`);
