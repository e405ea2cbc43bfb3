import { orElse } from "../platform/debug-log.ts";
import { Mailbox } from "../store/mailbox.ts";
import { isFor, takeMail } from "../review/mail.ts";
import { Refusal } from "../text/refusal.ts";
import { type Call, dispatch, identityOf } from "./dispatch.ts";
import { parse, requestFields } from "./parse.ts";
import { refusalText, type Reply, replyText } from "./reply.ts";
import type { Service } from "./service.ts";
import { name as nameField, record, unused } from "./slips.ts";
import { METHODS } from "./table.ts";

export interface ToolReply {
  text: string;
  is_error: boolean;
  image?: Reply["image"];
}

type ToolCall = Omit<Call, "method" | "forModel" | "params"> & {
  name: string;
  params: Readonly<Record<string, unknown>>;
};

/** Runs a tool by its name in `hashline/tools`, and words the outcome for a model. A refusal is a reply too. */
export async function callTool(service: Service, call: ToolCall): Promise<ToolReply> {
  const { state, review, startedAt } = service;
  const { caller } = call.params;
  const given = typeof caller === "string" ? caller : "";
  const { author } = identityOf(service, call, given);
  const reader = { author, startedAt, isSubagent: call.conversation !== undefined && given !== "" };
  const worktree = state.histories.all
    .map(({ log }) => log.worktree)
    .find((each) => new Mailbox(each).messages().some((message) => isFor(message, reader)));
  const spentBytes = call.spentBytes ?? 0;
  const expectsMail = worktree !== undefined;
  const reply = await replyTo(service, { ...call, spentBytes: spentBytes + (expectsMail ? MAIL_BYTES : 0) });
  if (reply.image || call.signal.aborted || !expectsMail) return reply;
  const mostBytes = state.workspace.settings.maxOutputBytes - spentBytes - Buffer.byteLength(reply.text);
  const taking = review.open({ signal: call.signal, place: worktree.top, recovers: false }, (opened) =>
    takeMail(opened, { ...reader, mostBytes }),
  );
  return { ...reply, text: [reply.text, ...(await taking.catch(orElse([])))].join("\n") };
}

/** The rows leave this much room for the person's comments. */
const MAIL_BYTES = 8000;

async function replyTo(service: Service, { name, ...call }: ToolCall): Promise<ToolReply> {
  const maxBytes = (): number => service.state.workspace.settings.maxOutputBytes;
  try {
    const method = METHODS.find((each) => `hashline_${each}` === name);
    if (!method) {
      const names = METHODS.map((each) => `hashline_${each}`).join(", ");
      throw new Refusal("E_BAD_SHAPE", `There is no such tool. The tools are ${names}.`);
    }
    const reply = (await dispatch(service, { ...call, method, forModel: true })).reply();
    return { text: replyText(reply, maxBytes()), is_error: reply.outcome === "failed", image: reply.image };
  } catch (error) {
    if (error instanceof Refusal) return { text: refusalText(error, maxBytes()), is_error: true };
    throw error;
  }
}

const toolCallSchema = requestFields({ name: nameField("the name of a tool"), arguments: unused(record) });

/** The host names the caller, since the tool definitions leave that field out. */
export function parseToolCall(params: unknown): Pick<ToolCall, "name" | "params" | "format"> {
  const given = parse(toolCallSchema, params);
  return { name: given.name, params: { ...given.arguments, caller: given.caller }, format: given.format };
}
