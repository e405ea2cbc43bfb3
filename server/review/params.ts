import * as z from "zod/mini";
import { Refusal } from "../text/refusal.ts";

const unused = <T extends z.ZodMiniType>(schema: T) =>
  z.pipe(
    z.nullish(schema),
    z.transform((value) => value ?? undefined),
  );
const positive = z.int().check(z.positive());
const path = z.string().check(z.minLength(1));
const lines = z.tuple([positive, positive]).check(z.refine(([first, last]) => first <= last));
const LONGEST_COMMENT = 4000;
const text = z.string().check(z.maxLength(LONGEST_COMMENT));
const choice = {
  ids: unused(z.array(z.int())),
  path: unused(path),
  lines: unused(lines),
  turn: unused(z.int()),
  picks: unused(z.array(z.string())),
};

const CHOICE = '"ids", or "path" with optional "lines": [first, last], or "turn"';

/** Each of the person's requests, with what to send if it was malformed. */
const REQUESTS = {
  changes: [
    z.strictObject({
      path: unused(z.string()),
      turn: unused(z.int()),
      diff: unused(z.boolean()),
      marks: unused(z.boolean()),
    }),
    'any of "path", "turn" and "diff": true, or {} for all changes',
  ],
  view: [
    z.strictObject({ turn: unused(z.int()), by: unused(z.enum(["file", "turn"])) }),
    '"turn", or "by": "file" or "turn"',
  ],
  original: [z.strictObject({ path }), '{"path": a file}'],
  turns: [z.strictObject({ limit: unused(positive) }), '{"limit": a count}, or {} for all'],
  keep: [z.strictObject(choice), `${CHOICE}, or {} for all changes`],
  revert: [
    z.strictObject({
      ...choice,
      since: unused(z.int()),
      typed: unused(z.enum(["refuse", "skip", "revert"])),
      comment: unused(text),
      unless_deleting: unused(z.boolean()),
    }),
    `${CHOICE} or "since", with optional "typed": "refuse", "skip" or "revert"; or {} for all changes`,
  ],
  restore: [z.strictObject({}), "{}"],
  comment: [
    z.strictObject({ id: unused(z.int()), path: unused(path), lines: unused(lines), text }),
    `"path" and "text" with optional "lines": [first, last], or "id" and "text"; a text has up to ${LONGEST_COMMENT} characters`,
  ],
  comments: [z.strictObject({}), "{}"],
} as const;

export type PersonsRequest = keyof typeof REQUESTS;

export type ParamsOf<Name extends PersonsRequest> = z.output<(typeof REQUESTS)[Name][0]>;

export function parseParams<Name extends PersonsRequest>(name: Name, params: unknown): ParamsOf<Name>;
export function parseParams(name: PersonsRequest, params: unknown): object {
  const [schema, shape] = REQUESTS[name];
  // Lua sends an empty table as a list.
  const { data } = schema.safeParse(Array.isArray(params) && params.length === 0 ? {} : (params ?? {}));
  if (data && makesSense(data)) return data;
  throw new Refusal("E_BAD_SHAPE", `Send ${shape}.`);
}

/** A choice that says two things must not be taken for the wider one. */
function makesSense(params: Readonly<Record<string, unknown>>): boolean {
  const ways = [params.ids, params.turn, params.since].filter((way) => way !== undefined).length;
  return ways <= 1 && (params.lines === undefined || params.path !== undefined);
}
