import path from "node:path";
import { NAME } from "../../platform/version.ts";
import { type HostName, isOnPath } from "./hosts.ts";

/** A shell script that connects the host. What a script cannot do is in its comments. */
export function hostSteps(host: HostName, clientFolder: string): string[] {
  const link = [
    `# The host starts ${NAME} from PATH.`,
    `(cd ${quoted(path.resolve(clientFolder, "../.."))} && npm link)`,
  ];
  return [...(isOnPath(NAME) ? [] : link), ...STEPS[host](clientFolder)];
}

const STEPS: Record<HostName, (folder: string) => string[]> = {
  claude: (folder) => [`claude plugin marketplace add ${quoted(folder)}`, `claude plugin install hashline@${NAME}`],
  codex: (folder) => [
    `codex plugin marketplace add ${quoted(folder)}`,
    `codex plugin add hashline@${NAME}`,
    "# Then start codex and trust the plugin's hooks when it asks, or in /hooks. Until then they do nothing.",
  ],
  opencode: (folder) => [`opencode plugin --global ${quoted(folder)}`],
  gemini: (folder) => [`gemini extensions link ${quoted(folder)}`],
  pi: (folder) => [
    `pi mcp add hashline --exposure direct -- ${NAME} mcp --format numbered`,
    "# pi does not pass on a server's instructions.",
    `(echo; cat ${quoted(path.join(folder, "instructions.md"))}) >> ~/.pi/agent/AGENTS.md`,
  ],
};

const quoted = (word: string): string => (/^[\w/.@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
