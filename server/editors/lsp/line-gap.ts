/** A text split at the line last changed, so that changes which run up or down it cost one pass in all. */
export class LineGap {
  private readonly above: string[];
  /** Last line first. */
  private readonly below: string[] = [];

  constructor(text: string) {
    this.above = text.split("\n");
  }

  get lastLine(): number {
    return this.above.length + this.below.length - 1;
  }

  get text(): string {
    return this.above.concat(this.below.toReversed()).join("\n");
  }

  /** `rewrite` gets lines `first` to `last`, counted from 0, with their endings. It must keep the last ending. */
  replace(first: number, last: number, rewrite: (piece: string) => string): void {
    const { above, below } = this;
    while (above.length > last + 1) below.push(above.pop()!);
    while (above.length <= last && below.length > 0) above.push(below.pop()!);
    const isEnded = below.length > 0;
    const lines = rewrite(above.splice(first).join("\n") + (isEnded ? "\n" : "")).split("\n");
    if (isEnded) lines.pop();
    for (const line of lines) above.push(line);
  }
}
