import type { InitializeParams } from "vscode-languageserver";

/** What this client can do, from its `initialize` request. */
export interface ClientTraits {
  readonly name: string;
  readonly isNeovim: boolean;
  readonly isHelix: boolean;
  readonly appliesEdits: boolean;
  readonly showsDocuments: boolean;
  readonly hasConfiguration: boolean;
  readonly registersForSettings: boolean;
  readonly hasFolders: boolean;
  readonly refreshesLenses: boolean;
  readonly refreshesHints: boolean;
  /** The messages beyond LSP that a plugin has signed up for. */
  readonly plugin: Readonly<Partial<Record<"save" | "confirm" | "reload" | "showDiff", boolean>>>;
}

export function traitsOf({ clientInfo, capabilities }: InitializeParams): ClientTraits {
  const { workspace, window, experimental } = capabilities;
  const name = clientInfo?.name ?? "the editor";
  const isHelix = /^helix$/i.test(name);
  return {
    name: isHelix ? "Helix" : name,
    isNeovim: /^n(eo)?vim$/i.test(name),
    isHelix,
    appliesEdits: workspace?.applyEdit === true,
    // Helix does it without saying so.
    showsDocuments: isHelix || window?.showDocument?.support === true,
    hasConfiguration: workspace?.configuration === true,
    registersForSettings: workspace?.didChangeConfiguration?.dynamicRegistration === true,
    hasFolders: workspace?.workspaceFolders === true,
    refreshesLenses: workspace?.codeLens?.refreshSupport === true,
    refreshesHints: workspace?.inlayHint?.refreshSupport === true,
    plugin: experimental?.hashline ?? {},
  };
}
