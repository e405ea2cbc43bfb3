import type { CodeAction, CodeActionParams, Connection } from "vscode-languageserver";
import * as z from "zod/mini";
import type { Buffers } from "../../editors/lsp/buffers.ts";
import type { EditorParts, LspEditor } from "../../editors/lsp/lsp-editor.ts";
import { diagnostics } from "../../code/language-servers/answers.ts";
import { checkOffered, GetSelection, type Selection } from "../../code/language-servers/calls.ts";
import { problemOf } from "../../code/language-servers/diagnose.ts";
import { ServerText } from "../../code/language-servers/server-text.ts";
import { TimeLimit } from "../../code/language-servers/time-limit.ts";
import { align } from "../../text/align.ts";
import type { Lines } from "../../text/lines.ts";
import { Refusal } from "../../text/refusal.ts";
import { follow, through } from "../../text/span.ts";

const ANSWER_MS = 2000;
const ACTION = "Send the selection to the agent";

const line = z.int().check(z.positive());
const handedOver = z.object({ uri: z.string(), first: line, last: line, diagnostics });

/** A plugin's answer to `hashline/selection`. Lines count from 1. */
interface Reported {
  readonly uri?: string | null;
  readonly cursor: number;
  readonly first?: number | null;
  readonly last?: number | null;
  readonly isPast?: boolean;
}

/** What the person is looking at. A plugin can be asked; other editors must hand it over, by a code action. */
export class Selections {
  private readonly connection: Connection;
  private readonly editor: LspEditor;
  private readonly buffers: Buffers;
  private readonly canAsk: boolean;
  private handed: (Required<Selection> & { lines: Lines }) | undefined;

  constructor({ connection, traits, buffers }: EditorParts, editor: LspEditor) {
    this.connection = connection;
    this.editor = editor;
    this.buffers = buffers;
    this.canAsk = traits.plugin.servers === true;
    editor.serve(GetSelection, async (_, signal) => {
      const selection = this.canAsk ? await this.askPlugin(signal) : this.lastHanded();
      checkOffered(editor, selection.path, "the file that the person is in");
      return selection;
    });
  }

  actions({ textDocument: { uri }, range: { start, end }, context }: CodeActionParams): CodeAction[] {
    // A request for certain kinds, such as fixes on save, is not for us.
    if (this.canAsk || !this.buffers.atUri(uri) || context?.only?.length) return [];
    const last = end.character === 0 && end.line > start.line ? end.line : end.line + 1;
    const argument = { uri, first: start.line + 1, last, diagnostics: context?.diagnostics ?? [] };
    return [{ title: ACTION, command: { title: ACTION, command: "hashline.sendSelection", arguments: [argument] } }];
  }

  /** Runs the action's command, and gives the words for the person. */
  handOver(argument: unknown): string {
    const { data } = handedOver.safeParse(argument);
    const buffer = data && this.buffers.atUri(data.uri);
    if (!data || !buffer)
      throw new Refusal("E_BAD_SHAPE", "Use the code action on a selection, which runs this command.");
    const { real: path, lines } = buffer;
    checkOffered(this.editor, path);
    const text = new ServerText(lines, { encoding: "utf-16", breaksAtSeparators: false });
    const problems = data.diagnostics.map((diagnostic) => problemOf(diagnostic, text, this.editor.name));
    const selected = { first: data.first, last: data.last };
    this.handed = { path, lines, cursor: data.first, selected, problems, isPast: true, usedAt: Date.now() };
    return 'the agent can now see this selection: ask it to "fix this"';
  }

  private async askPlugin(signal: AbortSignal): Promise<Selection> {
    const { name } = this.editor;
    const { uri, cursor, first, last, isPast } = await new TimeLimit(ANSWER_MS, signal).wait(name, () =>
      this.connection.sendRequest<Reported>("hashline/selection", {}),
    );
    const buffer = uri ? this.buffers.atUri(uri) : undefined;
    if (!buffer) throw new Refusal("E_UNSUPPORTED", `${name} shows no file.`);
    const selected = first && last ? { first, last } : undefined;
    return { path: buffer.real, cursor, selected, isPast: isPast === true, usedAt: buffer.usedAt };
  }

  /** With its lines followed through all changes since. */
  private lastHanded(): Selection {
    const buffer = this.handed && this.buffers.at(this.handed.path);
    if (!this.handed || !buffer) {
      const message = `${this.editor.name} cannot be asked. The person can select lines and run the code action "${ACTION}".`;
      throw new Refusal("E_UNSUPPORTED", message);
    }
    const { lines, selected, problems, ...rest } = this.handed;
    const hunks = align(lines, buffer.lines);
    const { start, end } = follow(through(selected.first, selected.last), hunks);
    return {
      ...rest,
      cursor: start,
      selected: start < end ? { first: start, last: end - 1 } : undefined,
      // They were for the text of that moment.
      problems: hunks.length === 0 ? problems : undefined,
    };
  }
}
