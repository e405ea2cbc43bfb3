import {
  type CallToolResult,
  CLIENT_CAPABILITIES_META_KEY,
  CLIENT_INFO_META_KEY,
  type ClientCapabilities,
  type InputRequiredResult,
  inputRequired,
  inputResponse,
  type Root,
  type Server,
  type ServerContext,
} from "@modelcontextprotocol/server";
import type { Question } from "../../editors/editor.ts";
import { abridge } from "../../text/abridge.ts";
import { QUESTION } from "./meta-keys.ts";
import { ANSWER_MS, RoundTrips } from "./round-trips.ts";

/** The host behind one tool call, whichever revision of MCP it speaks. */
export interface HostRequest {
  /** As the host names itself, such as "claude-code". */
  readonly hostName: string;
  readonly meta: Readonly<Record<string, unknown>>;
  readonly signal: AbortSignal;
  /** Empty if the host has none. */
  readonly listRoots: () => Promise<readonly Root[]>;
  /** Undefined if the host shows no forms. */
  readonly accepts: (form: Form) => Promise<boolean | undefined>;
}

type McpRequest = ServerContext["mcpReq"];
type Work = (request: HostRequest) => Promise<CallToolResult>;

interface Envelope {
  readonly [CLIENT_CAPABILITIES_META_KEY]?: ClientCapabilities;
  readonly [CLIENT_INFO_META_KEY]?: { name: string };
}

const ROOTS_MS = 5000;
const QUICK_FAILURE_MS = 1000;

/**
 * The client at the other end. Up to the 2025 revisions a server sends it requests. From 2026-07-28 on a server answers
 * a call with its question, and the client calls again.
 */
export class Host {
  private readonly server: Server;
  private readonly roundTrips = new RoundTrips();
  private knownRoots: Promise<readonly Root[]> | undefined;
  private lastRoots: readonly Root[] = [];

  constructor(server: Server) {
    this.server = server;
    server.setNotificationHandler("notifications/roots/list_changed", () => void (this.knownRoots = undefined));
  }

  serve(request: McpRequest, work: Work): Promise<CallToolResult | InputRequiredResult> {
    const capabilities = envelopeOf(request)[CLIENT_CAPABILITIES_META_KEY];
    return capabilities ? this.serveByRoundTrips(request, capabilities, work) : this.serveByRequests(request, work);
  }

  private serveByRoundTrips(request: McpRequest, can: ClientCapabilities, work: Work): ReturnType<Host["serve"]> {
    return this.roundTrips.serve(request, (ask, signal) =>
      work({
        hostName: envelopeOf(request)[CLIENT_INFO_META_KEY]?.name ?? "",
        meta: request._meta ?? {},
        signal,
        // Asked at every call: in this revision no notice says that they have changed.
        async listRoots() {
          const answer = can.roots && inputResponse({ answer: await ask(inputRequired.listRoots()) }, "answer");
          return answer?.kind === "roots" ? answer.roots : [];
        },
        async accepts(form) {
          if (!showsForms(can)) return undefined;
          const answer = inputResponse({ answer: await ask(inputRequired.elicit(form)) }, "answer");
          return answer.kind === "elicit" ? answer.action === "accept" : undefined;
        },
      }),
    );
  }

  private serveByRequests({ _meta = {}, signal, send }: McpRequest, work: Work): Promise<CallToolResult> {
    const can = this.server.getClientCapabilities() ?? {};
    return work({
      hostName: this.server.getClientVersion()?.name ?? "",
      meta: _meta,
      signal,
      listRoots: async () => (can.roots ? this.requestRoots(can.roots.listChanged ?? false) : []),
      async accepts(form) {
        if (!showsForms(can)) return undefined;
        const asking = send({ method: "elicitation/create", params: form }, { signal, timeout: ANSWER_MS });
        return asking.then(
          ({ action }) => action === "accept",
          () => undefined,
        );
      },
    });
  }

  /** Some hosts advertise roots and then never list them. A slow failure is remembered, so that only one call waits. */
  private requestRoots(tellsOfChanges: boolean): Promise<readonly Root[]> {
    const askedAt = Date.now();
    return (this.knownRoots ??= this.server.listRoots(undefined, { timeout: ROOTS_MS }).then(
      ({ roots }) => {
        if (!tellsOfChanges) this.knownRoots = undefined;
        return (this.lastRoots = roots);
      },
      () => {
        if (Date.now() - askedAt < QUICK_FAILURE_MS) this.knownRoots = undefined;
        return this.lastRoots;
      },
    ));
  }
}

/** The SDK checks the envelope, but gives it no type. */
const envelopeOf = ({ envelope }: McpRequest): Envelope => envelope ?? {};

/** A host that names no mode shows forms. */
const showsForms = ({ elicitation }: ClientCapabilities): boolean =>
  elicitation !== undefined && (elicitation.form !== undefined || elicitation.url === undefined);

/** With no fields, so hosts show a choice between accept and decline. */
const formOf = (message: string, question: object) => ({
  message,
  requestedSchema: { type: "object" as const, properties: {} },
  _meta: { [QUESTION]: question },
});

type Form = ReturnType<typeof formOf>;

export function formAboutEdit({ paths, diff }: Question): Form {
  const question = { paths, diff: abridge(diff) };
  const isPartOfBatch = question.diff !== diff && paths.length > 1;
  return formOf(`Apply this edit${isPartOfBatch ? ` to ${paths.length} files` : ""}?\n${question.diff}`, question);
}

export const formAboutFiles = (paths: readonly string[]): Form =>
  formOf(`Your rules say to ask first. May the agent open ${paths.join(", ")}?`, { paths });
