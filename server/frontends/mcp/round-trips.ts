import {
  type CallToolResult,
  type InputRequest,
  type InputRequiredResult,
  inputRequired,
  ProtocolError,
  ProtocolErrorCode,
  type ServerContext,
} from "@modelcontextprotocol/server";

/** How long a question waits for its answer. A host that drops a call between two rounds does not say so. */
export const ANSWER_MS: number = 30 * 60_000;

type Reply = CallToolResult | InputRequiredResult;
type Work = (ask: (question: InputRequest) => Promise<unknown>, signal: AbortSignal) => Promise<CallToolResult>;

/** One call, over all its rounds. */
interface Call {
  readonly cancellation: AbortController;
  /** Ends the current round. */
  reply: (reply: Reply | Promise<Reply>) => void;
}

/**
 * Lets a call ask the host in the middle of its work. The question goes out as the call's result, and the host's next
 * call, which brings the answer, resumes the same work: an approval is for the very edit that was shown.
 */
export class RoundTrips {
  private readonly waiting = new Map<string, { call: Call; resume: (answer: unknown) => void }>();

  async serve({ requestState, inputResponses, signal }: ServerContext["mcpReq"], work: Work): Promise<Reply> {
    const state = requestState<string>();
    const resumed = state === undefined ? undefined : this.waiting.get(state);
    if (state !== undefined && !resumed)
      throw new ProtocolError(ProtocolErrorCode.InvalidParams, "The question has expired. Nothing was written.");

    const call = resumed?.call ?? { cancellation: new AbortController(), reply() {} };
    const reply = new Promise<Reply>((resolve) => (call.reply = resolve));
    const cancel = (): void => call.cancellation.abort(signal.reason);
    if (signal.aborted) cancel();
    signal.addEventListener("abort", cancel);
    if (resumed) resumed.resume(inputResponses?.["answer"]);
    else {
      const result = work((question) => this.ask(call, question), call.cancellation.signal);
      const finish = (): void => call.reply(result);
      result.then(finish, finish);
    }
    return reply.finally(() => signal.removeEventListener("abort", cancel));
  }

  private ask(call: Call, question: InputRequest): Promise<unknown> {
    call.cancellation.signal.throwIfAborted();
    const requestState = crypto.randomUUID();
    return new Promise((resolve) => {
      const resume = (answer: unknown): void => {
        clearTimeout(expiry);
        this.waiting.delete(requestState);
        resolve(answer);
      };
      const expiry = setTimeout(() => {
        call.cancellation.abort();
        resume(undefined);
      }, ANSWER_MS).unref();
      this.waiting.set(requestState, { call, resume });
      call.reply(inputRequired({ inputRequests: { answer: question }, requestState }));
    });
  }
}
