import fs from "node:fs";
import { text } from "node:stream/consumers";
import { FakeEditor } from "../support/fake-editor.js";
import { commit } from "../support/git.js";
import { HookedAgent } from "../support/hooked-agent.js";
import { EXECUTABLE, until } from "../support/sandbox.js";
import { sourceText } from "./corpus.js";
import { atMost, inSandbox, median, timed } from "./measure.js";

const ROUNDS = 7;

/** Our share of a send. `test:hosts` times the whole of it, to the model's request in each real host. */
export async function* dialogue() {
  yield* await inSandbox({ "a.js": sourceText(2000) }, async (box) => {
    commit(box);
    const [agent, editor] = [new HookedAgent(box), await FakeEditor.start(box)];
    editor.open("a.js");
    await agent.prompt("Begin");
    await agent.run("sed -i '5s/$/ \\/\\/ edited/' a.js");
    const [sends, prompts, told] = [[], [], []];
    for (let round = 0; round < ROUNDS; round++) {
      await agent.event("Stop", { last_assistant_message: "Done." });
      const waiter = box.spawn(process.execPath, [EXECUTABLE, "hook", "claude"], {
        env: { CLAUDE_CODE_ENTRYPOINT: "cli", HASHLINE_LSP_WAIT: "1" },
      });
      waiter.stdin.end(JSON.stringify({ hook_event_name: "Stop", session_id: agent.session, cwd: box.root }));
      await editor.request("hashline/comment", { path: "a.js", lines: [5, 5], text: "Why?" });
      await until(() => fs.readdirSync(box.home, { recursive: true }).some((name) => name.endsWith(".waiter")));
      const work = async () => {
        if (!(await editor.request("hashline/send", {})).woken) throw new Error("The waiter did not wake.");
        const { forModel } = await agent.prompt(await text(waiter.stderr));
        if (!forModel?.includes("Why?")) throw new Error(`The model was told: ${forModel}`);
      };
      sends.push(await timed(work));
      prompts.push(await timed(async () => told.push((await agent.prompt("Go on")).forModel ?? "")));
    }
    return [
      atMost("A send, until the woken host has the hook's text for its model", 1000, median(sends)),
      atMost("What a prompt with nothing to tell adds", 0, told.join("").length, "characters"),
      ["The hook for that prompt, beside an editor", `${Math.round(median(prompts))} ms`, "", "", "", ""],
    ];
  });
}
