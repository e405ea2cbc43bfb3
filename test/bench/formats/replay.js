import path from "node:path";
import { parseRepositoryArguments, readHistory } from "../revisions.js";
import { FORMATS, withTools } from "./formats.js";
import { count, mark, ratio, table } from "./output.js";
import { measureSavings } from "./savings.js";
import { SCENARIOS } from "./scenarios.js";
import { playScenario } from "./scripted-agent.js";
import { playSeries, SERIES_LENGTH, seriesOf } from "./series.js";
import { addCosts, ENCODING_NAMES, tokensOf } from "./tokens.js";

const READ_MARGIN = 20;
/** Providers charge about this many times more for a token that a model writes. */
const WRITTEN_PRICE = 5;
const BASELINE = FORMATS["replace-numbered"];

/** Counts the tokens that each format needs, with no model: on the scenarios, or on a repository's revisions. */
export default async function replay(args) {
  const options = parseRepositoryArguments(args);
  if (!options.repository && args.length > 0) throw new Error("Usage: replay [REPO [--revisions N] [--include GLOB]]");
  const sections = options.repository ? await repositoryReport(options) : await scenarioReport();
  console.log(sections.join("\n\n"));
}

async function scenarioReport() {
  const results = await measureFormats(SCENARIOS);
  const cell = ({ o200k: { read, request, reply } }) => [read, request, reply].map(count).join(" + ");
  const byScenario = SCENARIOS.map(({ name }, i) => [name, ...results.map(({ costs }) => cell(costs[i]))]);
  const savings = (await measureSavings()).map(({ name, alternative, using, without }) => [
    name,
    alternative,
    ...["total", "turns", "resent"].map((key) => `${count(using[key])} / ${count(without[key])}`),
  ]);
  return [
    "Read + request + reply, in o200k tokens:",
    table(["Scenario", ...results.map(({ title }) => title)], byScenario),
    `The mean of the ${SCENARIOS.length} scenarios:`,
    meansTable(results),
    targetsTable([definitionsTarget(results)]),
    "Anchors with / without a feature, in o200k tokens:",
    table(["Job", "Without it", "Total", "Turns", "With history resent"], savings),
  ];
}

async function repositoryReport(options) {
  const { revisions, summary } = readHistory(options);
  const scenarios = revisions.map(asScenario);
  const whole = await measureFormats(scenarios);
  const searching = await measure([BASELINE, FORMATS.numbered], scenarios, (tools, scenario) =>
    playScenario(tools, scenario, { margin: READ_MARGIN, searches: true }),
  );
  const series = await measureSeries(seriesOf(revisions));
  return [
    `${summary}. The mean of a revision, reading the whole file:`,
    meansTable(whole),
    `Reading only ${READ_MARGIN} lines around each change:`,
    meansTable(await measureFormats(scenarios, { margin: READ_MARGIN })),
    "Searching for each change's place:",
    meansTable(searching),
    ...seriesSections(series),
    targetsTable([
      ratioTarget("Total with whole files read, definitions aside", 1, whole, (cost) => cost.total - cost.definitions),
      ratioTarget(
        "Total when searching, with definitions once in ten edits",
        0.65,
        searching,
        (cost) => cost.total - 0.9 * cost.definitions,
      ),
      ratioTarget("Tokens written", 0.6, whole, (cost) => cost.written),
      ratioTarget(`${SERIES_LENGTH} commits in a row, priced`, 0.75, series, priced),
      definitionsTarget(whole),
    ]),
  ];
}

export function asScenario({ commit, path: file, before, hunks }) {
  const name = path.posix.basename(file);
  return {
    name: `${file} in ${commit}`,
    files: { [name]: before },
    change: { [name]: hunks.map((hunk) => () => hunk) },
  };
}

const measureFormats = (scenarios, options) =>
  measure(Object.values(FORMATS), scenarios, (tools, scenario) => playScenario(tools, scenario, options));

/** Hashed anchors would need a second read. */
const measureSeries = (series) => measure([FORMATS.replace, BASELINE, FORMATS.numbered], series, playSeries);

/** For each format, each job's cost by encoding, and the code of every refusal. */
async function measure(formats, jobs, play) {
  const results = [];
  for (const format of formats) {
    const [costs, refusals] = [[], []];
    await withTools(format, async (tools) => {
      for (const job of jobs) {
        const turns = await play(tools, job);
        costs.push(Object.fromEntries(ENCODING_NAMES.map((name) => [name, tokensOf(tools, turns, name)])));
        for (const { failed, reply } of turns.flat()) if (failed) refusals.push(/E_\w+/.exec(reply)?.[0]);
      }
    });
    results.push({ format, title: format.title, costs, refusals });
  }
  return results;
}

const resultOf = (results, format) => results.find((result) => result.format === format);

const mean = ({ costs }, valueOf, encoding = "o200k") =>
  valueOf(addCosts(costs.map((cost) => cost[encoding]))) / costs.length;

const priced = ({ total, written }) => total + (WRITTEN_PRICE - 1) * written;

/** The parts are in o200k tokens. Ratios are to the baseline. */
function meansTable(results) {
  const compared = (result, ...figure) =>
    `${count(mean(result, ...figure))} (${ratio(mean(result, ...figure), mean(resultOf(results, BASELINE), ...figure))})`;
  const totals = ENCODING_NAMES.map((name) => `Total, ${name}`);
  return table(
    ["Format", "Definitions", "Read", "Request", "Reply", ...totals, "Written", "Priced", "With history resent"],
    results.map((result) => [
      result.title,
      ...["definitions", "read", "request", "reply"].map((key) => count(mean(result, (cost) => cost[key]))),
      ...ENCODING_NAMES.map((name) => compared(result, (cost) => cost.total, name)),
      ...[(cost) => cost.written, priced, (cost) => cost.resent].map((valueOf) => compared(result, valueOf)),
    ]),
  );
}

function seriesSections(results) {
  const { costs, refusals } = resultOf(results, FORMATS.numbered);
  if (costs.length === 0) return [];
  const byCode = [...new Set(refusals)].map((code) => `${refusals.filter((each) => each === code).length} ${code}`);
  return [
    `The mean of ${costs.length} series of ${SERIES_LENGTH} commits to one file, read once:`,
    meansTable(results),
    `Numbered edits that were refused and sent again: ${byCode.join(", ") || "none"}.`,
  ];
}

const targetsTable = (rows) =>
  [
    `"Priced" is the total with each written token counted ${WRITTEN_PRICE} times. Ratios are to "${BASELINE.title}".`,
    table(["Target for the numbered format", "Result"], rows),
  ].join("\n\n");

function ratioTarget(name, most, results, valueOf) {
  const target = `${name}: at most ${most}×`;
  if (results[0].costs.length === 0) return [target, "no such commits"];
  const [ours, theirs] = [FORMATS.numbered, BASELINE].map((format) => mean(resultOf(results, format), valueOf));
  return [target, mark(`${(ours / theirs).toFixed(3)}×`, ours <= most * theirs)];
}

function definitionsTarget(results) {
  const tokens = mean(resultOf(results, FORMATS.numbered), (cost) => cost.definitions);
  return ["Definitions and instructions: at most 1,000 tokens", mark(count(tokens), tokens <= 1000)];
}
