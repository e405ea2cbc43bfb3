import * as z from "zod/mini";
import { logged } from "../platform/debug-log.ts";
import { optional, type PersonsRequest, type ReviewContext } from "../review/context.ts";
import type { Opening } from "../review/review.ts";
import { Refusal } from "../text/refusal.ts";
import { PERSONS_REQUESTS, type PersonsMethod } from "./table.ts";

export type ResultOf<Name extends PersonsMethod> = Awaited<
  ReturnType<Awaited<ReturnType<(typeof PERSONS_REQUESTS)[Name]["load"]>>["run"]>
>;

export interface PersonsAnswer<Result> {
  readonly result: Result;
  /** One line for the person, where the request has one. */
  readonly summary: (how: { restore: string; force: string }) => string | undefined;
}

/** Opens a checkout for some work. It is `Review`, or a front end's wrapping of it. */
export interface Reviewer {
  open<T>(opening: Opening, work: (review: ReviewContext) => T | Promise<T>): Promise<T>;
}

/** The way from any front end to one of the person's requests. Params are as they came off the wire. */
export function askAsPerson<Name extends PersonsMethod>(
  reviewer: Reviewer,
  name: Name,
  params: unknown,
  signal: AbortSignal,
): Promise<PersonsAnswer<ResultOf<Name>>>;
export function askAsPerson(
  reviewer: Reviewer,
  name: PersonsMethod,
  params: unknown,
  signal: AbortSignal,
): Promise<PersonsAnswer<object>> {
  return logged(name, async () => {
    const request: PersonsRequest = await PERSONS_REQUESTS[name].load();
    const schema = z.strictObject({ ...request.fields, checkout: optional(z.string()) });
    // Lua sends an empty table as a list.
    const { data } = schema.safeParse(Array.isArray(params) && params.length === 0 ? {} : (params ?? {}));
    if (!data) throw new Refusal("E_BAD_SHAPE", `Send ${request.usage}.`);
    const { checkout, ...fields }: Record<string, unknown> = data;
    const place = [fields["path"], fields["paths"], checkout].flat().find((each) => typeof each === "string" && each);
    const opening = { signal, place: typeof place === "string" ? place : undefined };
    const result = await reviewer.open(opening, (review) => request.run(review, fields));
    return { result, summary: (how) => request.summary?.(result, how) };
  });
}
