import { type ServerCapabilities, TextDocumentSyncKind } from "vscode-languageserver";
import { METHODS } from "../../requests/table.ts";

/** Besides these, each request is a command. */
const COMMANDS = [
  "hashline.changes",
  "hashline.keep",
  "hashline.revert",
  "hashline.restore",
  "hashline.turns",
  "hashline.comment",
  "hashline.tools",
  "hashline.showLastDiff",
  "hashline.showSelection",
  "hashline.sendSelection",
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
  executeCommandProvider: { commands: [...METHODS.map((method) => `hashline.${method}`), ...COMMANDS] },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};
