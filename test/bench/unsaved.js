import { setTimeout as sleep } from "node:timers/promises";
import { emacs } from "../editors/support/emacs.js";
import { helix } from "../editors/support/helix.js";
import { neovim } from "../editors/support/neovim.js";
import { startEditorAndAgent, untilAgentSees } from "../editors/support/suite.js";
import { findProgram } from "../support/programs.js";
import { sourceText } from "./corpus.js";
import { atMostTimes, inSandbox, race, shortCount, Target, timed } from "./measure.js";

const EDITORS = { nvim: neovim, emacs, hx: helix };
const FILES = { clean: "clean.txt", typed: "typed.txt" };

/** An agent's edit, up to its reply that the disk has it, in a real editor. */
export async function* unsaved() {
  for (const [program, driver] of Object.entries(EDITORS))
    for (const count of [1000, 30_000]) {
      const work = `An edit to a buffer with unsaved typing in ${driver.name}, ${shortCount(count)} lines`;
      if (!findProgram(program)) yield [work, `not run: ${program} is not on PATH`, "", "", "", ""];
      else {
        const { clean, typed } = await measure(driver, new Target(sourceText(count)));
        yield atMostTimes(work, 1.5, typed, ["a clean buffer", clean]);
      }
    }
}

const measure = (driver, target) =>
  inSandbox({ [FILES.clean]: target.text, [FILES.typed]: target.text }, async (box) => {
    const { editor, agent } = await startEditorAndAgent(driver, box, FILES.clean);
    await editor.open(FILES.typed);
    await editor.terminal.expectScreen(FILES.typed, { not: FILES.clean });
    await editor.startTyping();
    await editor.terminal.type("typing ");
    await editor.stopTyping();
    await untilAgentSees(agent, FILES.typed, "typing ");
    const editOf = (path) => async (round) => {
      // What the editor does after one edit must not count against the next.
      await sleep(30);
      let reply;
      const ms = await timed(async () => (reply = await agent.call("edit", { path, ops: target.ops(round) })));
      if (!reply.text.includes("buffer, saved")) throw new Error(reply.text);
      return { ms };
    };
    return race({ clean: editOf(FILES.clean), typed: editOf(FILES.typed) }, { rounds: 15 });
  });
