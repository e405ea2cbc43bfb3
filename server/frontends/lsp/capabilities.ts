import { type ServerCapabilities, TextDocumentSyncKind } from "vscode-languageserver";
import { METHODS, PERSONS_METHODS, type PersonsMethod } from "../../requests/table.ts";

/** Besides these, each request is a command. */
const COMMANDS = [
  "hashline.tools",
  "hashline.showLastDiff",
  "hashline.showSelection",
  "hashline.sendSelection",
  "hashline.toggleAnchors",
  "hashline.toggleAutoRead",
] as const;

export type OtherCommand = (typeof COMMANDS)[number];

export type CommandName = OtherCommand | `hashline.${PersonsMethod}`;

export const CAPABILITIES: ServerCapabilities = {
  // Said aloud, or lsp-mode counts code points.
  positionEncoding: "utf-16",
  textDocumentSync: { openClose: true, change: TextDocumentSyncKind.Incremental, save: { includeText: false } },
  codeLensProvider: { resolveProvider: false },
  inlayHintProvider: true,
  codeActionProvider: true,
  executeCommandProvider: {
    commands: [...[...METHODS, ...PERSONS_METHODS].map((method) => `hashline.${method}`), ...COMMANDS],
  },
  workspace: { workspaceFolders: { supported: true, changeNotifications: true } },
};
