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
const CART = "const costOf = (item) => item.price;\n";
/** Review commands refuse to run under an agent's variables, and here the program itself is the person. */
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(CLAUDE|CODEX|GEMINI|OPENCODE|COPILOT|PI_|GIT_)/.test(name)),
);

const root = fs.mkdtempSync(path.join(os.tmpdir(), "hashline-demo-"));
write("greet.js", SAVED);
write("notes.md", "# Notes\n- TODO: return the greeting\n");
write("cart.js", CART);
git("init", "-q");
git("add", ".");
git("commit", "-qm", "Begin");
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

  console.log(`== The buffer now\n${buffer.text()}`);
  const { kept } = await client.connection.sendRequest("hashline/keep", {});
  console.log(`== The person has read those ${kept} changes in the editor, and keeps them\n`);

  console.log("== They add a line of their own to cart.js, and give two more prompts. The host's hooks report each\n");
  write("cart.js", `// TODO: tax\n${CART}`);
  const counting = `// TODO: tax\n${CART.replace("item.price", "item.price * item.quantity")}`;
  turn("Count quantities", "sed -i 's/item.price/& * item.quantity/' cart.js", () => write("cart.js", counting));
  turn("Shorten the notes", "echo '# Gone' > notes.md", () => write("notes.md", "# Gone\n"));

  person("They review, prompt by prompt", "view", "--by", "turn");
  person("They take the last prompt back", "revert", "--turn", "last");
  console.log(`== The notes in the end\n${fs.readFileSync(path.join(root, "notes.md"), "utf8")}`);
  person("They stage the other one", "stage", "cart.js");
  git("commit", "-qm", run(["draft"]));
  console.log(
    `== They commit it, with the prompt as its message. Their own line stays out\n${git("show", "--format=%B")}`,
  );
  person("Later, the line says why it is there", "blame", "cart.js:2");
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
  return execFileSync(process.execPath, [EXECUTABLE, ...args], {
    cwd: root,
    env,
    input,
    encoding: "utf8",
    stdio: "pipe",
  });
}

function git(...args) {
  const settings = [
    "user.name=demo",
    "user.email=demo@example.com",
    "commit.gpgSign=false",
    `core.hooksPath=${os.devNull}`,
  ];
  return execFileSync("git", [...settings.flatMap((each) => ["-c", each]), ...args], {
    cwd: root,
    env,
    encoding: "utf8",
  });
}

function write(name, text) {
  fs.writeFileSync(path.join(root, name), text);
}

/** A prompt, for which the agent runs one command. `effect` does what that would, on any system. */
function turn(prompt, command, effect) {
  const use = { tool_name: "Bash", tool_use_id: prompt, tool_input: { command } };
  hook("UserPromptSubmit", { prompt });
  hook("PreToolUse", use);
  effect();
  hook("PostToolUse", use);
  hook("Stop", { last_assistant_message: "Done." });
  console.log(`> ${prompt}\n$ ${command}\n`);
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
