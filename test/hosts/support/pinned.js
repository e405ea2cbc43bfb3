import path from "node:path";
import { PROJECT } from "../../support/sandbox.js";

const PLATFORM = `${process.platform}-${process.arch}`;

/** Install scripts are not run, so a host whose script would link its binary is started by the binary itself. */
export const PINNED = {
  claude: pin("@anthropic-ai/claude-code", "2.1.358", `@anthropic-ai/claude-code-${PLATFORM}/claude`),
  codex: pin("@openai/codex", "0.177.3", ".bin/codex"),
  opencode: pin("opencode-ai", "1.19.5", `opencode-${PLATFORM}/bin/opencode`),
  gemini: pin("@google/gemini-cli", "0.72.0", ".bin/gemini"),
  pi: pin("@earendil-works/pi-coding-agent", "1.11.0", ".bin/pi"),
  copilot: pin("@github/copilot", "1.0.102", `@github/copilot-${PLATFORM}/copilot`),
};

function pin(name, version, program) {
  const folder = path.join(PROJECT, ".cache/hosts", `${path.basename(name)}-${version}`);
  return { version, release: `${name}@${version}`, folder, program: path.join(folder, "node_modules", program) };
}
