import { type ServerCapabilities, TextDocumentSyncKind } from "vscode-languageserver";

const COMMANDS = [
  "hashline.read",
  "hashline.edit",
  "hashline.grep",
  "hashline.write",
  "hashline.undo",
  "hashline.tools",
  "hashline.showLastDiff",
  "hashline.showSelection",
  "hashline.toggleAnchors",
  "hashline.toggleAutoRead",
] as const;

export type CommandName = (typeof COMMANDS)[number];

export const CAPABILITIES: ServerCapabilities = {
  // Said aloud, or lsp-mode counts code points.
  positionEncoding: "utf-16",
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: { includeText: false } },
  codeLensProvider: { resolveProvider: false },
  inlayHintProvider: true,
  codeActionProvider: true,
  executeCommandProvider: { commands: [...COMMANDS] },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};
