import fs from "node:fs";
import path from "node:path";
import { configure } from "../editors/support/neovim.js";
import { Terminal } from "../editors/support/terminal.js";
import { PROJECT, until } from "../support/sandbox.js";
import { sourceText } from "./corpus.js";
import { inSandbox, median } from "./measure.js";

const TYPIST = path.join(PROJECT, "test/editors/neovim/typing.lua");

/** The median milliseconds from a key to its redraw, inside Neovim, in a file of 100,000 lines. */
export default async function typingInNeovim() {
  return { withAnchors: await measure({ plugin: true }), without: await measure({ plugin: false }) };
}

/** `prepare(box, terminal)` runs before the typing. */
export function measure({ plugin, prepare }) {
  return inSandbox({ "large.js": sourceText(100_000), "../typist.lua": fs.readFileSync(TYPIST) }, async (box) => {
    const args = [...(await configure(box, { plugin })), "large.js"];
    const terminal = await Terminal.start(box, "nvim", args, {
      env: { HASHLINE_TIMES: box.path("times") },
      height: 50,
    });
    await terminal.expectScreen(plugin ? /^ +1:[0-9a-f]{3} /m : "large.js");
    await prepare?.(box, terminal);
    await terminal.type(":source ../typist.lua\n");
    await until(() => box.exists("times"), 120_000);
    return median(JSON.parse(box.text("times")));
  });
}
