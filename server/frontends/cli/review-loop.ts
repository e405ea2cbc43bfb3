import type { PersonsAnswer } from "../../requests/persons.ts";
import { counted, escaped } from "../../review/labels.ts";
import type { Row, Target } from "../../review/rows.ts";
import { Refusal } from "../../text/refusal.ts";
import { print, rowText, styled } from "./output.ts";
import { type Person, sentence } from "./person.ts";

/** One question: a hunk, or a whole group or folded file until it is split. */
interface Step {
  readonly key: string;
  /** The section and the file that it is in. */
  readonly headings: readonly Row[];
  readonly rows: Row[];
  readonly target: Target;
  readonly isWhole: boolean;
}

const KEYS = {
  y: "keep",
  r: "revert",
  a: "stage, as git add does, and keep",
  n: "skip",
  b: "back to the one skipped last",
  s: "split: choose some lines, or go through a group or a folded file",
  f: "keep this and the rest of its file",
  c: "comment",
  S: "send your comments to the agent",
  u: "take back your last keep, revert or stage",
  q: "quit",
};
const HOW = { restore: 'u or "hashline-lsp restore"', force: '"hashline-lsp revert --typed"' };

/** Goes through the view as `git add -p` does. It asks for the view again after each answer, so it never acts on old text. */
export class ReviewLoop {
  private readonly person: Person;
  private readonly params: Record<string, unknown>;
  private skipped: string[] = [];
  private readonly opened = new Set<string>();
  /** Each keep, revert or stage: its worktree, and the steps that it put behind us. */
  private readonly settled: { checkout: string | undefined; keys: string[] }[] = [];
  private hasDrafts = false;

  constructor(person: Person, params: Record<string, unknown>) {
    this.person = person;
    this.params = params;
  }

  async run(): Promise<object> {
    for (;;) {
      const view = (await this.person.ask("view", this.params)).result;
      const steps = stepsOf(view, this.opened);
      const isSkipped = new Set(this.skipped);
      const left = steps.filter(({ key }) => !isSkipped.has(key));
      if (left.length === 0 || !(await this.goOn(left, steps.length))) {
        if (left.length === 0) await this.offerToSend();
        const count = this.isOfPending ? "" : `; ${counted(this.skipped.length)} gone through`;
        print(process.stdout, sentence(`${view.title}${count}`));
        return {};
      }
    }
  }

  /** A turn or a range still shows a change once it is kept. */
  private get isOfPending(): boolean {
    return (this.params["turn"] ?? this.params["range"]) === undefined;
  }

  /** False if the person has had enough. */
  private async goOn(left: readonly Step[], count: number): Promise<boolean> {
    const step = left[0]!;
    process.stdout.write(`\n${[...step.headings, ...step.rows].map(rowText).join("\n")}\n`);
    for (;;) {
      const { length } = step.target.picks;
      const what = length > 1 ? `these ${length} changes` : "this change";
      const question = `(${count - left.length + 1}/${count}) Keep ${what} [${Object.keys(KEYS).join()},?]?`;
      const key = await this.person.keyboard.key(question);
      if (key === undefined || key === "q") return false;
      if (!Object.hasOwn(KEYS, key)) {
        print(
          process.stdout,
          Object.entries(KEYS)
            .map((each) => each.join("  "))
            .join("\n"),
        );
        continue;
      }
      await this.attempt(() => this.answer(key, step, left));
      return true;
    }
  }

  private async answer(key: string, step: Step, left: readonly Step[]): Promise<void> {
    const { checkout } = step.target;
    if (key === "n") this.skipped.push(step.key);
    else if (key === "b") this.skipped.pop();
    else if (key === "s" && step.isWhole) this.opened.add(step.key);
    else if (key === "s") await this.split(step);
    else if (key === "c") await this.comment(step.target);
    else if (key === "S") await this.send();
    else if (key === "u") await this.restore(checkout);
    else {
      const isOfFile = ({ target: { uri } }: Step): boolean => uri !== undefined && uri === step.target.uri;
      const steps = key === "f" ? [step, ...left.slice(1).filter(isOfFile)] : [step];
      const isDone = await this.settle(
        key,
        steps.flatMap(({ target }) => target.picks),
        step,
      );
      const keys = this.isOfPending || key === "r" ? [] : steps.map((each) => each.key);
      if (!isDone) return;
      this.settled.push({ checkout, keys });
      this.skipped.push(...keys);
    }
  }

  private async restore(here: string | undefined): Promise<void> {
    const { checkout = here, keys = [] } = this.settled.at(-1) ?? {};
    tell(await this.person.ask("restore", { checkout }));
    this.settled.pop();
    this.skipped = this.skipped.filter((key) => !keys.includes(key));
  }

  private async settle(
    key: string,
    picks: readonly string[],
    { target: { checkout }, isWhole }: Step,
  ): Promise<boolean> {
    const { person } = this;
    const { turn, range, conversation } = this.params;
    const choice = { picks, checkout, turn, range, conversation };
    if (key !== "r") return tell(await person.ask(key === "a" ? "stage" : "keep", choice));

    const params = { ...choice, typed: "skip", uncertain: false };
    const preview = (await person.ask("revert", { ...params, dry_run: true })).result;
    if (await person.takesUncertain(preview.uncertain)) params.uncertain = true;
    else if (preview.skipped > 0 && !isWhole) {
      if (!(await person.keyboard.confirms("It has been changed since. Revert it all the same?"))) return false;
      params.typed = "revert";
    }
    const answer = await person.ask("revert", { ...params, unless_deleting: true });
    const doomed = answer.result.would_delete;
    if (!doomed) return tell(answer);
    return (
      (await person.keyboard.confirms(`Delete ${escaped(doomed.join(", "))}?`)) &&
      tell(await person.ask("revert", params))
    );
  }

  private async split(step: Step): Promise<void> {
    const rows = step.rows.filter(({ kind, pick }) => pick && kind !== "hunk");
    if (rows.length < 2) return print(process.stdout, "It cannot be split.");
    process.stdout.write(rows.map((row, i) => `${styled(String(i + 1).padStart(4), "2")} ${rowText(row)}\n`).join(""));
    const given = (await this.person.keyboard.line("Which lines, such as 1-3,5?")) ?? "";
    const spans = given
      .split(/[ ,]+/)
      .filter(Boolean)
      .map((each) => each.split("-").map(Number));
    const isThere = (n: number): boolean => rows[n - 1] !== undefined;
    if (spans.length === 0 || !spans.flat().every(isThere)) return print(process.stdout, "No lines were chosen.");
    const chosen = rows.filter((_, i) => spans.some(([first, last = first]) => first! <= i + 1 && i + 1 <= last!));
    const key = await this.person.keyboard.key(`Keep ${counted(chosen.length, "line")} [y,r,a,n]?`);
    const picks = chosen.map(({ pick }) => pick!);
    if ((key === "y" || key === "r" || key === "a") && (await this.settle(key, picks, step)))
      this.settled.push({ checkout: step.target.checkout, keys: [] });
  }

  private async comment({ uri, lines }: Target): Promise<void> {
    if (!uri) return print(process.stdout, "A comment is on one file. Split the group first.");
    const text = await this.person.keyboard.line("Comment for the agent:");
    if (!text?.trim()) return;
    tell(await this.person.ask("comment", { path: uri, lines, text }));
    this.hasDrafts = true;
  }

  private async send(): Promise<void> {
    const text = await this.person.keyboard.line("Message, if any:");
    if (text === undefined) return;
    let answer = await this.person.ask("send", { text });
    const { conversations } = answer.result;
    if (conversations) {
      print(process.stdout, conversations.map(({ label }, i) => `${i + 1}  ${label}`).join("\n"));
      const picked = conversations[Number(await this.person.keyboard.line("To which one?")) - 1];
      if (!picked) return;
      answer = await this.person.ask("send", { text, conversation: picked.conversation });
    }
    tell(answer);
    this.hasDrafts = false;
  }

  private async offerToSend(): Promise<void> {
    if (this.hasDrafts && (await this.person.keyboard.confirms("Send your comments to the agent now?")))
      await this.attempt(() => this.send());
  }

  /** A refusal does not end the review. */
  private async attempt(work: () => Promise<void>): Promise<void> {
    try {
      await work();
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      process.stdout.write(`${styled(escaped(error.message), "31")}\n`);
    }
  }
}

function tell({ summary }: PersonsAnswer<object>): true {
  const line = summary(HOW);
  if (line) print(process.stdout, sentence(line));
  return true;
}

function stepsOf(
  { rows, targets }: { rows: readonly Row[]; targets: readonly Target[] },
  opened: ReadonlySet<string>,
): Step[] {
  const steps: Step[] = [];
  let [section, file] = [[] as Row[], [] as Row[]];
  let within: "file" | "hunk" | "group" | "fold" = "file";
  for (const row of rows) {
    const target = targets[row.target]!;
    const key = `${target.checkout} ${row.kind === "hunk" ? target.picks[0] : (target.group ?? target.uri)}`;
    if (row.kind === "turn") section = [row];
    else if (row.kind === "file" && (target.group ?? row.folded) && !opened.has(key)) {
      // A group has a second heading, over the changes that it does not show.
      if (target.group && row.folded) steps.at(-1)!.rows.push(row);
      else steps.push({ key, headings: section, rows: [row], target, isWhole: true });
      within = row.folded ? "fold" : "group";
    } else if (row.kind === "file") [file, within] = [target.group ? [] : [row], "file"];
    else if (row.kind === "hunk" && (within === "file" || within === "hunk")) {
      steps.push({ key, headings: [...section, ...file], rows: [row], target, isWhole: false });
      within = "hunk";
    } else if (within !== "fold") (within === "file" ? file : steps.at(-1)!.rows).push(row);
  }
  return steps;
}
