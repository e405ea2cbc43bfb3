/** What a plugin does for us: it passes messages to the editor's other language servers, and judges nothing. */
export interface Relay {
  /** Sends every server, this one too, the changes that it has not had yet. */
  list(): Promise<ServerState[]>;
  request(server: string, method: string, params: unknown): Promise<ServerResponse>;
  notify(server: string, method: string, params: unknown): Promise<void>;
  /** Opens and closes files in a server without a buffer. The plugin ends a loan if the person opens the file. */
  lend(server: string, open: readonly LentDocument[], close: readonly string[]): Promise<void>;
}

export interface ServerState {
  readonly id: string;
  readonly name: string;
  /** As the server calls itself, if `name` is the editor's word. */
  readonly otherNames?: readonly string[];
  /** For one of our own: the globs of the files that it is for. */
  readonly files?: readonly string[];
  /** URIs. */
  readonly roots: readonly string[];
  /** It has not answered `initialize`, so only `documents` and `roots` mean anything yet. */
  readonly starting: boolean;
  /** It is reporting progress. */
  readonly busy: boolean;
  readonly encoding: PositionEncoding;
  /** Of the methods for definition, references, hover, rename and willRenameFiles. */
  readonly offers: readonly string[];
  readonly commands: readonly string[];
  readonly documents: readonly ServerDocument[];
}

export interface ServerDocument {
  readonly uri: string;
  readonly version: number;
  readonly languageId: string;
}

export type LentDocument = ServerDocument & { readonly text: string };

export type PositionEncoding = "utf-8" | "utf-16" | "utf-32";

export interface ServerResponse {
  readonly result?: unknown;
  readonly error?: { readonly code?: number; readonly message?: string } | null;
}
