import path from "node:path";
import { optionsOfHost } from "../../hosts/command-line.ts";
import type { HostRule, ToolInput } from "../../hosts/host.ts";
import { filesIn, Rulebook } from "../../hosts/rules.ts";
import { hostNamed } from "../../hosts/table.ts";
import { swallow } from "../../platform/debug-log.ts";
import { isInside } from "../../platform/paths.ts";

/** A call of one of our tools, as plain data. */
export interface OwnCall {
  readonly host: string;
  readonly tool: string;
  readonly input: ToolInput;
  /** Where its relative paths start. */
  readonly root: string;
  readonly agentType?: string;
}

/** "dialog" leaves the call to the host. "allow" is for a mode that accepts edits. */
export type Verdict = { readonly effect: "allow" | "dialog" } | HostRule;

const READING_TOOLS = new Set(["hashline_read", "hashline_grep", "hashline_inspect"]);

/** What the host's rules would make of the call, were it the host's own tool. */
export function verdictOn({ host: name, tool, input, root, agentType }: OwnCall, skipsDefaults = false): Verdict {
  try {
    const [host, named] = [hostNamed(name)!, filesIn(input, root)];
    const outside = named.filter(({ real }) => !isInside(real, root)).map(({ real }) => real);
    // Only the server knows the added folders. Rules that hold at any depth hold from the top of the disk too.
    const roots = [root, ...outside.slice(0, 1).map((real) => path.parse(real).root)];
    const rules = Rulebook.of(host, { roots, agentType, options: optionsOfHost(host) });
    const access = READING_TOOLS.has(tool) ? "read" : "write";
    const files = named.length > 0 ? named : [{ real: root, given: root }];
    const all = (effect: HostRule["effect"]): HostRule[] => files.flatMap((file) => rules.find(effect, file, access));
    const rule = [
      // The server refuses single files, and says more. It does not know the agent's type.
      ...all("deny").filter(({ paths }) => paths === "all"),
      ...all("ask").filter(({ isDefault }) => !(skipsDefaults && isDefault)),
      ...all("dialog"),
    ][0];
    // A language server's rename may reach any file.
    const isBounded = outside.length === 0 && !JSON.stringify(input).includes("rename_symbol");
    return rule ?? { effect: isBounded ? "allow" : "dialog" };
  } catch (error) {
    swallow(error);
    return { effect: "dialog" };
  }
}
