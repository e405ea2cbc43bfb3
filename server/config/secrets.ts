import type { Plan } from "../text/plan.ts";
import { Refusal } from "../text/refusal.ts";
import { secretsIn } from "../text/secret-shapes.ts";

/** Refuses a plan that adds a secret. Both texts are scanned whole, since a key can span lines. */
export function checkNoNewSecret({ before, after }: Plan): void {
  const text = after.bytes.toString();
  const found = secretsIn(text).filter(({ isCertain }) => isCertain);
  if (found.length === 0) return;
  const copiesLeft = new Map<string, number>();
  for (const { value, isCertain } of secretsIn(before.bytes.toString()))
    if (isCertain) copiesLeft.set(value, (copiesLeft.get(value) ?? 0) + 1);
  for (const { value, start, kind } of found) {
    const copies = copiesLeft.get(value);
    if (!copies) {
      const line = text.slice(0, start).split("\n").length;
      const advice = "Leave the value out, and name where it is kept, such as an environment variable.";
      throw new Refusal("E_SECRET", `Line ${line} of the result would hold ${kind}. ${advice}`);
    }
    copiesLeft.set(value, copies - 1);
  }
}
