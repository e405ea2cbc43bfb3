import { type CancellationToken, CancellationTokenSource, ErrorCodes, ResponseError } from "vscode-jsonrpc";
import { Refusal, type RefusalCode, type RefusalDetails } from "../text/refusal.ts";

const REQUEST_FAILED = -32803;
const REQUEST_CANCELLED = -32800;

/** Runs a request handler, turning its token into a signal and its refusal into a JSON-RPC error. */
export async function answer<T>(
  token: CancellationToken,
  handler: (signal: AbortSignal) => T | Promise<T>,
): Promise<T> {
  const controller = new AbortController();
  if (token.isCancellationRequested) controller.abort();
  const subscription = token.onCancellationRequested(() => controller.abort());
  try {
    return await handler(controller.signal);
  } catch (error) {
    if (error instanceof Refusal) {
      const code = error.code === "E_BAD_SHAPE" ? ErrorCodes.InvalidParams : REQUEST_FAILED;
      throw new ResponseError(code, error.message, { code: error.code, ...error.details });
    }
    throw controller.signal.aborted
      ? new ResponseError(REQUEST_CANCELLED, "The request was cancelled. Nothing was written.")
      : error;
  } finally {
    subscription.dispose();
  }
}

/** Sends a request that is cancelled with the signal. */
export async function withToken<T>(signal: AbortSignal, send: (token: CancellationToken) => Promise<T>): Promise<T> {
  const source = new CancellationTokenSource();
  const cancel = (): void => source.cancel();
  signal.addEventListener("abort", cancel);
  try {
    return await send(source.token);
  } finally {
    signal.removeEventListener("abort", cancel);
  }
}

/** The refusal that a peer's `answer` sent, if that is what the error is. */
export function refusalIn(error: unknown): Refusal | undefined {
  if (!(error instanceof ResponseError)) return undefined;
  const { code, ...details }: { code?: RefusalCode } & RefusalDetails = error.data ?? {};
  return code && new Refusal(code, error.message, details);
}

export const isCancellation = (error: unknown): boolean =>
  error instanceof ResponseError && error.code === REQUEST_CANCELLED;

/** The peer itself answered with an error, as opposed to the connection failing. */
export const isErrorReply = (error: unknown): boolean =>
  error instanceof ResponseError &&
  !(error.code >= ErrorCodes.MessageWriteError && error.code <= ErrorCodes.ConnectionInactive);
