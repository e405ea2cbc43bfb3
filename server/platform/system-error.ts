import { Refusal } from "../text/refusal.ts";
import { swallow } from "./debug-log.ts";

export function errorCode(error: unknown): string | undefined {
  if (error instanceof Refusal || typeof error !== "object" || error === null || !("code" in error)) return undefined;
  return typeof error.code === "string" ? error.code : undefined;
}

export const isMissing = (error: unknown): boolean => ["ENOENT", "ENOTDIR"].includes(errorCode(error) ?? "");

/** Turns a failed system call into `E_IO`, and names the file in a refusal. Anything else passes through. */
export function asRefusal(error: unknown, path?: string): unknown {
  const failedCall = errorCode(error) !== undefined && error instanceof Error && "syscall" in error;
  // Node's message goes on to name the call and its paths, which may be our temporary files.
  const refusal = failedCall ? new Refusal("E_IO", `The system refused: ${error.message.split(", ")[0]}.`) : error;
  return refusal instanceof Refusal && path !== undefined ? refusal.about(path) : refusal;
}

export function about<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw asRefusal(error, path);
  }
}

export async function aboutAsync<T>(path: string, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw asRefusal(error, path);
  }
}

/** For work whose failure is no reason to stop, such as clean-up. It gives nothing then. */
export function tryTo<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    return swallow(error);
  }
}
