import { EventEmitter, once } from "node:events";
import path from "node:path";
import type * as z from "zod/mini";
import { isInside, realPathOfUri, relativeTo } from "../../platform/paths.ts";
import { Refusal } from "../../text/refusal.ts";
import { eslintStatus, type LspDiagnostic, progress, pushed } from "./answers.ts";
import { ANY_KIND, kindOf } from "./calls.ts";
import { BUILD_TOKEN, type Profile, profileOf, usualLanguageOf } from "./profiles.ts";
import type { Relay, ServerDocument, ServerState } from "./relay.ts";
import type { Counting } from "./server-text.ts";
import type { TimeLimit } from "./time-limit.ts";
import { PatternList, patternsOf } from "../../config/globs.ts";
import { getOrMake } from "../../text/maps.ts";

export const PULL = "textDocument/diagnostic";
export const PUSH = "textDocument/publishDiagnostics";

const ESLINT_ERROR = 3;
const METHOD_NOT_FOUND = -32601;
/** "Content modified" and the two kinds of cancellation: the server asks to be asked again. */
const TRY_AGAIN = new Set([-32800, -32801, -32802]);
const MOST_TRIES = 3;
/** After this long a request counts as lost, so that one dropped answer does not condemn a server for good. */
const LOST_MS = 60_000;
const YOUNG_MS = 10_000;
/** The longest gap between two reports of a server that is starting. */
const START_GAP_MS = 3000;

export interface Push {
  readonly version: number | undefined;
  readonly diagnostics: readonly LspDiagnostic[];
  /** By `performance.now`. */
  readonly at: number;
}

/** A language server, and what we have learned of it. */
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
  profile: Profile | undefined;
  roots: readonly string[] = [];
  /** Its builds of the saved project. Times are by `performance.now`. */
  readonly builds = { running: new Set<string>(), askedAt: 0, startedAt: 0, endedAt: 0 };
  /** By the wall clock. */
  readonly firstSeenOn: number = Date.now();
  readonly relay: Relay;
  private readonly working = new Set<string>();
  private lastReportAt = performance.now();
  private hasStarted = false;
  private hasBrokenConfig = false;
  private readonly firstSeenAt = performance.now();
  /** The language of each kind of file that it has been given. */
  private readonly languages = new Map<string, string>();
  private readonly pathOfUri = new Map<string, string | undefined>();
  private readonly unanswered = new Set<{ askedAt: number }>();
  private readonly events = new EventEmitter<{ event: [] }>().setMaxListeners(0);

  constructor(relay: Relay, state: ServerState) {
    this.relay = relay;
    this.state = state;
  }

  get name(): string {
    return this.state.name;
  }

  get isTypeScript(): boolean {
    return this.profile?.proof === "tsserver";
  }

  get counting(): Counting {
    return { encoding: this.state.encoding, breaksAtSeparators: this.isTypeScript };
  }

  /** Its answers may be partial. */
  get isLoading(): boolean {
    const { state, profile } = this;
    const isOnlyBuilding = this.builds.running.size > 0 && this.working.size === 0;
    const mayBeInGap =
      profile?.lastStartToken && !this.hasStarted && performance.now() - this.lastReportAt < START_GAP_MS;
    return state.starting || mayBeInGap || (state.busy && !profile?.answersWhenReady && !isOnlyBuilding);
  }

  get isYoung(): boolean {
    return performance.now() - this.firstSeenAt < YOUNG_MS;
  }

  /** Why its answers mean nothing, however they come. */
  get fault(): string | undefined {
    if (this.hasBrokenConfig) return `${this.name}'s configuration is broken`;
    for (const [file, { diagnostics }] of this.profile?.projectFiles ? this.pushes : []) {
      const isBroken =
        this.profile!.projectFiles!.includes(path.basename(file)) &&
        diagnostics.some(({ severity }) => (severity ?? 1) === 1);
      if (isBroken) return `${path.basename(file)} has an error`;
    }
    return undefined;
  }

  /** It has no diagnostics to give, as a server for completion has none. It must not keep every file in doubt. */
  get isMute(): boolean {
    return !this.profile && !this.isLoading && !this.isYoung && this.lacks.has(PULL) && this.pushes.size === 0;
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
    this.profile = profileOf([state.name, ...(state.otherNames ?? []), ...state.commands]);
    const kinds = state.files ? kindsNamedBy(state.files) : Object.keys(this.profile?.languages ?? {});
    for (const kind of kinds.filter((each) => !this.languages.has(each)))
      this.languages.set(kind, usualLanguageOf(kind));
  }

  covers(real: string): boolean {
    return this.roots.some((root) => isInside(real, root));
  }

  /** It has the file open, or the file is under its root and of a kind that it speaks for. */
  handles(real: string): boolean {
    if (this.state.files) return isNamedBy(this.state.files, this.roots, real);
    return this.documents.has(real) || (this.covers(real) && this.languages.has(kindOf(real)));
  }

  languageOf(real: string): string {
    return this.languages.get(kindOf(real)) ?? usualLanguageOf(kindOf(real));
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

  notify(method: string, params: unknown): Promise<void> {
    return this.relay.notify(this.state.id, method, params);
  }

  takeNotice(method: string, params: unknown): void {
    if (method === PUSH) this.takePush(params);
    else if (method === "$/progress") this.takeProgress(params);
    else if (method === "eslint/status")
      this.hasBrokenConfig = eslintStatus.safeParse(params).data?.state === ESLINT_ERROR;
    this.events.emit("event");
  }

  async nextEvent(limit: TimeLimit): Promise<void> {
    const done = new AbortController();
    await limit.wait(this.name, () => once(this.events, "event", done)).finally(() => done.abort());
  }

  private takePush(params: unknown): void {
    const { data } = pushed.safeParse(params);
    const real = data && this.realPathOf(data.uri);
    if (!data || real === undefined) return;
    // clangd ends a loan with an empty list that has no version, which can come after the next loan's own.
    if (this.profile?.proof === "sync" && typeof data.version !== "number") return;
    this.pushes.set(real, { version: data.version ?? undefined, diagnostics: data.diagnostics, at: performance.now() });
  }

  private takeProgress(params: unknown): void {
    const { data } = progress.safeParse(params);
    if (!data) return;
    const [token, begins] = [String(data.token), data.value.kind === "begin"];
    const isBuild = BUILD_TOKEN.test(token);
    (isBuild ? this.builds.running : this.working)[begins ? "add" : "delete"](token);
    if (isBuild) this.builds[begins ? "startedAt" : "endedAt"] = performance.now();
    else this.lastReportAt = performance.now();
    this.hasStarted ||= !begins && this.profile?.lastStartToken?.test(token) === true;
  }

  private realPathOf(uri: string): string | undefined {
    return getOrMake(this.pathOfUri, uri, realPathOfUri);
  }
}

const compiled = new WeakMap<readonly string[], PatternList>();

/** The globs are lines of a .gitignore in each root. */
export function isNamedBy(globs: readonly string[], roots: readonly string[], real: string): boolean {
  const list = getOrMake(compiled, globs, () => new PatternList(globs.flatMap(patternsOf), { ignoreCase: false }));
  return roots.some((root) => isInside(real, root) && list.verdictOn(relativeTo(root, real)) === true);
}

export const kindsNamedBy = (globs: readonly string[]): string[] =>
  globs
    .flatMap(patternsOf)
    .map(kindOf)
    .map((kind) => (/[*?[]/.test(kind) ? ANY_KIND : kind));
