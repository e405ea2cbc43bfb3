import { Refusal } from "../text/refusal.ts";
import type { ImageResult } from "../changes/results.ts";
import type { Service } from "./service.ts";
import { type Call, dispatch, METHODS } from "./table.ts";
import { refusalText, replyText } from "./reply-text.ts";

export interface ToolReply {
  text: string;
  is_error: boolean;
  image?: ImageResult["image"];
}

/** Runs a tool by its name in `hashline/tools`, and words the outcome for a model. A refusal is a reply too. */
export async function callTool(
  service: Service,
  { name, ...call }: Omit<Call, "method"> & { name: string },
): Promise<ToolReply> {
  try {
    const method = METHODS.find((each) => `hashline_${each}` === name);
    if (!method)
      throw new Refusal(
        "E_BAD_SHAPE",
        `There is no such tool. The tools are ${METHODS.map((each) => `hashline_${each}`).join(", ")}.`,
      );
    const result = await dispatch(service, { ...call, method });
    return {
      text: replyText(result),
      is_error: "success" in result && !result.success,
      image: "image" in result ? result.image : undefined,
    };
  } catch (error) {
    if (error instanceof Refusal) return { text: refusalText(error), is_error: true };
    throw error;
  }
}
