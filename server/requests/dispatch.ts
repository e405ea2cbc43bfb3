import type { Context } from "../changes/context.ts";
import { recover } from "../changes/undo/recovery.ts";
import { DEFAULT_FORMAT, type FormatName, FORMATS } from "../formats/table.ts";
import { asRefusal } from "../platform/system-error.ts";
import { Refusal, type Warning } from "../text/refusal.ts";
import { moment } from "../tracking/clock.ts";
import { loadRequests, type MethodResult } from "./load.ts";
import { parse } from "./parse.ts";
import { bytesOf, type Reply } from "./reply.ts";
import type { Offers } from "./request.ts";
import type { Service } from "./service.ts";
import { changesFiles, type Method } from "./table.ts";

export interface Call extends Pick<Context, "signal" | "forModel" | "askPerson" | "approveInHost"> {
  readonly method: Method;
  /** As they came off the wire. */
  readonly params: unknown;
  /** The format of a call that names none. */
  readonly format?: FormatName;
  /** The program that runs the agent, as it names itself. */
  readonly host?: string;
}

export interface Answer {
  readonly result: MethodResult;
  /** The result in words. */
  readonly reply: () => Reply;
}

/** The way from any front end into the service. It gives an answer or throws a `Refusal`. */
export async function dispatch(service: Service, call: Call): Promise<Answer> {
  const { method, params, format: usual = DEFAULT_FORMAT, host, ...rest } = call;
  const arrivedAt = moment();
  const { request, schema } = (await loadRequests())[method];
  let recovered: Warning[] = [];
  try {
    const offered = call.forModel ? () => namesIn(request.tool(FORMATS[usual]).offers) : undefined;
    const { caller = "", format: named, ...parsed } = parse(schema, params, offered);
    const format = FORMATS[named ?? request.impliedFormat?.(parsed) ?? usual];
    const author = { caller: `${service.connection} ${caller}`, host };
    const context: Context = { ...service.state, ...rest, caller, author, format, arrivedAt };

    recovered = await recover(context);
    const result = await request.run({ ...context, spentBytes: bytesOf(recovered) }, parsed);
    result.warnings.unshift(...recovered);
    if (changesFiles(method)) await service.retention.enforce(context.workspace.settings);
    return { result, reply: () => request.reply(result, format) };
  } catch (error) {
    const refusal = asRefusal(error);
    if (!(refusal instanceof Refusal)) throw refusal;
    const sentences = [
      refusal.message,
      ...(changesFiles(method) && refusal.code !== "E_PARTIAL" ? ["Nothing was written."] : []),
      ...recovered.map(({ code, message }) => `${code}: ${message}`),
    ];
    throw new Refusal(refusal.code, sentences.join(" "), refusal.details);
  }
}

const namesIn = (offers: Offers): string[] =>
  Object.entries(offers).flatMap(([name, offer]) => [name, ...(typeof offer === "string" ? [] : namesIn(offer))]);
