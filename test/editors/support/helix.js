import fs from "node:fs";
import path from "node:path";
import { Terminal } from "./terminal.js";

export const helixFolder = (box) => path.join(box.home, ".config/helix");

/** Does what `setup helix` says to do, and gives the two texts that it added. */
export async function followSetup(box, args = []) {
  const { status, stdout: languages, stderr } = await box.cli(["setup", "helix", ...args]);
  if (status !== 0) throw new Error(stderr);
  const config = /^ +\[editor[^]*?(?=\n3\. )/m.exec(stderr)[0].replaceAll(/^ +/gm, "");
  fs.mkdirSync(helixFolder(box), { recursive: true });
  fs.appendFileSync(path.join(helixFolder(box), "languages.toml"), languages);
  fs.appendFileSync(path.join(helixFolder(box), "config.toml"), config);
  return { languages, config };
}

export const helix = {
  name: "Helix",

  async start(box, file, { settings = {}, autoSave = true, finalNewline = false, terminal: options } = {}) {
    const change = (name, replace) => {
      const configFile = path.join(helixFolder(box), name);
      box.write(configFile, replace(box.text(configFile)));
    };
    await followSetup(box);
    if (!finalNewline) change("config.toml", (text) => `${text}\n[editor]\ninsert-final-newline = false\n`);
    if (!autoSave) change("config.toml", (text) => text.replace("enable = true", "enable = false"));
    change("languages.toml", (text) =>
      text.replace(/^config = \{ autoSaveWaitMs = (\d+), changeMarks = true \}/m, (_, wait) => {
        const pairs = Object.entries({ autoSaveWaitMs: Number(wait), changeMarks: true, ...settings });
        return `config = { ${pairs.map(([key, value]) => `${key} = ${JSON.stringify(value)}`).join(", ")} }`;
      }),
    );

    const terminal = await Terminal.start(box, "hx", [file], options);
    await terminal.expectScreen(" NOR ");
    const command = (line) => terminal.type(`:${line}\n`);
    return {
      terminal,
      command,
      goToLine: (n) => terminal.type(`${n}gg`),
      async startTyping() {
        await terminal.keys("i");
        await terminal.expectScreen(" INS ");
      },
      // A key that follows Escape at once would be read as Alt with that key.
      async stopTyping() {
        await terminal.keys("Escape");
        await terminal.expectScreen(" NOR ");
      },
      undo: () => terminal.keys("u"),
      save: () => command("write"),
      showLastDiff: () => command("lsp-workspace-command hashline.showLastDiff"),
    };
  },
};
