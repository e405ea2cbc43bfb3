import { applyHunks, around, coveredBy, widenHunks } from "./hunks.js";
import { holdsExactly, writeFiles } from "./project-files.js";
import { afterChange, expectedFiles, hunksOf } from "./scenarios.js";

/** As many lines as the server's refusals show on each side. */
const RETRY_MARGIN = 10;
const MAX_RETRIES = 4;

/** Does a scenario with no wasted call, and checks the bytes. With a `margin` it reads only near each change. */
export async function playScenario(tools, scenario, { margin, searches } = {}) {
  const { files, change, outside } = scenario;
  const agent = new ScriptedAgent(tools);
  writeFiles(tools.box, files);
  if (searches) await agent.search(files, change, margin);
  else await (margin === undefined ? agent.readWhole(Object.keys(change)) : agent.readNear(files, change, margin));
  await agent.readWhatIsMissing(files, change);

  const current = afterChange(files, outside);
  writeFiles(tools.box, current);
  let refusal = await agent.edit(files, change);
  if (refusal && outside) {
    if (tools.format.showsRows) await agent.readWhatIsMissing(current, change);
    else await agent.readNear(current, change, RETRY_MARGIN);
    refusal = await agent.edit(current, change);
  }
  if (!holdsExactly(tools.box, expectedFiles(scenario)))
    throw new Error(`${tools.format.title} did not complete "${scenario.name}". ${refusal ?? ""}`);
  return agent.turns;
}

/** Knows what to change, but takes every anchor and checksum from a reply. */
export class ScriptedAgent {
  /** For each turn of the model, its calls as `{kind, request, reply}`. */
  turns = [];
  #tools;
  #shown = new Map();

  constructor(tools) {
    this.#tools = tools;
    tools.startConversation?.();
  }

  /** Makes calls of one kind side by side, as a model does in one turn. */
  async turn(kind, inputs) {
    const calls = [];
    for (const input of inputs) {
      const name = this.#tools.format.prefix + kind;
      const { text, failed } = await this.#tools.call(name, input);
      if (failed && kind === "read") throw new Error(text);
      if (input.path) this.#takeIn(input.path, text);
      calls.push({ kind, input, request: `${name} ${JSON.stringify(input)}`, reply: text, failed });
    }
    if (calls.length > 0) this.turns.push(calls);
    return calls;
  }

  async readWhole(paths) {
    await this.#read(paths.map((path) => ({ path })));
  }

  async readNear(files, change, margin) {
    const pages = Object.entries(change).flatMap(([path, spots]) => {
      const lines = files[path];
      const windows = widenHunks(lines, hunksOf(spots, lines), (hunk) => around(coveredBy(hunk), margin, lines));
      return windows.map(({ start, count }) => ({ path, offset: start, limit: count }));
    });
    await this.#read(pages);
  }

  /** Searches for a line of each change that it has not seen yet. Where a hit comes alone, it reads around that. */
  async search(files, change, margin) {
    const { showsRows } = this.#tools.format;
    for (const [path, spots] of Object.entries(change)) {
      const lines = files[path];
      for (const span of hunksOf(spots, lines).map(coveredBy)) {
        if (this.shown(path).rows.has(span.first)) continue;
        const pattern = patternFor(lines, span);
        await this.turn("grep", [{ pattern, path, ...(showsRows && { declarations: true }) }]);
        const { first, last } = around(span, margin, lines);
        if (!showsRows) await this.#read([{ path, offset: first, limit: last - first + 1 }]);
      }
    }
  }

  /** Reads the lines to be replaced that no row has shown whole: those that were cut, or have moved away. */
  async readWhatIsMissing(files, change) {
    if (!this.#tools.format.showsRows) return;
    const pages = Object.entries(change).flatMap(([path, spots]) =>
      hunksOf(spots, files[path]).flatMap((hunk) => {
        const { first, last } = coveredBy(hunk);
        const lines = files[path].slice(first - 1, last);
        if (lines.every((line, i) => this.shown(path).rows.get(first + i)?.text === line)) return [];
        const longest = Math.max(...lines.map((line) => line.length));
        return [{ path, offset: first, limit: lines.length, ...(longest > 1000 && { max_line_length: longest }) }];
      }),
    );
    await this.#read(pages);
  }

  /** Gives the refusal's text, if there is one. */
  async edit(files, change, { isRetry } = {}) {
    const { request, batch, followsLines } = this.#tools.format;
    const entries = Object.entries(change).map(([path, spots]) => ({
      path,
      ...request({ lines: files[path], hunks: hunksOf(spots, files[path]), shown: this.shown(path), isRetry }),
    }));
    const calls = await this.turn("edit", batch && entries.length > 1 ? [batch(entries)] : entries);
    const refusal = calls.find(({ failed }) => failed)?.reply;
    if (followsLines && !refusal)
      for (const [path, spots] of Object.entries(change)) this.#follow(path, files[path], hunksOf(spots, files[path]));
    return refusal;
  }

  /** Each retry uses the rows of the refusal before it. */
  async editWithRetries(files, change) {
    let refusal = await this.edit(files, change);
    for (let retry = 0; refusal && retry < MAX_RETRIES; retry++)
      refusal = await this.edit(files, change, { isRetry: true });
    return refusal;
  }

  shown(path) {
    if (!this.#shown.has(path)) this.#shown.set(path, { rows: new Map(), checksum: undefined });
    return this.#shown.get(path);
  }

  async #read(pages) {
    if (pages.length === 0) return;
    await this.#read((await this.turn("read", pages)).flatMap(remainderOf));
  }

  /** Rows keep their anchors as the agent's own edit moves them. The lines that it wrote have none. */
  #follow(path, lines, hunks) {
    const shown = this.shown(path);
    const written = hunks.map((hunk) => ({ ...hunk, lines: hunk.lines.map((text) => ({ text })) }));
    const rows = applyHunks(
      lines.map((_, i) => shown.rows.get(i + 1)),
      written,
    );
    shown.rows = new Map(rows.flatMap((row, i) => (row ? [[i + 1, row]] : [])));
  }

  #takeIn(path, reply) {
    const shown = this.shown(path);
    shown.checksum = /^checksum:(\S+)/m.exec(reply)?.[1] ?? shown.checksum;
    for (const row of reply.split("\n")) {
      const [, anchor, line, text] = /^((\d+)(?::[0-9a-f]{3})?)[|│\t](.*)/s.exec(row) ?? [];
      if (anchor) shown.rows.set(Number(line), { anchor, text });
    }
  }
}

/** The start of the line at or beside the span that occurs least often. */
function patternFor(lines, span) {
  const { first, last } = around(span, 2, lines);
  const occurrences = (text) => lines.filter((line) => line.includes(text)).length;
  const texts = lines.slice(first - 1, last).map((line) => line.trim().slice(0, 40));
  const [rarest] = texts.toSorted((a, b) => occurrences(a) - occurrences(b));
  return rarest.replaceAll(/[\\^$.*+?()[\]{}|]/g, "\\$&") || "^";
}

/** The request for what a page left out, if anything. */
function remainderOf({ input, reply }) {
  const next = Number(/^\[.*Continue with offset (\d+)\.\]$/m.exec(reply)?.[1]);
  if (!next) return [];
  if (input.limit === undefined) return [{ ...input, offset: next }];
  const limit = input.offset + input.limit - next;
  return limit > 0 ? [{ ...input, offset: next, limit }] : [];
}
