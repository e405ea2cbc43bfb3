import { isMethod } from "../../requests/table.ts";
import { parse, UsageError } from "./arguments.ts";

/** Runs a request, or another command that needs them. Each side loads only when it is asked for. */
export async function runCommand(name: string, args: string[]): Promise<number> {
  if (isMethod(name)) return (await import("./request-commands.ts")).runRequestCommand(name, args);
  const { syntaxOf, completions } = await import("./help.ts");
  const syntax = await syntaxOf(name);
  if (!syntax) throw new UsageError(`There is no command "${name}".`);
  const { operands, flags } = parse(name, syntax, args);
  if (name !== "completion") return (await import("./review-commands.ts")).runReviewCommand(name, operands, flags);
  process.stdout.write(await completions(operands[0]!));
  return 0;
}

export async function runHelp(name: string | undefined): Promise<number> {
  const { help, helpFor } = await import("./help.ts");
  process.stdout.write(name === undefined ? help() : await helpFor(name));
  return 0;
}
