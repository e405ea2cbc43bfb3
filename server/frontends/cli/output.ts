import { spawnSync, type StdioOptions } from "node:child_process";
import { escapedLines } from "../../review/labels.ts";
import type { Row } from "../../review/rows.ts";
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

export function printJson(value: unknown): void {
  const escape = (control: string): string => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`;
  process.stdout.write(`${JSON.stringify(value).replaceAll(/[\x7f-\x9f]/g, escape)}\n`);
}

export function print(stream: NodeJS.WriteStream, text: string): void {
  if (text !== "") stream.write(`${forStream(stream, text)}\n`);
}

/** A file's text must not be able to drive the terminal. */
export function forStream(stream: NodeJS.WriteStream, text: string): string {
  if (!stream.isTTY) return text;
  const paint = (result: string, [pattern, code]: (typeof STYLES)[number]): string =>
    result.replace(pattern, `\x1b[${code}m$1\x1b[0m`);
  return stream.hasColors() ? STYLES.reduce(paint, escapedLines(text)) : escapedLines(text);
}

const STYLES: [pattern: RegExp, code: number][] = [
  [/^(\d+:[0-9a-f]{3}\||\d+[│\t])/gm, 2],
  [/^((?:diff --git|--- [a/"]|\+\+\+ [b/"]).*)/gm, 1],
  [/^(@@ .*)/gm, 36],
  [/^(\+.*)/gm, 32],
  [/^(-.*|Failed, E_\w+)/gm, 31],
  [/^(W_\w+)/gm, 33],
];

const ROW_STYLES: Record<string, string> = {
  turn: "1;33",
  file: "1",
  hunk: "36",
  old: "31",
  new: "32",
  comment: "35",
  note: "2",
};

export const styled = (text: string, code: string | undefined): string =>
  code && text && process.stdout.isTTY && process.stdout.hasColors() ? `\x1b[${code}m${text}\x1b[0m` : text;

/** The words that changed are in reverse. */
export const rowText = ({ kind, pieces }: Row): string =>
  pieces
    .map((piece, i) => styled(escapedLines(piece), i % 2 === 1 ? `${ROW_STYLES[kind]};7` : ROW_STYLES[kind]))
    .join("");

/** Through the pager that git would take from the environment, if the text is longer than the terminal. It must be inert. */
export function page(text: string): void {
  const { stdout, env } = process;
  const pager = env["GIT_PAGER"] ?? env["PAGER"] ?? "less";
  const isLong = stdout.isTTY && pager !== "" && text.split("\n", stdout.rows + 1).length > stdout.rows;
  const stdio = ["pipe", "inherit", "inherit"] satisfies StdioOptions;
  const status = isLong
    ? spawnSync(pager, { shell: true, input: text, stdio, env: { LESS: "FRX", ...env } }).status
    : undefined;
  // A shell's status for a program that it cannot find.
  if (status === undefined || status === 127 || (status === 1 && process.platform === "win32")) stdout.write(text);
}
