import { codeIn } from "../support/docs.js";
import { HostSession } from "./support/host-session.js";
import { claude, codex, opencode } from "./support/hosts.js";

const documented = (language, word) => codeIn("docs/reference/agents.md", language).find((code) => code.includes(word));

let session;
afterEach(() => session?.box.dispose());

test.each([
  ["claude", claude, ({ shell }) => shell(documented("sh", "claude mcp add"))],
  ["codex", codex, ({ box }) => append(box, `${box.home}/.codex/config.toml`, documented("toml", "mcp_servers"))],
  [
    "opencode",
    opencode,
    ({ box }) => box.write(`${box.home}/.config/opencode/opencode.json`, documented("json", '"local"')),
  ],
])("the documented MCP entry for %s gives a whole page and an edit", async (_, host, connect) => {
  session = await HostSession.start(host, { f: `first\n${"y\n".repeat(3000)}` });
  await connect(session);
  const { results } = await session.converse([
    ["hashline_read", { path: "f" }],
    ["hashline_edit", { path: "f", ops: [{ start: "1 first", text: "edited" }] }],
  ]);
  expect(results[0]).toContain("Continue with offset");
  expect(session.box.text("f")).toMatch(/^edited\n/);
});

const append = (box, file, text) => box.write(file, box.text(file) + text);
