// Copies the version from package.json to the manifests that hosts and editors read. `npm version` runs it.
import fs from "node:fs";

const MANIFESTS = [
  "clients/claude/.claude-plugin/plugin.json",
  "clients/codex/.codex-plugin/plugin.json",
  "clients/gemini/gemini-extension.json",
  "clients/opencode/package.json",
  "clients/pi/package.json",
  "clients/copilot/plugin.json",
  "clients/emacs/hashline.el",
];

const { version } = JSON.parse(fs.readFileSync("package.json", "utf8"));
for (const file of MANIFESTS)
  fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace(/(?<="version": "|;; Version: )[^"\n]+/, version));
