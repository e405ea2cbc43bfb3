import type { InitializeParams, WorkspaceEditClientCapabilities } from "vscode-languageserver";

/** What this client can do, from its `initialize` request. */
export interface ClientTraits {
  readonly name: string;
  readonly isNeovim: boolean;
  readonly isHelix: boolean;
  /** Set if its buffers must not be edited, and ends a sentence about it. */
  readonly whyNoEdits: string | undefined;
  /** It draws a hint inside the line, where it moves the tab stops. */
  readonly hintsMoveTabs: boolean;
  /** The forms of `WorkspaceEdit` to send. Only `documentChanges` carries a version. */
  readonly editForms: readonly ("documentChanges" | "changes")[];
  /** It does not save a character that the file's encoding lacks. Helix writes an HTML entity in its place. */
  readonly guardsEncoding: boolean;
  readonly showsDocuments: boolean;
  readonly hasConfiguration: boolean;
  readonly registersForSettings: boolean;
  readonly hasFolders: boolean;
  readonly refreshesLenses: boolean;
  readonly refreshesHints: boolean;
  /** How the person does these there, for messages. */
  readonly how: Readonly<Record<"view" | "restore" | "force" | "clash", string>>;
  /** The messages beyond LSP that a plugin has signed up for. */
  readonly plugin: Readonly<
    Partial<Record<"save" | "confirm" | "reload" | "acceptDisk" | "showDiff" | "review" | "servers", boolean>>
  >;
}

export function traitsOf({ clientInfo, capabilities }: InitializeParams): ClientTraits {
  const { workspace, window, experimental } = capabilities;
  const name = clientInfo?.name ?? "the editor";
  const isHelix = /^helix$/i.test(name);
  const isNeovim = /^n(eo)?vim$/i.test(name);
  const isPlainEmacs = /emacs|eglot/i.test(name) && !experimental?.hashline;
  return {
    name: isHelix ? "Helix" : name,
    isNeovim,
    isHelix,
    whyNoEdits: workspace?.applyEdit !== true ? "takes no edits" : isPlainEmacs ? NEEDS_PACKAGE : undefined,
    hintsMoveTabs: isHelix || isPlainEmacs,
    editForms: editFormsOf(workspace?.workspaceEdit, isNeovim),
    guardsEncoding: isNeovim || /emacs|eglot/i.test(name),
    // Helix does it without saying so.
    showsDocuments: isHelix || window?.showDocument?.support === true,
    hasConfiguration: workspace?.configuration === true,
    registersForSettings: workspace?.didChangeConfiguration?.dynamicRegistration === true,
    hasFolders: workspace?.workspaceFolders === true,
    refreshesLenses: workspace?.codeLens?.refreshSupport === true,
    refreshesHints: workspace?.inlayHint?.refreshSupport === true,
    how: !experimental?.hashline?.review
      ? { ...HOW.plain, ...(isHelix && { view: "Space A, or Space D" }) }
      : isNeovim
        ? HOW.neovim
        : /emacs/i.test(name)
          ? HOW.emacs
          : HOW.plain,
    plugin: experimental?.hashline ?? {},
  };
}

/** eglot and lsp-mode check an edit against the last text that they reported, which may be some keys old. */
const NEEDS_PACKAGE =
  "can put an edit on the wrong line unless the Emacs package hashline is used (hashline-lsp setup emacs)";

const HOW = {
  neovim: { view: ":Hashline view", restore: ":Hashline restore", force: "!", clash: ":Hashline clash" },
  emacs: { view: "M-x hashline-review", restore: "M-x hashline-restore", force: "C-u", clash: "M-x hashline-clash" },
  plain: {
    view: "hashline.changes",
    restore: "hashline.restore",
    force: '"typed": "revert"',
    clash: "see its code actions",
  },
};

function editFormsOf(
  declared: WorkspaceEditClientCapabilities | undefined,
  isNeovim: boolean,
): ClientTraits["editForms"] {
  // Neovim honours it without saying so.
  if (isNeovim || declared?.documentChanges) return ["documentChanges"];
  // A client that says nothing may read either. By the specification, one that knows both takes the first.
  return declared ? ["changes"] : ["documentChanges", "changes"];
}
