import type { Plan } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";

interface Finding {
  readonly secret: string;
  readonly line: number;
  readonly kind: string;
}

/** Refuses a plan that adds a secret. Both texts are scanned whole, since a key can span lines. */
export async function checkNoNewSecret({ before, after }: Plan, path: string): Promise<void> {
  const found = await scan(after.bytes.toString(), path);
  if (found.length === 0) return;
  const existing = (await scan(before.bytes.toString(), path)).map(({ secret }) => secret);
  for (const { secret, line, kind } of found) {
    const index = existing.indexOf(secret);
    if (index >= 0) existing.splice(index, 1);
    else {
      const advice = "Leave the value out, and name where it is kept, such as an environment variable.";
      throw new Refusal("E_SECRET", `Line ${line} of the result would hold a secret (${kind}). ${advice}`);
    }
  }
}

async function scan(content: string, filePath: string): Promise<Finding[]> {
  const [{ lintSource }, { rules }, { secretLintProfiler }] = await Promise.all([
    import("@secretlint/core"),
    import("@secretlint/secretlint-rule-preset-recommend"),
    import("@secretlint/profiler"),
  ]);
  // The profiler would keep entries for every scan, for good.
  secretLintProfiler.mark = () => {};
  // Without its comment filter, a "secretlint-disable" in the text cannot turn the scan off.
  const scanners = rules
    .filter(({ meta }) => !meta.id.endsWith("filter-comments"))
    .map((rule) => ({ id: rule.meta.id, rule }));
  const { messages } = await lintSource({
    source: { content, filePath, contentType: "text" },
    options: { config: { rules: scanners }, noPhysicFilePath: true },
  });
  return messages.map(({ range, loc, messageId }) => ({
    secret: content.slice(...range),
    line: loc.start.line,
    kind: messageId,
  }));
}
