import fs from "node:fs";
import path from "node:path";
import * as z from "zod/mini";
import { PERSONS_REQUESTS, type PersonsMethod } from "../../requests/table.ts";
import { LONGEST_COMMENT } from "../../review/comments.ts";
import type { PersonsRequest } from "../../review/context.ts";
import {
  COMMON_OPTIONS,
  fieldOf,
  flagOf,
  type Flags,
  type Option,
  SWITCH,
  type Syntax,
  UsageError,
  VALUE,
  VALUES,
} from "./arguments.ts";

/** These are for editors, or follow from the operands. */
const NO_FLAGS = new Set(["path", "picks", "marks", "unless_deleting", "explain", "with_text", "latin1"]);

/** What the command line has besides a request's own fields. */
const MORE: Partial<Record<PersonsMethod, Record<string, Option>>> = {
  changes: { stat: SWITCH },
  keep: { all: SWITCH },
  stage: { all: SWITCH },
  revert: { all: SWITCH, typed: SWITCH, "skip-typed": SWITCH, yes: SWITCH },
  comment: { withdraw: SWITCH },
};

const requestOf = (method: PersonsMethod): Promise<PersonsRequest> => PERSONS_REQUESTS[method].load();

const takes = (field: z.core.$ZodType, value: unknown): boolean => z.safeParse(field, value).success;

const flagFieldsOf = ({ fields, operands = [] }: PersonsRequest): [string, z.core.$ZodType][] =>
  Object.entries(fields).filter(([name]) => !NO_FLAGS.has(name) && !operands.map(fieldOf).includes(name));

/** Each field of the request is a flag, unless it is an operand. */
export async function personsSyntax(method: PersonsMethod): Promise<Syntax> {
  const request = await requestOf(method);
  const flags = flagFieldsOf(request).map(([name, field]): [string, Option] => [
    flagOf(name),
    takes(field, true) ? SWITCH : takes(field, []) ? VALUES : VALUE,
  ]);
  const pager = PERSONS_REQUESTS[method].readOnly && { "no-pager": SWITCH };
  const options = { ...Object.fromEntries(flags), ...MORE[method], ...pager, ...COMMON_OPTIONS };
  return { operands: request.operands ?? [], options };
}

/** As git takes it: "main.." or "main..fix". */
const RANGE = /[^/.]\.{2,3}(?!\/)/;
const LINES = /^(\d+)(?:-(\d+))?$/;

/** A word is given to a field as it is, or as a number, or as a range of lines: whichever the field takes. */
function readingsOf(word: string): unknown[] {
  const [, first, last = first] = LINES.exec(word) ?? [];
  return first === undefined ? [word] : [word, Number(word), [Number(first), Number(last)]];
}

const WANTED: Record<string, string> = {
  lines: "a line or a range, such as 12-20",
  turn: '"last" or a turn\'s id, from "turns"',
  since: '"last" or a turn\'s id, from "turns"',
  ids: 'a change\'s id, from "changes --json"',
  id: 'a comment\'s id, from "comments --all"',
  limit: "a number above 0",
  text: `up to ${LONGEST_COMMENT} characters`,
  comment: `up to ${LONGEST_COMMENT} characters`,
  by: "file, turn, conversation or worktree",
};

export async function paramsOf(
  method: PersonsMethod,
  operands: readonly string[],
  flags: Flags,
): Promise<Record<string, unknown>> {
  const request = await requestOf(method);
  const params: Record<string, unknown> = {};
  const set = (name: string, given: NonNullable<Flags[string]>, shown: string): void => {
    const readings =
      typeof given === "string" ? readingsOf(given) : Array.isArray(given) ? [given, given.map(Number)] : [given];
    params[name] = readings.find((each) => takes(request.fields[name]!, each));
    if (params[name] === undefined) throw new UsageError(`${shown} takes ${WANTED[name] ?? "another value"}.`);
  };
  for (const [name] of flagFieldsOf(request).filter(([each]) => !MORE[method]?.[each]))
    if (flags[flagOf(name)] !== undefined) set(name, flags[flagOf(name)]!, `--${flagOf(name)}`);
  for (const [i, operand] of (request.operands ?? []).slice(0, operands.length).entries())
    set(fieldOf(operand), operand.includes("…") ? operands.slice(i) : operands[i]!, fieldOf(operand).toUpperCase());

  const isFile = (word: string): boolean => fs.existsSync(path.resolve(flags.root?.[0] ?? ".", word));
  const range = operands.find((word) => RANGE.test(word) && !isFile(word));
  if ("range" in request.fields && !params["range"] && range)
    return paramsOf(
      method,
      operands.filter((word) => word !== range),
      { ...flags, range },
    );
  if (params["lines"] && "paths" in request.fields) {
    if (operands.length !== 1) throw new UsageError("--lines takes one PATH.");
    return { ...params, paths: undefined, path: operands[0] };
  }
  const [whole, name, lines] = /^(.+):(\d+(?:-\d+)?)$/s.exec(String(params["path"])) ?? [];
  if (whole && "lines" in request.fields && !isFile(whole)) {
    params["path"] = name;
    set("lines", lines!, "PATH:LINES");
  }
  return params;
}
