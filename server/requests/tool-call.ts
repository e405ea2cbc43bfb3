import { Refusal } from "../text/refusal.ts";
import { type Call, dispatch } from "./dispatch.ts";
import { parse, requestFields } from "./parse.ts";
import { refusalText, type Reply, replyText } from "./reply.ts";
import { ReplyMail } from "./reply-mail.ts";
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
  const mail = new ReplyMail(service, call);
  const spentBytes = call.spentBytes ?? 0;
  const reply = await replyTo(service, { ...call, spentBytes: spentBytes + mail.room });
  if (reply.image || call.signal.aborted) return reply;
  const mostBytes = service.state.workspace.settings.maxOutputBytes - spentBytes - Buffer.byteLength(reply.text);
  return { ...reply, text: [reply.text, ...(await mail.take(mostBytes))].join("\n") };
}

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
