import { ErrorCodes, ResponseError } from "vscode-languageserver";
import { dispatch, METHODS } from "../../requests/table.ts";
import { parseToolCall, parseTools } from "../../requests/schemas.ts";
import { callTool } from "../../requests/tool-call.ts";
import { describeTools } from "../../requests/tools.ts";
import type { Service } from "../../requests/service.ts";

/** Answers a `hashline/…` request. */
export function runRequest(service: Service, name: string, params: unknown, signal: AbortSignal): unknown {
  const method = METHODS.find((each) => name === `hashline/${each}`);
  if (method) return dispatch(service, { method, params, signal });
  if (name === "hashline/tools") return describeTools(parseTools(params));
  if (name === "hashline/callTool") return callTool(service, { ...parseToolCall(params), signal });
  throw new ResponseError(ErrorCodes.MethodNotFound, `There is no request ${name}.`);
}
