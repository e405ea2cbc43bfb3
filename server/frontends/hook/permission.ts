import type { ToolInput } from "../../hosts/host.ts";
import { rulesOf } from "../../hosts/rules.ts";
import { hostNamed } from "../../hosts/table.ts";
import { isInside, resolvePath } from "../../platform/paths.ts";
import { swallow } from "../../platform/debug-log.ts";

/** A call of one of our tools, as plain data. */
export interface OwnCall {
  readonly host: string;
  readonly tool: string;
  readonly input: ToolInput;
  /** Where its relative paths start. */
  readonly root: string;
}

const READING_TOOLS = new Set(["hashline_read", "hashline_grep", "hashline_inspect"]);

/**
 * What the host's rules would make of the call, were it the host's own tool. "allow" is for a mode that accepts edits.
 * What they deny needs no verdict, since the server refuses it.
 */
export function verdictOn({ host, tool, input, root }: OwnCall): "ask" | "allow" | undefined {
  try {
    const rules = rulesOf(hostNamed(host)!, root);
    const files = pathsIn(input).map((name) => resolvePath(name, root));
    if (files.some((file) => rules?.asksBefore(file, READING_TOOLS.has(tool) ? "read" : "write"))) return "ask";
    // A language server's rename may reach any file.
    const isBounded =
      files.every(({ real }) => isInside(real, root)) && !JSON.stringify(input).includes("rename_symbol");
    return isBounded && !rules?.asksForTools ? "allow" : undefined;
  } catch (error) {
    return swallow(error);
  }
}

/** The server also takes ops as a JSON string. */
function pathsIn(value: unknown, key = ""): string[] {
  if (typeof value === "string" && ["path", "to", "from_path"].includes(key)) return value === "" ? [] : [value];
  if (typeof value === "string") return ["ops", "files"].includes(key) ? pathsIn(JSON.parse(value), key) : [];
  if (Array.isArray(value)) return value.flatMap((item) => pathsIn(item, key));
  return typeof value === "object" && value ? Object.entries(value).flatMap(([name, item]) => pathsIn(item, name)) : [];
}
