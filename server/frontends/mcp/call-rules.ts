import type { HostRules } from "../../config/host-rules.ts";
import { optionsOfHost } from "../../hosts/command-line.ts";
import type { Host, ToolInput } from "../../hosts/host.ts";
import { filesIn, Rulebook } from "../../hosts/rules.ts";
import { Refusal } from "../../text/refusal.ts";
import { formAboutFiles, type HostRequest } from "./host.ts";

interface ToolCall {
  readonly name: string;
  readonly changesFiles: boolean;
  readonly params: ToolInput;
  /** Our hook has seen it, and has had the host ask wherever its rules say to. */
  readonly isVetted: boolean;
}

/** The host's rules for one call. If they say to ask about a file that it names, and no hook has, that is done here. */
export async function rulesForCall(
  host: Host,
  roots: readonly string[],
  { name, changesFiles, params, isVetted }: ToolCall,
  { meta, accepts }: HostRequest,
): Promise<HostRules | undefined> {
  if (!host.rulesOf || roots.length === 0) return undefined;
  const rules = Rulebook.of(host, { roots, meta, options: optionsOfHost(host) });
  const [named, access] = [filesIn(params, roots[0]!), changesFiles ? "write" : "read"] as const;
  const inQuestion = named.filter(
    (file) =>
      !isVetted &&
      rules.find("deny", file, access).length === 0 &&
      rules.find("ask", file, access).some(({ isDefault }) => !isDefault),
  );
  if (inQuestion.length > 0 && !(await accepts(formAboutFiles([...new Set(inQuestion.map(({ real }) => real))]))))
    throw new Refusal(
      "E_DENIED",
      `${host.title}'s rules say to ask the person about ${inQuestion[0]!.shown}, and they have not agreed.`,
    );
  // An undo reaches only files that an earlier call was allowed to change.
  return rules.binding((file) => name === "hashline_undo" || named.some(({ real }) => real === file.real));
}
