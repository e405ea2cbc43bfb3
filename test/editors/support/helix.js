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

export async function chooseAction(terminal, title) {
  await terminal.type(" a");
  await terminal.expectScreen(title, { not: "Revert the agent's changes in all" });
  const titles = (await terminal.screen()).match(
    /(Keep (the|only|your)|Revert (the|only|prompt|it)|Comment for|Take (back|the)|Withdraw the|Send your|Reply to|Resolve the|Show all|Stage (the|only)|Why is|Send the selection|notes.txt \d+:\w{3} ).*/g,
  );
  await terminal.keys(...Array(titles.findIndex((each) => each.startsWith(title))).fill("Down"), "Enter");
}

export const helix = {
  name: "Helix",
  /** Without auto-save we write for it, and can do so only in UTF-8 or ASCII. */
  needsAutoSaveFor: ["Latin-1"],

  async start(box, file, { settings = {}, autoSave = false, finalNewline = false, terminal: options } = {}) {
    const change = (name, replace) => {
      const configFile = path.join(helixFolder(box), name);
      box.write(configFile, replace(box.text(configFile)));
    };
    fs.rmSync(path.join(helixFolder(box), "config.toml"), { force: true });
    await followSetup(box, autoSave ? ["--auto-save"] : []);
    if (!finalNewline) change("config.toml", (text) => `${text}\n[editor]\ninsert-final-newline = false\n`);
    const { autoSaveWaitMs, ...others } = settings;
    const pairs = Object.entries(others).map(([key, value]) => `${key} = ${JSON.stringify(value)}, `);
    change("languages.toml", (text) =>
      text
        .replace("changeMarks = true", `${pairs.join("")}$&`)
        .replace(/(?<=autoSaveWaitMs = )\d+/, (wait) => autoSaveWaitMs ?? wait),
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
      open: (name) => command(`open ${name}`),
      save: () => command("write!"),
      forceSave: () => command("write!"),
      takeAgentsSide: () => chooseAction(terminal, "Take the agent's side"),
      takeOwnSide: () => chooseAction(terminal, "Keep your side"),
      quit: () => command("quit!"),
      showLastDiff: () => command("lsp-workspace-command hashline.showLastDiff"),
    };
  },
};
