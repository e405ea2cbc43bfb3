import { openCommands } from "../../capture/watch-state.ts";
import { Workspace } from "../../config/workspace.ts";
import { Discovery } from "../../editors/bridge/discovery.ts";
import { askAsPerson, type PersonsAnswer, type ResultOf, type Reviewer } from "../../requests/persons.ts";
import { createService } from "../../requests/service.ts";
import type { PersonsMethod } from "../../requests/table.ts";
import { escaped } from "../../review/labels.ts";
import { worktreeOf } from "../../store/worktree.ts";
import { Refusal, type Warning } from "../../text/refusal.ts";
import { someOf } from "../../text/some-of.ts";
import { Keyboard } from "./keyboard.ts";

/** The hosts set these for the commands that their agents run. */
const AGENTS_VARIABLES = ["CLAUDECODE", "CODEX_THREAD_ID", "GEMINI_CLI", "OPENCODE", "COPILOT_CLI", "PI_CODING_AGENT"];

/** Whoever is at the command line, and their way to the person's requests. */
export class Person {
  readonly keyboard: Keyboard = new Keyboard();
  readonly roots: readonly string[];
  /** Those of the last request. */
  warnings: Warning[] = [];
  private readonly reviewer: Reviewer;

  constructor(roots: string[]) {
    const { review: source } = createService({ workspace: new Workspace(roots), editors: new Discovery() });
    this.roots = roots;
    this.reviewer = {
      open: (opening, work) =>
        source.open(opening, async (review) => {
          const result = await work(review);
          this.warnings = review.warnings();
          return result;
        }),
    };
  }

  ask<Name extends PersonsMethod>(method: Name, params: object): Promise<PersonsAnswer<ResultOf<Name>>> {
    return askAsPerson(this.reviewer, method, params, new AbortController().signal);
  }

  /** Only the person changes what has been reviewed. */
  checkIsPerson(command: string): void {
    const isThis = new RegExp(`hashline-lsp\\b[^;&|\\n]*\\s${command}\\b`);
    const running = this.roots.flatMap((root) => openCommands(worktreeOf(root, this.roots)));
    if (AGENTS_VARIABLES.some((each) => process.env[each]) || running.some((each) => isThis.test(each.command ?? "")))
      throw new Refusal(
        "E_FORBIDDEN",
        `"${command}" is for the person who reviews, in a terminal or an editor of their own.`,
      );
  }

  /** Whether a revert is to take these files too. */
  takesUncertain(files: readonly string[] | undefined): Promise<boolean> | false {
    const names = files && escaped(someOf(files, 20));
    return !!names && this.keyboard.confirms(`Another program may have changed ${names}. Revert that too?`);
  }
}

export const sentence = (line: string): string =>
  `${line[0]!.toUpperCase()}${line.slice(1)}${line.endsWith(".") ? "" : "."}`;
