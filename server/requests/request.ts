import type * as z from "zod/mini";
import type { Context } from "../apply/context.ts";
import type { Result } from "../apply/results.ts";
import type { Format } from "../anchors/formats/format.ts";
import type { FormatName } from "../anchors/formats/table.ts";
import type { Reply } from "./reply.ts";

/** All that there is to one request. Its types, its JSON Schema and its flags derive from `fields`. */
export interface Request<Fields extends z.core.$ZodShape = z.core.$ZodShape, Out extends Result = Result> {
  /** Besides `caller` and `format`, which every request takes. */
  readonly fields: Fields;
  /** Gives a result or throws a `Refusal`. */
  run(context: Context, params: Parsed<Fields>): Promise<Out>;
  reply(result: Out, format: Format): Reply;
  tool(format: Format): Tool;
  /** The format that the params imply, if they name none. */
  impliedFormat?(params: Parsed<Fields>): FormatName | undefined;
  /** Without it, the command line does not offer the request. */
  readonly command?: Command;
}

export type Parsed<Fields extends z.core.$ZodShape> = z.output<z.ZodMiniObject<Fields, z.core.$strict>>;

/** A request's params as a well-behaved program sends them. */
export type Params<Fields extends z.core.$ZodShape> = Parsed<Fields> & { caller?: string; format?: FormatName };

/** What a model is told. It pays for this with every turn, so only the fields that it needs are offered. */
export interface Tool {
  readonly description: string;
  readonly offers: Offers;
}

/** For each field, its description or "". For a list of objects, the offers of an item. */
export interface Offers {
  readonly [field: string]: string | Offers;
}

export interface Command {
  /** Fields, in order. An optional one is in brackets. */
  readonly operands: readonly string[];
  /** The fields that are flags, each with its short form or "". */
  readonly flags: Readonly<Record<string, string>>;
  /** Flags that stand for a field's value. */
  readonly switches?: Readonly<Record<string, { readonly short: string; readonly sets: object }>>;
  /** What standard input holds. */
  readonly input?: "request" | "text";
}

/** Only ties the types of the parts together. */
export const defineRequest = <Fields extends z.core.$ZodShape, Out extends Result>(
  request: Request<Fields, Out>,
): Request<Fields, Out> => request;
