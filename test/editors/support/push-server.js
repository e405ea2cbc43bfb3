import fs from "node:fs";
import path from "node:path";
import { createConnection, TextDocumentSyncKind } from "vscode-languageserver/node";

// A language server with no pull. It faults each line that says "bad", names the version, and says nothing of a file
// that says "silent". It logs what is opened and closed to the file that its argument names.
const connection = createConnection(process.stdin, process.stdout);
const log = (deed, { uri }) => fs.appendFileSync(process.argv[2], `${deed} ${path.basename(uri)}\n`);

function publish({ uri, version }, text) {
  const diagnostics = text.split("\n").flatMap((content, line) => {
    const range = { start: { line, character: 0 }, end: { line, character: 1 } };
    return content.includes("bad") ? [{ range, message: content, severity: 1 }] : [];
  });
  if (!text.includes("silent")) void connection.sendDiagnostics({ uri, version, diagnostics });
}

connection.onInitialize(() => ({ capabilities: { textDocumentSync: TextDocumentSyncKind.Full } }));
connection.onDidOpenTextDocument(({ textDocument }) => {
  log("open", textDocument);
  publish(textDocument, textDocument.text);
});
connection.onDidChangeTextDocument(({ textDocument, contentChanges }) =>
  publish(textDocument, contentChanges.at(-1).text),
);
connection.onDidCloseTextDocument(({ textDocument }) => log("close", textDocument));
connection.listen();
