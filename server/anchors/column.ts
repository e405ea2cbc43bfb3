import type { Span } from "../text/span.ts";
import type { Step } from "./step.ts";

/** A number for each line of a file, and one for its end, that goes where its line goes. All zeros take no memory. */
export class Column {
  private values: Uint32Array | undefined;
  private size = 1;

  get bytesHeld(): number {
    return this.values?.byteLength ?? 0;
  }

  at(line: number): number {
    return this.values?.[line - 1] ?? 0;
  }

  set(line: number, value: number): void {
    (this.values ??= new Uint32Array(this.size))[line - 1] = value;
  }

  setAll({ start, end }: Span, value: number): void {
    if (end - start === 1) this.set(start, value);
    else (this.values ??= new Uint32Array(this.size)).fill(value, start - 1, end - 1);
  }

  lineWith(value: number): number | undefined {
    return (this.values?.indexOf(value) ?? -1) + 1 || undefined;
  }

  linesWithAny(bits: number): number[] {
    const { values = new Uint32Array() } = this;
    const lines: number[] = [];
    for (let i = 0; i < values.length; i++) if (values[i]! & bits) lines.push(i + 1);
    return lines;
  }

  copyOf({ start, end }: Span): Uint32Array {
    return this.values?.slice(start - 1, end - 1) ?? new Uint32Array(end - start);
  }

  /** New lines get zero. */
  follow({ runs, gaps, after }: Pick<Step, "runs" | "gaps" | "after">): void {
    const { values: old, size: oldSize } = this;
    this.size = after.count + 1;
    if (!old) return;
    if (this.size === oldSize && runs.every((run) => run.before === run.after)) {
      for (const gap of gaps) this.setAll(gap.after, 0);
      return;
    }
    const values = (this.values = new Uint32Array(this.size));
    for (const { before, after: to, length } of runs) {
      if (length === 1) values[to - 1] = old[before - 1]!;
      else values.set(old.subarray(before - 1, before - 1 + length), to - 1);
    }
    values[this.size - 1] = old[oldSize - 1]!;
  }
}
