import * as z from "zod/mini";
import { loadRequests } from "../../requests/load.ts";
import { formatField } from "../../requests/parse.ts";
import type { Command } from "../../requests/request.ts";
import type { Method } from "../../requests/table.ts";
import { jsonSchemaOf } from "../../requests/tools.ts";
import { COMMON_OPTIONS, fieldOf, flagOf, type Option, parse, type Syntax, UsageError, VALUE } from "./arguments.ts";

export interface Invocation {
  readonly method: Method;
  readonly command: Command;
  /** From the operands and flags. */
  readonly params: object;
  readonly root: string[] | undefined;
  readonly json: boolean;
}

/** An agent's request takes its fields as operands and flags, as its `command` lists them. */
export async function requestSyntax(method: Method): Promise<Syntax | undefined> {
  const { command, fields } = (await loadRequests())[method].request;
  if (!command) return undefined;
  const options: Record<string, Option> = {};
  for (const [field, short] of Object.entries(command.flags)) {
    const schema = jsonSchemaOf(fields[field]!);
    const multiple = [schema, ...(schema.anyOf ?? [])].some(({ type }) => type === "array");
    options[flagOf(field)] = {
      type: schema.type === "boolean" ? "boolean" : "string",
      multiple,
      ...(short && { short }),
    };
  }
  for (const [name, { short }] of Object.entries(command.switches ?? {})) options[name] = { type: "boolean", short };
  return { operands: command.operands, options: { ...options, format: VALUE, ...COMMON_OPTIONS } };
}

export async function parseRequestArguments(method: Method, args: string[]): Promise<Invocation> {
  const [{ command, fields }, syntax] = [(await loadRequests())[method].request, await requestSyntax(method)];
  if (!command || !syntax) throw new UsageError(`There is no command "${method}".`);
  const { operands, flags } = parse(method, syntax, args);
  const params = Object.fromEntries<unknown>(operands.map((value, i) => [fieldOf(command.operands[i]!), value]));
  for (const field of [...Object.keys(command.flags), "format"]) {
    const value = flags[flagOf(field)];
    if (value === undefined) continue;
    const [issue] = z.safeParse(fields[field] ?? formatField, value).error?.issues ?? [];
    if (issue) throw new UsageError(`--${flagOf(field)} ${issue.message}.`);
    params[field] = value;
  }
  for (const [name, { sets }] of Object.entries(command.switches ?? {})) if (flags[name]) Object.assign(params, sets);
  return { method, command, params, root: flags.root, json: flags.json === true };
}
