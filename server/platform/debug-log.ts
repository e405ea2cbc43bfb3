import fs from "node:fs";
import { Refusal } from "../text/refusal.ts";

// The file for finding faults: one line of JSON an event. It has names and codes, and never a file's text.

/** Each bundle has its own copy of this module, so the environment carries the choice between them. */
export const LOG_VARIABLE = "HASHLINE_LOG_FILE";
const FROM_SETTING = "HASHLINE_LOG_FILE_SETTING";

/** The flag and the variable win over the setting. */
export const debugLogFile = (): string | undefined =>
  process.env[LOG_VARIABLE] || process.env[FROM_SETTING] || undefined;

export function followLogSetting(file: string): void {
  if (file !== (process.env[FROM_SETTING] ?? "")) process.env[FROM_SETTING] = file;
}

function logEvent(event: string, fields: object): void {
  const file = debugLogFile();
  if (file === undefined) return;
  const line = JSON.stringify({ time: new Date().toISOString(), pid: process.pid, event, ...fields });
  try {
    fs.appendFileSync(file, `${line}\n`, { mode: 0o600 });
  } catch {
    // `doctor` says so. There is nowhere else to.
  }
}

/** Logs how the work ended, and how long it took. */
export async function logged<T>(request: string, work: () => Promise<T>): Promise<T> {
  const start = performance.now();
  const end = (outcome: object): void =>
    logEvent("request", { request, ...outcome, ms: Number((performance.now() - start).toFixed(1)) });
  try {
    const result = await work();
    end({ outcome: "ok" });
    return result;
  } catch (error) {
    end({ outcome: error instanceof Refusal ? "refused" : "failed", ...describe(error) });
    throw error;
  }
}

/** For an error that the code goes on without. */
export function swallow(error: unknown): undefined {
  if (debugLogFile() !== undefined) logEvent("swallowed", describe(error));
}

/** A rejection's handler that goes on with this value. */
export const orElse =
  <T>(value: T) =>
  (error: unknown): T =>
    swallow(error) ?? value;

/** A parser's or a refusal's message may quote a file, so only a system call's is given. */
function describe(error: unknown): object {
  if (!(error instanceof Error)) return { error: typeof error };
  const frames = error.stack?.slice(error.stack.indexOf(error.message) + error.message.length).match(/(?<=^ +at ).*/gm);
  return {
    error: "code" in error ? error.code : error.name,
    message: "syscall" in error ? error.message : undefined,
    path: error instanceof Refusal ? error.details.path : undefined,
    at: frames?.slice(0, 4),
  };
}
