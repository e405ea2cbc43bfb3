import type { MessageConnection } from "vscode-jsonrpc";
import { type Plan, planSplices } from "../../text/plan.ts";
import { Refusal } from "../../text/refusal.ts";
import { answer } from "../../platform/json-rpc.ts";
import { cannotAsk, type Editor, exposes } from "../editor.ts";
import { checkWritable } from "../../config/policy.ts";
import { checkNoNewSecret } from "../../config/secrets.ts";
import {
  Announce,
  Apply,
  Approve,
  Call,
  GetBuffer,
  Ping,
  type RemoteBuffer,
  type RemoteSaving,
  Save,
  type Silence,
  type Wanted,
} from "./messages.ts";
import { swallow } from "../../platform/debug-log.ts";

/** The editor that started this process, as the bridge needs it. */
export interface HostedEditor extends Editor {
  readonly capabilities: string[];
}

/**
 * The editor's side of one connection. The agent's process applies the editor's rules first;
 * they are enforced here as well because its copy of them may be old.
 */
export function serveConnection(
  connection: MessageConnection,
  editor: HostedEditor,
  pingEditor: () => Promise<Silence | undefined>,
): void {
  const approved = new Set<string>();
  /** The files about which the editor had no way to ask. */
  const unasked = new Set<string>();
  /** This agent's edits that have landed and await saving. */
  const landed = new Map<string, Plan>();

  function checkAllowed(real: string): void {
    if (exposes(editor, real)) return;
    throw new Refusal(
      "E_FORBIDDEN",
      `${editor.name} does not offer this file: it is outside its workspace, or in its denyPaths.`,
    );
  }

  function endApproval(path: string): void {
    approved.delete(path);
    unasked.delete(path);
  }

  async function describe(
    { path, knownRevision }: Wanted,
    { withText }: { withText: boolean },
  ): Promise<RemoteBuffer | undefined> {
    checkAllowed(path);
    const buffer = await editor.buffer(path);
    if (!buffer) return undefined;
    const { lines, ...state } = buffer;
    if (state.revision === knownRevision) return state;
    return withText ? { ...state, text: lines.bytes.toString() } : undefined;
  }

  async function save(path: string, verbatim: boolean | undefined): Promise<RemoteSaving> {
    // Saving ends a call. Until then its approval also covers a rollback.
    endApproval(path);
    const plan = landed.get(path);
    landed.delete(path);
    if (!plan) return { saved: false };
    const result = plan.after;
    const { lines, ...saving } = await editor.save(path, plan, { verbatim });
    if (lines && lines !== result) return { ...saving, text: lines.bytes.toString() };
    const buffer = await editor.buffer(path).catch(swallow);
    return { ...saving, revision: buffer?.lines === result ? buffer?.revision : undefined };
  }

  connection.onRequest(Ping, async ({ path, knownRevision }) => {
    const silence = await pingEditor();
    if (silence) return silence;
    return path === undefined
      ? {}
      : { buffer: await describe({ path, knownRevision }, { withText: false }).catch(swallow) };
  });

  connection.onRequest(GetBuffer, (wanted, token) =>
    answer(token, async () => (await describe(wanted, { withText: true })) ?? null),
  );

  connection.onRequest(
    Apply,
    ({ path, revision, splices, withinLines, isWholeCall, approvedElsewhere, verbatim }, token) =>
      answer(token, async (signal) => {
        checkAllowed(path);
        checkWritable({ real: path });
        if (approvedElsewhere && unasked.has(path)) approved.add(path);
        // What is put back verbatim is the person's own revert.
        if (editor.policy.rules.confirm && !approved.has(path) && !verbatim)
          throw new Refusal("E_DENIED", `${editor.name} now asks for approval. Send the edit again.`);
        const buffer = await editor.buffer(path);
        if (buffer?.revision !== revision) return { delivery: "outdated" as const };
        const spliced = planSplices(
          buffer.lines,
          splices.map(({ span, text }) => ({ span, bytes: Buffer.from(text) })),
        );
        const plan = { ...spliced, withinLines };
        if (!verbatim && editor.policy.scans({ real: path, given: path })) checkNoNewSecret(plan);
        const delivery = await editor.apply({ path, revision, plan, isWholeCall }, signal);
        if (delivery !== "landed") return { delivery };
        landed.set(path, plan);
        return { delivery, saving: isWholeCall ? await save(path, verbatim) : undefined };
      }),
  );

  connection.onRequest(Save, ({ path, verbatim }) => save(path, verbatim));

  connection.onRequest(Approve, (question, token) =>
    answer(token, async (signal) => {
      const verdict = await editor.approve(question, signal).catch((error: unknown) => {
        if (cannotAsk(error)) for (const path of question.paths) unasked.add(path);
        throw error;
      });
      if (verdict) for (const path of question.paths) approved.add(path);
      return { approved: verdict };
    }),
  );

  connection.onNotification(Announce, (notice) => {
    for (const { path, target } of notice.files) if (target === "disk") endApproval(path);
    void editor.announce(notice);
  });

  connection.onRequest(Call, ({ name, params }, token) =>
    answer(token, (signal) => editor.call({ name }, params, signal)),
  );
  connection.listen();
}
