import { parseArgs } from "node:util";
import { FORMATS } from "./formats.js";
import { runLive } from "./live-run.js";
import { count, ratio, resultsFile, saveResults, sum, table } from "./output.js";
import { PROVIDERS } from "./providers.js";
import { SCENARIOS } from "./scenarios.js";

const KEY_VARIABLE = "HASHLINE_BENCH_KEY";
const USAGE = `Usage: live --provider ${Object.keys(PROVIDERS).join("|")} --endpoint URL --model NAME
  [--format NAME]... [--scenario NAME]... [--runs N] [--max-turns N] [--results FILE], with the key in ${KEY_VARIABLE}`;
const DEFAULT_FORMATS = ["replace", "anchors", "numbered", "checksum"];
/** The formats that get a verdict, as it names them. */
const JUDGED = { anchors: "hashed anchors", numbered: "numbered anchors" };

/** Has a model do each scenario in each format, and compares success and the provider's token counts. */
export default async function live(args) {
  const { results: file, ...configuration } = parseConfiguration(args);
  const { provider, endpoint, model, maxTurns } = configuration;
  const key = process.env[KEY_VARIABLE] || undefined;
  if (!key && !PROVIDERS[provider].keyIsOptional) throw new Error(`Put the key in ${KEY_VARIABLE}.`);
  const caller = {
    ...PROVIDERS[provider],
    model: PROVIDERS[provider].model({ baseURL: endpoint, apiKey: key }, model),
    maxTurns,
  };

  const runs = [];
  for (const { format, scenario } of scheduleOf(configuration)) {
    const run = await runLive(caller, FORMATS[format], scenario).catch((error) => {
      // Providers quote a key that they reject.
      const reason = key ? error.message.replaceAll(key, "[key]") : error.message;
      const kept = runs.length > 0 ? ` The runs before it are in ${file}` : "";
      throw new Error(`"${scenario.name}" with ${format} failed: ${reason}${kept}`);
    });
    runs.push({ format, scenario: scenario.name, ...run });
    saveResults(file, { configuration, runs });
  }
  console.log(`${liveReport(runs)}\n\nThe configuration and transcripts are in ${file}`);
}

/** Formats take turns, so that a provider's bad hour falls on all alike. */
function scheduleOf({ formats, scenarios, runs }) {
  const round = SCENARIOS.filter(({ name }) => scenarios.includes(name)).flatMap((scenario) =>
    formats.map((format) => ({ format, scenario })),
  );
  return Array.from({ length: runs }, () => round).flat();
}

function parseConfiguration(args) {
  const [one, many] = [{ type: "string" }, { type: "string", multiple: true }];
  const options = { provider: one, endpoint: one, model: one, format: many, scenario: many, runs: one, results: one };
  const { values } = parseArgs({ args, options: { ...options, "max-turns": one } });
  if (!values.provider || !values.endpoint || !values.model) throw new Error(USAGE);
  const scenarioNames = SCENARIOS.map(({ name }) => name);
  return {
    provider: oneOf("provider", values.provider, Object.keys(PROVIDERS)),
    endpoint: endpointOf(values.endpoint),
    model: values.model,
    formats: [...new Set(values.format ?? DEFAULT_FORMATS)].map((name) => oneOf("format", name, Object.keys(FORMATS))),
    scenarios: (values.scenario ?? scenarioNames).map((name) => oneOf("scenario", name, scenarioNames)),
    runs: positive("runs", values.runs ?? "3"),
    maxTurns: positive("max-turns", values["max-turns"] ?? "12"),
    results: values.results ?? resultsFile("live"),
  };
}

function oneOf(option, value, choices) {
  if (!choices.includes(value)) throw new Error(`--${option} must be one of "${choices.join('", "')}".`);
  return value;
}

function positive(option, value) {
  if (!/^[1-9]\d*$/.test(value)) throw new Error(`--${option} must be a whole number, 1 or more.`);
  return Number(value);
}

/** The endpoint goes into the results file, so it may not carry a secret. */
function endpointOf(text) {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!/^https?:$/.test(url?.protocol) || url.username || url.password || url.search)
    throw new Error("--endpoint must be an http or https URL with no credentials or query.");
  return text;
}

export function liveReport(runs) {
  const totals = [...new Set(runs.map(({ format }) => format))].map((format) => totalsOf(format, runs));
  const tokens = (number) => (number === null ? "not reported" : count(number));
  const rows = totals.map((each) => [
    FORMATS[each.format].title,
    ...[each.runs, each.firstAttempt, each.success, each.retries].map(count),
    ...[each.inputTokens, each.outputTokens].map(tokens),
  ]);
  const header = ["Format", "Runs", "Right at once", "Right in the end", "Retries", "Input tokens", "Output tokens"];
  const baselines = totals.filter(({ format }) => format.startsWith("replace"));
  const verdicts = totals
    .filter(({ format }) => Object.hasOwn(JUDGED, format))
    .flatMap((anchors) => baselines.map((baseline) => verdict(anchors, baseline)));
  return [table(header, rows), ...verdicts].join("\n\n");
}

function totalsOf(format, allRuns) {
  const runs = allRuns.filter((run) => run.format === format);
  const total = (key) => (runs.some((run) => run[key] === null) ? null : sum(runs, (run) => Number(run[key])));
  const keys = ["firstAttempt", "success", "retries", "inputTokens", "outputTokens"];
  return { format, runs: runs.length, ...Object.fromEntries(keys.map((key) => [key, total(key)])) };
}

function verdict(anchors, baseline) {
  const rate = (key, name) =>
    `${anchors[key] >= baseline[key] ? "kept" : "did not keep"} the ${name} success rate (${anchors[key]} against ${baseline[key]} of ${anchors.runs})`;
  const success = `Against "${FORMATS[baseline.format].title}", ${JUDGED[anchors.format]} ${rate("firstAttempt", "first-attempt")} and ${rate("success", "final")}.`;
  const counts = [anchors, baseline].flatMap(({ inputTokens, outputTokens }) => [inputTokens, outputTokens]);
  if (!counts.every(Boolean)) return `${success} The provider did not count tokens.`;
  const [ours, theirs] = [anchors, baseline].map(({ inputTokens, outputTokens }) => inputTokens + outputTokens);
  const output = ratio(anchors.outputTokens, baseline.outputTokens);
  return `${success} They ${ours < theirs ? "saved" : "did not save"} tokens: ${ratio(ours, theirs)} in all, ${output} of output.`;
}
