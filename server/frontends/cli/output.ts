import { refusalText, type Reply } from "../../requests/reply.ts";
import type { Refusal } from "../../text/refusal.ts";

/** Rows go to standard output and remarks to standard error, so that a pipe gets rows alone. */
export function printReply({ body, notes }: Reply): void {
  print(process.stdout, body);
  print(process.stderr, notes.join("\n"));
}

export function printRefusal(refusal: Refusal, json: boolean): void {
  if (json) printJson({ code: refusal.code, message: refusal.message, ...refusal.details });
  else print(process.stderr, refusalText(refusal));
}

/** A pipe gets the files' own bytes, which is what `git apply` needs. */
export function printDiff(patch: Buffer): void {
  if (process.stdout.isTTY) print(process.stdout, patch.toString().replaceAll("\r\n", "\n").replace(/\n$/, ""));
  else process.stdout.write(patch);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value)}\n`);
}

export function print(stream: NodeJS.WriteStream, text: string): void {
  if (text === "") return;
  // A file's text must not be able to drive the terminal.
  const inert = stream.isTTY
    ? text.replaceAll(/(?![\t\n])\p{Cc}/gu, (control) => `\\x${control.charCodeAt(0).toString(16).padStart(2, "0")}`)
    : text;
  stream.write(`${stream.isTTY && stream.hasColors() ? colour(inert) : inert}\n`);
}

const STYLES: [pattern: RegExp, code: number][] = [
  [/^(\d+:[0-9a-f]{3}\||\d+[│\t])/gm, 2],
  [/^((?:diff --git|--- [a/"]|\+\+\+ [b/"]).*)/gm, 1],
  [/^(@@ .*)/gm, 36],
  [/^(\+.*)/gm, 32],
  [/^(-.*|Failed, E_\w+)/gm, 31],
  [/^(W_\w+)/gm, 33],
];

const colour = (text: string): string =>
  STYLES.reduce((result, [pattern, code]) => result.replace(pattern, `\x1b[${code}m$1\x1b[0m`), text);
