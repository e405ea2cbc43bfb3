import { EventEmitter, once } from "node:events";
import type * as z from "zod/mini";
import { isInside, realPathOfUri } from "../platform/paths.ts";
import { Refusal } from "../text/refusal.ts";
import { type LspDiagnostic, pushed } from "./answers.ts";
import { kindOf } from "./calls.ts";
import type { Relay, ServerDocument, ServerState } from "./relay.ts";
import type { Counting } from "./server-text.ts";
import type { TimeLimit } from "./time-limit.ts";

/** typescript-language-server has no pull, and its pushes name no version. This command reaches tsserver itself. */
export const TSSERVER_REQUEST = "typescript.tsserverRequest";

/** One server has them all, whichever of them the person has opened. */
const TYPESCRIPT_LANGUAGES: ReadonlyMap<string, string> = new Map([
  ...[".ts", ".mts", ".cts"].map((kind) => [kind, "typescript"] as const),
  ...[".js", ".mjs", ".cjs"].map((kind) => [kind, "javascript"] as const),
  [".tsx", "typescriptreact"],
  [".jsx", "javascriptreact"],
]);

export const PULL = "textDocument/diagnostic";

const METHOD_NOT_FOUND = -32601;
/** "Content modified" and the two kinds of cancellation: the server asks to be asked again. */
const TRY_AGAIN = new Set([-32800, -32801, -32802]);
const MOST_TRIES = 3;
/** After this long a request counts as lost, so that one dropped answer does not condemn a server for good. */
const LOST_MS = 60_000;
const YOUNG_MS = 10_000;

export interface Push {
  readonly version: number | undefined;
  readonly diagnostics: readonly LspDiagnostic[];
  /** By `performance.now`. */
  readonly at: number;
}

/** One of the editor's other language servers, and what we have learned of it. */
export class LanguageServer {
  state: ServerState;
  /** What the editor has open in it, by real path. */
  documents: ReadonlyMap<string, ServerDocument> = new Map();
  /** The latest for each file. */
  readonly pushes: Map<string, Push> = new Map();
  /** The methods that it has said it lacks. */
  readonly lacks: Set<string> = new Set();
  /** An agent has created files since the server last loaded its projects. */
  hasNewFiles = false;
  private readonly relay: Relay;
  private readonly firstSeenAt = performance.now();
  private roots: readonly string[] = [];
  /** The language of each kind of file that it has been given. */
  private readonly languages = new Map<string, string>();
  private readonly pathOfUri = new Map<string, string | undefined>();
  private readonly unanswered = new Set<{ askedAt: number }>();
  private readonly events = new EventEmitter<{ push: [] }>().setMaxListeners(0);

  constructor(relay: Relay, state: ServerState) {
    this.relay = relay;
    this.state = state;
  }

  get name(): string {
    return this.state.name;
  }

  get isTypeScript(): boolean {
    return this.state.commands.includes(TSSERVER_REQUEST);
  }

  get counting(): Counting {
    return { encoding: this.state.encoding, breaksAtSeparators: this.isTypeScript };
  }

  /** Its answers may be partial. TypeScript and pyright report progress too, but finish it before they answer a pull. */
  get isLoading(): boolean {
    const { starting, busy, name, commands } = this.state;
    return starting || (busy && !this.isTypeScript && ![name, ...commands].some((word) => /pyright/i.test(word)));
  }

  /** It has no diagnostics to give, as a server for completion has none. It must not keep every file in doubt. */
  get isMute(): boolean {
    const isSettled = !this.isLoading && performance.now() - this.firstSeenAt > YOUNG_MS;
    return isSettled && this.lacks.has(PULL) && this.pushes.size === 0;
  }

  get kinds(): string[] {
    return [...this.languages.keys()];
  }

  update(state: ServerState): void {
    this.state = state;
    this.roots = state.roots.flatMap((uri) => this.realPathOf(uri) ?? []);
    const documents = new Map<string, ServerDocument>();
    for (const document of state.documents) {
      const real = this.realPathOf(document.uri);
      if (real === undefined) continue;
      documents.set(real, document);
      this.languages.set(kindOf(real), document.languageId);
    }
    this.documents = documents;
    if (this.isTypeScript) for (const [kind, language] of TYPESCRIPT_LANGUAGES) this.languages.set(kind, language);
  }

  covers(real: string): boolean {
    return this.roots.some((root) => isInside(real, root));
  }

  /** It has the file open, or the file is under its root and of a kind that it has been given. */
  handles(real: string): boolean {
    return this.documents.has(real) || (this.covers(real) && this.languages.has(kindOf(real)));
  }

  languageOf(real: string): string {
    return this.languages.get(kindOf(real)) ?? "plaintext";
  }

  hasKeptUsWaiting(ms: number): boolean {
    const now = performance.now();
    for (const request of this.unanswered) if (now - request.askedAt > LOST_MS) this.unanswered.delete(request);
    return [...this.unanswered].some(({ askedAt }) => now - askedAt > ms);
  }

  /** Refuses unless the server gives a result of that shape in time. */
  async ask<T>(method: string, params: unknown, shape: z.ZodMiniType<T>, limit: TimeLimit): Promise<T> {
    for (let tries = 1; ; tries++) {
      const { result, error } = await limit.wait(this.name, () => {
        const request = { askedAt: performance.now() };
        this.unanswered.add(request);
        return this.relay.request(this.state.id, method, params).finally(() => this.unanswered.delete(request));
      });
      if (error && TRY_AGAIN.has(error.code ?? 0) && tries < MOST_TRIES) continue;
      if (error?.code === METHOD_NOT_FOUND) this.lacks.add(method);
      if (error) throw new Refusal("E_EDITOR_REFUSED", `${this.name} says: ${String(error.message).slice(0, 300)}`);
      const parsed = shape.safeParse(result);
      if (parsed.success) return parsed.data;
      throw new Refusal("E_EDITOR_REFUSED", `${this.name} gave an answer to ${method} that is not valid.`);
    }
  }

  takePush(params: unknown): void {
    const { data } = pushed.safeParse(params);
    const real = data && this.realPathOf(data.uri);
    if (!data || real === undefined) return;
    this.pushes.set(real, { version: data.version ?? undefined, diagnostics: data.diagnostics, at: performance.now() });
    this.events.emit("push");
  }

  async nextPush(limit: TimeLimit): Promise<void> {
    const done = new AbortController();
    await limit.wait(this.name, () => once(this.events, "push", done)).finally(() => done.abort());
  }

  private realPathOf(uri: string): string | undefined {
    if (!this.pathOfUri.has(uri)) this.pathOfUri.set(uri, realPathOfUri(uri));
    return this.pathOfUri.get(uri);
  }
}
