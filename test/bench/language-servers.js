import { ARE_INSTALLED, neovimWithServers, TSCONFIG } from "../editors/support/language-servers.js";
import { FakeEditor } from "../support/fake-editor.js";
import { findProgram } from "../support/programs.js";
import { at } from "../support/rows.js";
import { until } from "../support/sandbox.js";
import { addsAtMost, inSandbox, race } from "./measure.js";

const state = (round) => `let state: string = ${round % 2 ? round : `"${round}"`};`;
const FUNCTIONS = Array.from({ length: 500 }, (_, i) => `export const add${i} = (n: number) => n + ${i};\n`).join("");

/** Changes a line and asks the server for its errors, inside Neovim, with no hashline in between. */
const ASK_DIRECTLY = `
  local line, started = ..., vim.uv.hrtime()
  vim.api.nvim_buf_set_lines(0, 1, 2, false, { line })
  local client = vim.lsp.get_clients({ name = "ts" })[1]
  local arguments = { "semanticDiagnosticsSync", { file = vim.uri_from_bufnr(0) } }
  local params = { command = "typescript.tsserverRequest", arguments = arguments }
  assert(await(function(done) client:request("workspace/executeCommand", params, done, 0) end).result.body)
  local ms = (vim.uv.hrtime() - started) / 1e6
  vim.cmd("silent write")
  return ms`;

export async function* diagnostics() {
  if (!ARE_INSTALLED || !findProgram("nvim")) {
    process.stderr.write("Skipping the diagnostics row: it needs Neovim and the language servers of .ci/run\n");
    return;
  }
  const files = { "tsconfig.json": TSCONFIG, "a.ts": `${state(0)}\nlet other = 0;\n${FUNCTIONS}` };
  yield await inSandbox(files, async (box) => {
    const { nvim } = await neovimWithServers.start(box, "a.ts");
    const agent = await FakeEditor.start(box, { settings: { diagnosticsWaitMs: 60_000 } });
    const inspect = () => agent.request("hashline/inspect", { action: "diagnostics", path: "a.ts" });
    await until(() => inspect().catch(() => false), 60_000);
    const { ours, server } = await race({
      async ours(round) {
        await agent.read("a.ts", { limit: 1 });
        const started = performance.now();
        const result = await agent.edit("a.ts", [{ start: at(1, state(round)), text: state(round + 1) }]);
        const ms = performance.now() - started;
        if (result.diagnostics.status !== "checked" || result.diagnostics.added.length !== (round + 1) % 2)
          throw new Error(`Wrong diagnostics: ${JSON.stringify(result)}`);
        return { ms };
      },
      server: async (round) => ({ ms: await nvim.lua(ASK_DIRECTLY, `let other = ${round + 1};`) }),
    });
    const work = "Edit of a Neovim buffer, saved, with TypeScript's diagnostics";
    return addsAtMost(work, 100, ours, ["the server's own answer", server]);
  });
}
