import { countTokens as cl100k } from "gpt-tokenizer/encoding/cl100k_base";
import { countTokens as o200k } from "gpt-tokenizer/encoding/o200k_base";
import { countTokens as p50k } from "gpt-tokenizer/encoding/p50k_base";
import { sum } from "./output.js";

const ENCODINGS = { o200k, cl100k, p50k };
export const ENCODING_NAMES = Object.keys(ENCODINGS);
/** A file may spell a special token, which is then ordinary text. */
const AS_TEXT = { disallowedSpecial: new Set() };

/** What a conversation costs in one encoding. `written` is the model's part of it, and `resent` adds the history that each turn sends again. */
export function tokensOf({ instructions, definitions }, turns, encoding = "o200k") {
  const tokens = (text) => ENCODINGS[encoding](text, AS_TEXT);
  const cost = { definitions: tokens(instructions + JSON.stringify(definitions)), read: 0, request: 0, reply: 0 };
  const soFar = () => cost.definitions + cost.read + cost.request + cost.reply;
  let [written, resent] = [0, 0];
  for (const calls of turns) {
    resent += soFar();
    for (const { kind, request, reply } of calls) {
      const [sent, received] = [tokens(request), tokens(reply)];
      const looks = kind === "read" || kind === "grep";
      cost[looks ? "read" : "request"] += sent;
      cost[looks ? "read" : "reply"] += received;
      written += sent;
      resent += sent;
    }
  }
  // The last replies are input to one more turn, in which the model says that it is done.
  return { ...cost, total: soFar(), written, resent: resent + soFar(), turns: turns.length };
}

export const addCosts = (costs) =>
  Object.fromEntries(Object.keys(costs[0]).map((key) => [key, sum(costs, (cost) => cost[key])]));
