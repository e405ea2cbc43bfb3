import { at, refusal } from "./rows.js";

/** Lines that repeat, and two that differ but share a hash. */
const BODY = ["  return null;", "", "const b = 2;", "const b = 3;", "  }", "  go();"];

const pick = (list, n) => list[n % list.length];
const idsOf = (lines) => lines.map(({ id }) => id);

/** The model no longer knows which line is which, so the run ends. */
export class LandedOnTwin extends Error {}

/**
 * One file whose every line has a true identity, a person who changes it, and callers who know only what replies have
 * shown them. Each accepted call must do exactly what its caller meant, to the very lines that it saw.
 */
export class GuardModel {
  lines = [];
  #serial = 0;
  #isOpen = false;
  #earlier = [];
  #forks = { one: 0, two: 0 };
  /** For each caller: the latest row at each number, the lines that it placed itself, and how to undo its last call. */
  #callers = new Map(["one", "two"].map((name) => [name, { name, rows: new Map(), own: new Set(), undo: undefined }]));

  constructor({ editor, box, name, format, ending, counts }) {
    Object.assign(this, { editor, box, name, format, ending, counts });
    this.#put(Array.from({ length: 5 }, (_, i) => this.#newFunction(i % 3)).flat());
  }

  person({ how, a, b }) {
    const { lines } = this;
    const starts = lines.flatMap(({ text }, i) => (text.startsWith("function") || i === 0 ? [i] : []));
    const blocks = starts.map((start, i) => lines.slice(start, starts[i + 1]));
    const [i, k, where] = [a % blocks.length, b % blocks.length, a % lines.length];
    const changed = {
      type: () => lines.with(where, this.#line(`${lines[where].text} // ${this.#unique()}`)),
      insert: () => lines.toSpliced(where, 0, this.#line(`// ${this.#unique()}`)),
      delete: () =>
        lines.length > 12 && !lines[where].text.startsWith("function") ? lines.toSpliced(where, 1) : lines,
      swap: () => blocks.with(i, blocks[k]).with(k, blocks[i]).flat(),
      move: () => blocks.toSpliced(i, 1).toSpliced(k, 0, blocks[i]).flat(),
      add: () => blocks.toSpliced(i, 0, this.#newFunction(b % 3)).flat(),
      undo: () => this.#earlier,
    }[how]();
    if (changed.length > 0) this.#put(changed);
  }

  /** The model's memory outlives the server's. */
  restart() {
    this.editor.restart();
    for (const caller of this.#callers.values()) caller.life = Symbol("life");
  }

  /** The other caller goes on from this one's memory, under a name that the server has never heard. */
  fork({ caller: name }) {
    const { rows, own } = this.#callers.get(name);
    const other = name === "one" ? "two" : "one";
    this.#forks[other]++;
    this.#callers.set(other, { name: other, rows: new Map(rows), own: new Set(own), life: Symbol("life") });
  }

  async openOrClose() {
    if (this.#isOpen) {
      this.editor.save(this.name);
      this.editor.close(this.name);
    } else this.editor.open(this.name);
    this.#isOpen = !this.#isOpen;
    await this.editor.settle();
  }

  async read({ caller, a, b }) {
    const page = b % 2 ? { offset: 1 + (a % this.lines.length), limit: 1 + (b % 15) } : {};
    this.#learn(caller, this.#rowsIn(await this.editor.read(this.name, { ...this.#as(caller), ...page })));
  }

  async grep({ caller, a }) {
    const options = { ...this.#as(caller), path: this.name, literal: true, context: a % 2 };
    this.#learn(caller, this.#rowsIn(await this.editor.grep(pick(["return", "}", "const b"], a), options)));
  }

  /** All of a turn's calls are written before any reply is seen. */
  async turn({ caller: name, wishes }) {
    const caller = this.#callers.get(name);
    const taken = new Set();
    const calls = wishes.flatMap((wish) => this.#write(caller, wish, taken) ?? []);
    const replies = [];
    for (const call of calls) replies.push(await this.#send(caller, call));
    for (const { rows } of replies) this.#learn(name, rows);
    if (calls.length === 1 && !replies[0].accepted) await this.#retry(caller, calls[0], replies[0].rows);
  }

  async undo({ caller: name }) {
    const caller = this.#callers.get(name);
    const { undo } = caller;
    if (!undo) return;
    caller.undo = undefined;
    const start = idsOf(this.lines).indexOf(undo.written.id);
    const { accepted, content } = await refusal(this.editor.undo(this.#as(name)));
    if (accepted) {
      expect(start).not.toBe(-1);
      this.#earlier = this.lines;
      this.lines = this.lines.toSpliced(start, 1, ...undo.replaced);
      for (const { id } of undo.replaced) caller.own.add(id);
      this.counts.undone++;
    }
    this.#expectText();
    this.#learn(name, this.#rowsIn(accepted?.files[0] ?? { content }));
  }

  #write(caller, { how, a, b, c }, taken) {
    const rangeAt = (n, most) => {
      const rows = [pick([...caller.rows.values()], n)];
      for (let next; rows[0] && rows.length <= most; rows.push(next)) {
        next = caller.rows.get(rows.at(-1).number + 1);
        if (next?.reply !== rows[0].reply) break;
      }
      // Two calls about one line are the caller's own contradiction.
      const places = rows.map((row) => idsOf(this.lines).indexOf(row?.id)).filter((index) => index >= 0);
      const between = this.lines.slice(Math.min(...places), Math.max(...places) + 1);
      const keys = rows[0] ? [...rows, ...between].flatMap(({ id, number }) => [`#${id}`, number ?? []].flat()) : [];
      if (keys.length === 0 || keys.some((key) => taken.has(key))) return undefined;
      for (const key of keys) taken.add(key);
      return rows;
    };
    const rows = rangeAt(a, how === "insert" ? 0 : b % 5);
    const target = how === "move" ? rangeAt(c, 0) : [];
    if (!rows || !target || (how !== "insert" && this.lines.length < 15)) return undefined;
    return { how, rows, target: target[0], written: this.#line(`// ${this.#unique()}`) };
  }

  #opsOf({ how, rows, target, written: { text } }) {
    const anchor = ({ number, text: shown }) =>
      this.format ? `${number} ${shown.trim().slice(0, 13)}` : at(number, shown);
    const [start, end] = [anchor(rows[0]), anchor(rows.at(-1))];
    if (how === "insert") return [{ op: "insert_after", start, text }];
    if (how !== "move") return [{ start, end, text: how === "delete" ? "" : text }];
    const copy = { op: "insert_after", start: anchor(target), from: start, from_end: end };
    return this.format ? [{ ...copy, move: true }] : [copy, { start, end, text: "" }];
  }

  /** The text that the call means, or nothing if its lines are no longer as the caller knew them. */
  #meant(caller, { how, rows, target, written }) {
    const ids = idsOf(this.lines);
    const [first, last] = [ids.indexOf(rows[0].id), ids.indexOf(rows.at(-1).id)];
    const covered = this.lines.slice(first, last + 1);
    const isKnown = ({ id }) =>
      caller.own.has(id) || idsOf(rows).includes(id) || [...caller.rows.values()].some((row) => row.id === id);
    if (first < 0 || last < first || !covered.every(isKnown)) return undefined;
    if (how === "insert") return { lines: this.lines.toSpliced(first + 1, 0, written), replaced: [] };
    const rest = this.lines.toSpliced(first, covered.length, ...(how === "replace" ? [written] : []));
    if (how !== "move") return { lines: rest, replaced: covered };
    const after = idsOf(rest).indexOf(target.id);
    return after < 0 ? undefined : { lines: rest.toSpliced(after + 1, 0, ...covered), replaced: covered };
  }

  async #send(caller, call) {
    const meant = this.#meant(caller, call);
    // Only a numbered anchor follows its line. Rows from before a restart or fork may always be refused once.
    const holds = ({ id, number, life }) => life === caller.life && (this.format || this.lines[number - 1]?.id === id);
    const isValid = meant && [call.rows[0], call.rows.at(-1), ...(call.target ? [call.target] : [])].every(holds);
    const { accepted, code, content, message } = await refusal(
      this.editor.edit(this.name, this.#opsOf(call), this.#as(caller.name)),
    );
    if (accepted && (!meant || this.#actual() !== this.#text(meant.lines))) throw this.#misplaced(caller, call);
    if (accepted) {
      if (accepted.status === "applied") {
        [this.#earlier, this.lines] = [this.lines, meant.lines];
        for (const { id } of call.how === "move" ? meant.replaced : [call.written]) caller.own.add(id);
        caller.undo = ["insert", "replace"].includes(call.how) ? { ...call, ...meant } : undefined;
      }
    } else expect(["E_STALE_ANCHOR", "E_AMBIGUOUS", "E_BAD_RANGE", "E_EDIT_CONFLICT"]).toContain(code);
    this.#expectText();
    this.counts[accepted ? "accepted" : "refused"]++;
    if (isValid) this.counts.valid?.push(accepted ? undefined : message);
    return { accepted, rows: this.#rowsIn(accepted ?? { content }) };
  }

  /** Two texts cannot always tell which of two twins went. But a call may never land on text that its caller did not see. */
  #misplaced(caller, call) {
    const twinsOf = (row) => this.lines.filter(({ text }) => text === row?.text);
    const [first, last] = [call.rows[0], call.rows.at(-1)];
    const seen = new Set(call.rows.map(({ text }) => text));
    const lenient = {
      ...caller,
      own: new Set([...caller.own, ...idsOf(this.lines.filter(({ text }) => seen.has(text)))]),
    };
    const readings = twinsOf(first).flatMap((start) =>
      twinsOf(last).flatMap((end) =>
        (call.target ? twinsOf(call.target) : [undefined]).map((target) => ({ ...call, rows: [start, end], target })),
      ),
    );
    expect(readings.map((reading) => this.#meant(lenient, reading)?.lines ?? []).map(this.#text)).toContain(
      this.#actual(),
    );
    return new LandedOnTwin();
  }

  /** If the refusal shows that the lines are all still there, their new anchors must get through. */
  async #retry(caller, call, shown) {
    const rows = call.rows.map(({ id }) => shown.find((row) => row.id === id));
    if (call.target || !rows.every((row, i) => row && row.number === rows[0].number + i)) return;
    this.editor.nextBatch?.();
    const { accepted, rows: fresh } = await this.#send(caller, { ...call, rows });
    this.counts[accepted ? "retried" : "refusedTwice"]++;
    this.#learn(caller.name, fresh);
  }

  #rowsIn({ content = "" }) {
    const reply = Symbol("reply");
    return [...content.matchAll(/^(\d+)(?:\t|:\w{3}\|)/gm)].map(([, number]) => ({
      ...this.lines[number - 1],
      number: Number(number),
      reply,
    }));
  }

  #learn(name, rows) {
    const caller = this.#callers.get(name);
    for (const row of rows) caller.rows.set(row.number, { ...row, life: caller.life });
  }

  #expectText() {
    expect(this.#actual()).toBe(this.#text());
  }

  #put(lines) {
    [this.#earlier, this.lines] = [this.lines, lines];
    if (this.#isOpen) this.editor.type(this.name, this.#text());
    else this.box.write(this.name, this.#text());
  }

  #actual = () => (this.#isOpen ? this.editor.text(this.name) : this.box.text(this.name));
  #text = (lines = this.lines) => lines.map(({ text }) => text + this.ending).join("");
  #as = (caller) => ({ caller: `${caller} ${this.#forks[caller]} in ${this.name}`, format: this.format });
  #unique = () => String(++this.#serial).padStart(4, "0");
  #line = (text) => ({ id: this.#unique(), text });
  #newFunction = (kind) =>
    [`function ${this.#unique()}() {`, ...BODY.slice(kind, kind + 3 + (kind % 2)), "}"].map(this.#line);
}
