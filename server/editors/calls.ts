import { Refusal } from "../text/refusal.ts";
import type { EditorCall } from "./editor.ts";

/** The calls that something in this process offers, to this process and, across the bridge, to others. */
export class Calls {
  readonly name: string;
  // oxlint-disable-next-line typescript/no-explicit-any -- `serve` and `call` tie each name to its types.
  private readonly handlers = new Map<string, (params: any, signal: AbortSignal) => Promise<any>>();

  constructor(name: string) {
    this.name = name;
  }

  get capabilities(): string[] {
    return [...this.handlers.keys()];
  }

  serve<Params, Result>(
    { name }: EditorCall<Params, Result>,
    handler: (params: Params, signal: AbortSignal) => Promise<Result>,
  ): void {
    this.handlers.set(name, handler);
  }

  withdraw({ name }: { name: string }): void {
    this.handlers.delete(name);
  }

  offers({ name }: { name: string }): boolean {
    return this.handlers.has(name);
  }

  async call<Params, Result>(
    { name }: EditorCall<Params, Result>,
    params: Params,
    signal: AbortSignal,
  ): Promise<Result> {
    const handler = this.handlers.get(name);
    if (!handler) throw new Refusal("E_UNSUPPORTED", `${this.name} does not offer ${name}.`);
    return handler(params, signal);
  }
}
