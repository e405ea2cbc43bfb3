import type * as z from "zod/mini";
import { requestFields } from "./parse.ts";
import type { Params, Request } from "./request.ts";
import { type Method, METHODS, REQUESTS } from "./table.ts";

type AnyRequest = Awaited<ReturnType<(typeof REQUESTS)[Method]["load"]>>["request"];

export type MethodResult = Awaited<ReturnType<AnyRequest["run"]>>;

export interface Loaded {
  readonly request: Request<z.core.$ZodShape, MethodResult>;
  readonly schema: z.ZodMiniType<Params<z.core.$ZodShape>>;
}

let loading: Promise<Record<string, Loaded> & Record<Method, Loaded>> | undefined;

/** All at once, so that calls which wait for it keep their order. */
export const loadRequests = (): Promise<Record<Method, Loaded>> => (loading ??= loadEach().then(Object.fromEntries));

/** One after another, since Jest cannot link two imports that share modules at once. */
async function loadEach(): Promise<[Method, unknown][]> {
  const entries: [Method, unknown][] = [];
  for (const method of METHODS) {
    const { request } = await REQUESTS[method].load();
    entries.push([method, { request, schema: requestFields(request.fields) }]);
  }
  return entries;
}
