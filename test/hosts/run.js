// Installs the pinned agent hosts, then runs their tests where nothing but loopback can be reached.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { PROJECT } from "../support/sandbox.js";
import { PINNED } from "./support/pinned.js";

/** Where a machine keeps settings for all its users, which a scratch home does not hide. */
const MACHINE_SETTINGS = "/etc/claude-code /etc/codex /etc/gemini-cli /etc/opencode /etc/github-copilot";
/** The process namespace ends whatever a host leaves running. */
const NAMESPACES = ["--map-root-user", "--net", "--mount", "--pid", "--fork", "--kill-child", "--mount-proc"];
const ISOLATE = `
  PATH="$PATH:/usr/sbin:/sbin" ip link set lo up
  for folder in ${MACHINE_SETTINGS}; do if [ -d $folder ]; then mount -t tmpfs none $folder; fi; done
  "$@"`;

if (process.platform !== "linux") throw new Error("The hosts' tests need Linux, for its network namespaces.");
for (const host of Object.values(PINNED)) if (!fs.existsSync(host.program)) install(host);

const jest = ["npm", "run", "-s", "jest", "--", "--runInBand", "--testMatch=**/test/hosts/*.host.js"];
const command = ["sh", "-ec", ISOLATE, "sh", ...jest, "--testTimeout=240000", ...process.argv.slice(2)];
const { status, error } = spawnSync("unshare", [...NAMESPACES, ...command], { cwd: PROJECT, stdio: "inherit" });
if (error) throw error;
process.exitCode = status ?? 1;

/** Into a folder that is named only once it is complete. */
function install({ release, folder }) {
  const flags = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"];
  execFileSync("npm", ["install", "--prefix", `${folder}.new`, ...flags, release], { stdio: "inherit" });
  fs.rmSync(folder, { recursive: true, force: true });
  fs.renameSync(`${folder}.new`, folder);
}
