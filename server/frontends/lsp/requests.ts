import { ErrorCodes, MessageType, ResponseError } from "vscode-languageserver";
import type { Screen } from "../../editors/lsp/screen.ts";
import { dispatch } from "../../requests/dispatch.ts";
import { askAsPerson } from "../../requests/persons.ts";
import { isPersonsMethod, METHODS } from "../../requests/table.ts";
import { callTool, parseToolCall } from "../../requests/tool-call.ts";
import { describeTools, parseTools } from "../../requests/tools.ts";
import type { Service } from "../../requests/service.ts";
import type { LspReview } from "./review.ts";

/** Answers a `hashline/…` request. */
export function runRequest(
  { service, review, screen }: { service: Service; review: LspReview; screen: Screen },
  name: string,
  params: unknown,
  signal: AbortSignal,
): unknown {
  const method = METHODS.find((each) => name === `hashline/${each}`);
  if (method)
    return dispatch(service, { method, params, signal }).then(({ result }) => {
      // The request may be the person's own, whose warnings no plugin shows.
      for (const { code, message } of result.warnings)
        if (code === "W_RECOVERED") screen.say(message, MessageType.Warning);
      return result;
    });
  const own = name.slice("hashline/".length);
  if (isPersonsMethod(own)) return askAsPerson(review, own, params, signal).then(({ result }) => result);
  switch (name) {
    case "hashline/tools":
      return describeTools(parseTools(params));
    case "hashline/callTool":
      return callTool(service, { ...parseToolCall(params), signal });
    default:
      throw new ResponseError(ErrorCodes.MethodNotFound, `There is no request ${name}.`);
  }
}
