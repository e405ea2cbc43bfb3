import { generateText, jsonSchema, stepCountIs } from "ai";
import { withTools } from "./formats.js";
import { holdsExactly, writeFiles } from "./project-files.js";
import { afterChange, expectedFiles } from "./scenarios.js";

const SYSTEM =
  "You edit files in a project with the tools given. Make exactly the change asked for, all in one turn, and keep any change that someone else makes. Then say that you are done.";
const TURN_TIMEOUT_MS = 600_000;

const isWriting = (toolName) => !/(read|grep|inspect)$/.test(toolName);

/**
 * One model, one format, one scenario, in a new project. An attempt is a turn that calls a writing tool, even with
 * arguments that do not parse. It succeeds if every file then has exactly the expected bytes.
 */
export function runLive({ model, callOptions, toolOptions, maxTurns }, format, scenario) {
  return withTools(format, async (tools) => {
    const expected = expectedFiles(scenario);
    const attempts = [];
    writeFiles(tools.box, scenario.files);
    const system = `${SYSTEM} ${tools.instructions}`.trim();
    const { steps } = await generateText({
      ...callOptions,
      model,
      system,
      prompt: scenario.prompt,
      tools: modelTools(tools, scenario, toolOptions),
      stopWhen: stepCountIs(maxTurns),
      timeout: { stepMs: TURN_TIMEOUT_MS },
      onStepFinish({ toolCalls }) {
        if (toolCalls.some(({ toolName }) => isWriting(toolName))) attempts.push(holdsExactly(tools.box, expected));
      },
    });
    const success = holdsExactly(tools.box, expected);
    return {
      success,
      firstAttempt: success && attempts[0] === true,
      retries: Math.max(0, attempts.length - 1),
      inputTokens: reported(steps, "inputTokens"),
      outputTokens: reported(steps, "outputTokens"),
      transcript: {
        system,
        prompt: scenario.prompt,
        turns: steps.map(({ content, usage, finishReason }) => ({ content, usage, finishReason })),
      },
    };
  });
}

function modelTools({ box, definitions, call }, { files, outside }, toolOptions) {
  let outsidePending = outside !== undefined;
  let queue = Promise.resolve();
  async function execute(name, input) {
    if (outsidePending && isWriting(name)) {
      outsidePending = false;
      writeFiles(box, afterChange(files, outside));
    }
    return (await call(name, input)).text;
  }
  return Object.fromEntries(
    definitions.map(({ name, description, inputSchema }) => [
      name,
      {
        ...toolOptions,
        description,
        inputSchema: jsonSchema(inputSchema),
        // The library starts a turn's calls together; in order, a run can be repeated.
        execute(input) {
          const reply = queue.then(() => execute(name, input));
          queue = reply.catch(() => {});
          return reply;
        },
      },
    ]),
  );
}

/** Null where the provider left a count out, as some local servers do. */
function reported(steps, key) {
  const counts = steps.map(({ usage }) => usage[key]);
  return counts.every(Number.isFinite) ? counts.reduce((a, b) => a + b) : null;
}
