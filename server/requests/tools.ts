import * as z from "zod/mini";
import type { Result } from "../apply/results.ts";
import { DEFAULT_FORMAT, type FormatName, FORMATS } from "../anchors/formats/table.ts";
import { loadRequests } from "./load.ts";
import { parse, requestFields } from "./parse.ts";
import type { Offers } from "./request.ts";
import { changesFiles, METHODS } from "./table.ts";

export interface ToolsResult extends Result {
  instructions: string;
  tools: ToolDefinition[];
}

export interface ToolDefinition {
  name: string;
  method: string;
  description: string;
  input_schema: { type: "object"; properties: Record<string, JsonSchema>; required?: string[] };
  read_only: boolean;
}

export type JsonSchema = { [keyword: string]: string | string[] | JsonSchema };

/** All that a model knows of this product. A test keeps it within its budget of tokens. */
export async function describeTools(name: FormatName): Promise<ToolsResult> {
  const [format, requests] = [FORMATS[name], await loadRequests()];
  const tools = METHODS.map((method): ToolDefinition => {
    const { description, offers } = requests[method].request.tool(format);
    const input_schema = offeredObject(jsonSchemaOf(requests[method].schema), offers);
    return {
      name: `hashline_${method}`,
      method: `hashline/${method}`,
      description,
      input_schema,
      read_only: !changesFiles(method),
    };
  });
  return { instructions: format.instructions, tools, warnings: [] };
}

export const parseTools = (params: unknown): FormatName => parse(requestFields({}), params).format ?? DEFAULT_FORMAT;

type Derived = z.core.JSONSchema.JSONSchema;

/** What the fields are once their slips are mended. */
export const jsonSchemaOf = (schema: z.core.$ZodType): Derived => z.toJSONSchema(schema, { unrepresentable: "any" });

/** Hosts choke on anything but flat schemas with the required fields first, so only that much is kept. */
function offeredObject({ properties = {}, required = [] }: Derived, offers: Offers): ToolDefinition["input_schema"] {
  const needed = Object.keys(offers).filter((name) => required.includes(name));
  const names = new Set([...needed, ...Object.keys(offers)]);
  return {
    type: "object",
    properties: Object.fromEntries([...names].map((name) => [name, offered(properties[name], offers[name]!)])),
    ...(needed.length > 0 && { required: needed }),
  };
}

function offered(derived: Derived["items"], offer: Offers[string]): JsonSchema {
  if (typeof derived !== "object" || Array.isArray(derived)) throw new Error("A tool offers a field that it lacks.");
  // Of a field's spellings, the first is the one to teach.
  if (derived.anyOf) return offered(derived.anyOf[0], offer);
  if (derived.type === "object" && typeof offer !== "string") return offeredObject(derived, offer);
  const item = derived.prefixItems?.[0] ?? derived.items;
  return {
    type: String([derived.type].flat()[0]),
    ...(derived.enum && { enum: derived.enum.map(String) }),
    ...(item && { items: offered(item, typeof offer === "string" ? "" : offer) }),
    ...(typeof offer === "string" && offer !== "" && { description: offer }),
  };
}
