import type { Connection } from "vscode-languageserver";
import type { Workspace } from "../../config/workspace.ts";
import type { Buffers } from "./buffers.ts";
import type { ClientTraits } from "./client-traits.ts";
import type { Screen } from "./screen.ts";

/** What every part of one editor's server works with. */
export interface EditorParts {
  readonly connection: Connection;
  readonly traits: ClientTraits;
  readonly workspace: Workspace;
  readonly buffers: Buffers;
  readonly screen: Screen;
}
