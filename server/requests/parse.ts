import type * as z from "zod/mini";
import { Refusal } from "../text/refusal.ts";
import { name, object, unused } from "./slips.ts";
import { explainUnknownKeys } from "./unknown-key.ts";

export const fields = <Shape extends z.core.$ZodLooseShape>(shape: Shape) => object(shape, explainUnknownKeys);

export const requestFields = <Shape extends z.core.$ZodLooseShape>(shape: Shape) =>
  fields({ ...shape, caller: unused(name("a string")) });

export const path = name("the path of a file");

export function parse<T extends z.ZodMiniType>(schema: T, params: unknown): z.output<T> {
  const result = schema.safeParse(params ?? {});
  if (result.success) return result.data;
  // An unknown key explains a missing one, so it is reported first.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === "unrecognized_keys") ?? issues[0]!;
  throw badShape(issue.path, issue.message);
}

export type Location = readonly PropertyKey[];

const ITEM_NAMES: Record<string, string> = { files: "File", ops: "Op", changes: "Change" };

/** For example, at `["ops", 1, "end"]`: `Op 2: "end" …`. */
export function badShape(location: Location, problem: string): Refusal {
  const parts: string[] = [];
  let op: number | undefined;
  for (const [i, key] of location.entries()) {
    if (typeof key !== "string") continue;
    const [index, item] = [location[i + 1], ITEM_NAMES[key]];
    if (typeof index !== "number" || !item) parts.push(`"${key}"`);
    else {
      parts.push(`${item} ${index + 1}`);
      if (key !== "files") op = index + 1;
    }
  }
  return new Refusal("E_BAD_SHAPE", `${parts.join(": ") || "The request"} ${problem}.`, { op });
}
