// Shows the main job against the real server. This program plays the editor, the agent and its host.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { HashlineClient } from "hashline-lsp";
import { TextDocument } from "vscode-languageserver-textdocument";

const EXECUTABLE = fileURLToPath(new URL("../../dist/hashline-lsp.cjs", import.meta.url));
const SAVED = `function greet(name) {
  var message = "Hello, " + name;
  console.log(message);
}
`;

const root = fs.mkdtempSync(path.join(os.tmpdir(), "hashline-demo-"));
fs.writeFileSync(path.join(root, "greet.js"), SAVED);
fs.writeFileSync(path.join(root, "notes.md"), "# Notes\n- TODO: return the greeting\n");
const client = await HashlineClient.start({ root, capabilities: { workspace: { applyEdit: true } } });

try {
  const buffer = await openBuffer("greet.js", SAVED);
  await buffer.set(`// Typed, and not saved.\n${SAVED}`);
  await call("The agent reads the buffer, unsaved first line included", "read", { path: "greet.js" });

  await call("It renames a variable and adds a line, retyping nothing", "edit", {
    path: "greet.js",
    ops: [
      { find: "message", text: "greeting", all: true, word: true },
      { op: "insert_after", start: "4 console.log", text: "  return greeting;" },
    ],
  });

  await buffer.set(`"use strict";\n${buffer.text()}`);
  await call("The person types a line at the top. The agent's old number still finds its line", "edit", {
    path: "greet.js",
    ops: [{ start: "3 var", text: "  const greeting = `Hello, ${name}`;" }],
  });

  await buffer.set(buffer.text().replace("console.log", "console.info"));
  await call("The person types inside the function, and the agent then tries to delete it", "edit", {
    path: "greet.js",
    ops: [{ start: "2 function greet", end: "5 }", text: "" }],
  });

  await call("It searches, and finds a closed file", "grep", { pattern: "TODO" });
  await call("That one is edited on disk", "edit", { path: "notes.md", ops: [{ start: "2 - TODO", text: "- Done" }] });

  console.log("== The next prompt makes the agent change a file by a shell command, which its host's hooks report");
  const command = { tool_name: "Bash", tool_use_id: "1", tool_input: { command: "echo '# Gone' > notes.md" } };
  hook("UserPromptSubmit", { prompt: "Shorten the notes" });
  hook("PreToolUse", command);
  fs.writeFileSync(path.join(root, "notes.md"), "# Gone\n");
  hook("PostToolUse", command);
  console.log(`$ ${command.tool_input.command}\n`);

  person("The person reviews, prompt by prompt", "turns");
  const [{ id }] = JSON.parse(run(["turns", "--json"])).turns;
  person("This is what the last prompt did", "changes", "--turn", String(id), "--diff");
  person("They take that prompt back, and keep the rest", "revert", "--turn", String(id));
  console.log(`== The notes in the end\n${fs.readFileSync(path.join(root, "notes.md"), "utf8")}`);
  console.log(`== The buffer in the end\n${buffer.text()}`);
} finally {
  await client.close();
  run(["forget"]);
  fs.rmSync(root, { recursive: true });
}

/** Prints a tool call in the numbered format, and the very words that a model would get back. */
async function call(title, tool, input) {
  const params = { name: `hashline_${tool}`, arguments: input, format: "numbered" };
  const { text } = await client.connection.sendRequest("hashline/callTool", params);
  console.log(`== ${title}\n> ${tool} ${JSON.stringify(input)}\n${text}\n`);
}

function run(args, input) {
  return execFileSync(process.execPath, [EXECUTABLE, ...args], { cwd: root, input, encoding: "utf8" });
}

function hook(hook_event_name, fields) {
  run(["hook", "claude"], JSON.stringify({ hook_event_name, session_id: root, cwd: root, ...fields }));
}

function person(title, ...args) {
  console.log(`== ${title}\n$ hashline-lsp ${args.join(" ")}\n${run(args)}`);
}

/** The least that an editor does: report its text, and apply the server's edits to it. */
async function openBuffer(name, text) {
  const { connection } = client;
  const uri = pathToFileURL(path.join(root, name)).href;
  let document = TextDocument.create(uri, "javascript", 1, text);
  const set = (changed) => {
    document = TextDocument.create(uri, "javascript", document.version + 1, changed);
    return connection.sendNotification("textDocument/didChange", {
      textDocument: { uri, version: document.version },
      contentChanges: [{ text: changed }],
    });
  };
  connection.onRequest("workspace/applyEdit", async ({ edit }) => {
    await set(TextDocument.applyEdits(document, edit.documentChanges[0].edits));
    return { applied: true };
  });
  await connection.sendNotification("textDocument/didOpen", {
    textDocument: { uri, languageId: "javascript", version: 1, text },
  });
  return { set, text: () => document.getText() };
}
