import path from "node:path";
import { isDeepStrictEqual } from "node:util";
import { holdsExactly, writeFiles } from "./project-files.js";
import { ScriptedAgent } from "./scripted-agent.js";

export const SERIES_LENGTH = 5;

/** Runs of revisions of one file, oldest first, each starting from the text that the one before left. None overlap. */
export function seriesOf(revisions) {
  const [growing, complete] = [new Map(), []];
  for (const revision of revisions.toReversed()) {
    const earlier = growing.get(revision.path) ?? [];
    const series = isDeepStrictEqual(earlier.at(-1)?.after, revision.before) ? [...earlier, revision] : [revision];
    if (series.length === SERIES_LENGTH) complete.push(series);
    growing.set(revision.path, series.length < SERIES_LENGTH ? series : []);
  }
  return complete;
}

/** Reads the file once, then makes each revision in a turn of its own, and checks the bytes after each. */
export async function playSeries(tools, series) {
  const name = path.posix.basename(series[0].path);
  const agent = new ScriptedAgent(tools);
  writeFiles(tools.box, { [name]: series[0].before });
  await agent.readWhole([name]);
  for (const { commit, before, after, hunks } of series) {
    const [files, change] = [{ [name]: before }, { [name]: hunks.map((hunk) => () => hunk) }];
    await agent.readWhatIsMissing(files, change);
    const refusal = await agent.editWithRetries(files, change);
    if (!holdsExactly(tools.box, { [name]: after }))
      throw new Error(`${tools.format.title} did not complete ${name} in ${commit}, in a series. ${refusal ?? ""}`);
  }
  return agent.turns;
}
