import { parseArgs, type ParseArgsConfig } from "node:util";
import * as z from "zod/mini";
import { loadRequests } from "../../requests/load.ts";
import { formatField } from "../../requests/parse.ts";
import type { Command } from "../../requests/request.ts";
import { isMethod, type Method, METHODS } from "../../requests/table.ts";
import { jsonSchemaOf } from "../../requests/tools.ts";
import { messageOf } from "../../text/refusal.ts";
import { UsageError } from "./arguments.ts";

export interface Invocation {
  readonly method: Method;
  readonly command: Command;
  /** From the operands and flags. */
  readonly params: object;
  readonly root: string[] | undefined;
  readonly json: boolean;
}

type Options = NonNullable<ParseArgsConfig["options"]>;

const flagOf = (field: string): string => field.replaceAll("_", "-");

/** A request's operands and flags are its fields, as its `command` lists them. */
export async function parseRequestArguments(args: string[]): Promise<Invocation> {
  const requests = await loadRequests();
  const fieldsOf = (method: Method): Record<string, z.core.$ZodType> => ({
    ...requests[method].request.fields,
    format: formatField,
  });
  // Flags may come before the command, so all commands' flags must be known to find it.
  const optionsOf = new Map(METHODS.map((each) => [each, optionsFor(requests[each].request.command, fieldsOf(each))]));
  const { values, positionals } = parseFlags(args, Object.assign({}, ...optionsOf.values()));
  const [method, ...operands] = positionals;
  if (method === undefined) throw new UsageError("Name a command.");
  const command = isMethod(method) ? requests[method].request.command : undefined;
  if (!isMethod(method) || !command) throw new UsageError(`There is no command "${method}".`);

  const required = command.operands.filter((name) => !name.startsWith("["));
  if (operands.length < required.length || operands.length > command.operands.length)
    throw new UsageError(`${method} takes ${command.operands.join(" ").toUpperCase() || "no operands"}.`);
  const stray = Object.keys(values).find((name) => !Object.hasOwn(optionsOf.get(method)!, name));
  if (stray) throw new UsageError(`${method} has no option --${stray}.`);

  const params = Object.fromEntries<unknown>(
    operands.map((value, i) => [command.operands[i]!.replaceAll(/\W/g, ""), value]),
  );
  for (const field of [...Object.keys(command.flags), "format"]) {
    const value = values[flagOf(field)];
    if (value === undefined) continue;
    const [issue] = z.safeParse(fieldsOf(method)[field]!, value).error?.issues ?? [];
    if (issue) throw new UsageError(`--${flagOf(field)} ${issue.message}.`);
    params[field] = value;
  }
  for (const [name, { sets }] of Object.entries(command.switches ?? {})) if (values[name]) Object.assign(params, sets);
  const root = Array.isArray(values["root"]) ? values["root"].map(String) : undefined;
  return { method, command, params, root, json: values["json"] === true };
}

function optionsFor(command: Command | undefined, fields: Record<string, z.core.$ZodType>): Options {
  const options: Options = {
    root: { type: "string", multiple: true },
    json: { type: "boolean" },
    format: { type: "string" },
  };
  for (const [field, short] of Object.entries(command?.flags ?? {})) {
    const schema = jsonSchemaOf(fields[field]!);
    const multiple = [schema, ...(schema.anyOf ?? [])].some(({ type }) => type === "array");
    options[flagOf(field)] = {
      type: schema.type === "boolean" ? "boolean" : "string",
      multiple,
      ...(short && { short }),
    };
  }
  for (const [name, { short }] of Object.entries(command?.switches ?? {})) options[name] = { type: "boolean", short };
  return options;
}

function parseFlags(args: string[], options: Options): { values: Record<string, unknown>; positionals: string[] } {
  try {
    return parseArgs({ args: ["--checksum", "--offset"].reduce(joinValue, args), options, allowPositionals: true });
  } catch (error) {
    throw new UsageError(messageOf(error));
  }
}

/** A negative offset, and one checksum in 64, starts with a dash and would be taken for an option. */
function joinValue(args: string[], flag: string): string[] {
  const index = args.indexOf(flag);
  return index >= 0 && index + 1 < args.length ? args.toSpliced(index, 2, `${flag}=${args[index + 1]}`) : args;
}
