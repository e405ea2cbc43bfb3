import type { Context } from "../apply/context.ts";
import { recover } from "../apply/undo/recovery.ts";
import { storeSeenRows } from "../apply/draft/stored-rows.ts";
import type { HostRules } from "../config/host-rules.ts";
import type { Scope } from "../editors/scope.ts";
import { DEFAULT_FORMAT, type FormatName, FORMATS } from "../anchors/formats/table.ts";
import { logged } from "../platform/debug-log.ts";
import { asRefusal } from "../platform/system-error.ts";
import { Refusal, type Warning } from "../text/refusal.ts";
import { moment } from "../anchors/clock.ts";
import { loadRequests, type MethodResult } from "./load.ts";
import { parse } from "./parse.ts";
import { bytesOf, type Reply } from "./reply.ts";
import type { Offers } from "./request.ts";
import type { Service } from "./service.ts";
import { changesFiles, type Method } from "./table.ts";

export interface Call extends Pick<
  Context,
  "signal" | "forModel" | "isOneRun" | "progress" | "spentBytes" | "askPerson" | "approveInHost"
> {
  readonly method: Method;
  /** As they came off the wire. */
  readonly params: unknown;
  /** The format of a call that names none. */
  readonly format?: FormatName;
  /** The program that runs the agent, as it names itself. */
  readonly host?: string;
  /** Where the host names it. It outlives this process, and so does what its callers can undo. */
  readonly conversation?: string;
  readonly hostRules?: HostRules;
  /** Nothing may change, not even to undo a batch that crashed. */
  readonly isReadOnly?: boolean;
}

export interface Dispatched {
  readonly result: MethodResult;
  /** The result in words. */
  readonly reply: () => Reply;
}

/** The way from any front end into the service. It gives an answer or throws a `Refusal`. */
export const dispatch = (service: Service, call: Call): Promise<Dispatched> =>
  logged(call.method, () => answer(service, call));

async function answer(service: Service, call: Call): Promise<Dispatched> {
  const { method, params, format: usual = DEFAULT_FORMAT, host, conversation, hostRules, isReadOnly, ...rest } = call;
  const arrivedAt = moment();
  const { request, schema } = (await loadRequests())[method];
  let news: Warning[] = [];
  try {
    const offered = call.forModel ? () => namesIn(request.tool(FORMATS[usual]).offers) : undefined;
    const { caller: given = "", format: named, ...parsed } = parse(schema, params, offered);
    const format = FORMATS[named ?? request.impliedFormat?.(parsed) ?? usual];
    const openScope = (): Promise<Scope> => service.state.openScope(hostRules);
    const context: Context = {
      ...service.state,
      ...rest,
      ...identityOf(service, { host, conversation }, given),
      openScope,
      format,
      arrivedAt,
    };

    context.guard.beginCall(context.caller, call.progress);
    const recovered = isReadOnly ? [] : await recover(context);
    const late = await context.lateProblems.take(context.caller);
    news = [...recovered, ...late.warnings];
    const running = request.run({ ...context, spentBytes: (call.spentBytes ?? 0) + bytesOf(news) }, parsed);
    const result = await running.finally(() => storeSeenRows(context));
    const hasEdited = (result.kind === "edit" || result.kind === "batch") && result.edit_id !== undefined;
    const stillWrong = hasEdited
      ? await late.afterEdit({ isChecked: result.diagnostics?.status === "checked" })
      : late.warnings;
    result.warnings.unshift(...recovered, ...stillWrong);
    if (!isReadOnly && (changesFiles(method) || call.forModel)) await service.tidy();
    return { result, reply: () => request.reply(result, format) };
  } catch (error) {
    const refusal = asRefusal(error);
    if (!(refusal instanceof Refusal)) throw refusal;
    const sentences = [
      refusal.message,
      ...(changesFiles(method) && refusal.code !== "E_PARTIAL" ? ["Nothing was written."] : []),
      ...news.map(({ code, message }) => `${code}: ${message}`),
    ];
    throw new Refusal(refusal.code, sentences.join(" "), refusal.details);
  }
}

/** `given` tells the callers of one conversation or connection apart. */
export function identityOf(
  { connection }: Service,
  { host, conversation }: Pick<Call, "host" | "conversation">,
  given: string,
): Pick<Context, "caller" | "run" | "author"> {
  const caller = conversation === undefined ? given : `${conversation} ${given}`;
  const run = `${connection} ${caller}`;
  return { caller, run, author: { caller: conversation === undefined ? run : caller, conversation, host } };
}

const namesIn = (offers: Offers): string[] =>
  Object.entries(offers).flatMap(([name, offer]) => [name, ...(typeof offer === "string" ? [] : namesIn(offer))]);
