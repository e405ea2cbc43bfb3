import { startMcp } from "../../support/mcp-client.js";
import { EXECUTABLE, Sandbox } from "../../support/sandbox.js";
import { replaceTools } from "./replace-tools.js";
import { anchoredRequest, checksumRequest, numberedRequest, replaceRequest } from "./requests.js";

const replace = (title, { numbered, context }) => ({
  title,
  prefix: "",
  open: (box) => replaceTools(box, { numbered }),
  request: (change) => replaceRequest(change, { context }),
});

const hashline = (title, format, request) => ({
  title,
  prefix: "hashline_",
  open: (box) => mcpTools(box, format),
  request,
  showsRows: true,
  batch: (files) => ({ files }),
});

/** The two baselines bracket search-and-replace: a sparing use of it, and a comfortable one. */
export const FORMATS = {
  replace: replace("Replace, lean", { numbered: false, context: 0 }),
  "replace-numbered": replace("Replace, numbered", { numbered: true, context: 2 }),
  anchors: hashline("Anchors", "anchored", anchoredRequest),
  numbered: {
    ...hashline("Numbered", "numbered", numberedRequest),
    followsLines: true,
    batch: (files) => ({ ops: files.flatMap(({ path, ops }) => ops.map((op) => ({ path, ...op }))) }),
  },
  checksum: hashline("Checksum", "checksum", checksumRequest),
};

/** Runs `work` with a format's `{instructions, definitions, call}` on an empty scratch project, `box`. */
export async function withTools(format, work, settings = {}) {
  const box = new Sandbox();
  try {
    box.write(`${box.home}/.config/hashline-lsp/config.json`, JSON.stringify(settings));
    return await work({ format, box, ...(await format.open(box)) });
  } finally {
    await box.dispose();
  }
}

async function mcpTools(box, format) {
  const { client } = await startMcp(box, { args: [EXECUTABLE, "mcp", "--format", format] });
  const { tools } = await client.listTools();
  let conversation = 0;
  return {
    /** A new caller has been shown nothing, so one server can stand for many. */
    startConversation() {
      conversation++;
    },
    instructions: client.getInstructions(),
    definitions: tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema })),
    async call(name, input) {
      const caller = conversation > 0 ? { caller: `conversation ${conversation}` } : {};
      const { content, isError } = await client.callTool({ name, arguments: { ...input, ...caller } });
      return { text: content[0].text, failed: isError === true };
    },
  };
}
