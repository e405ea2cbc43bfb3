import path from "node:path";
import { messageOf } from "../../text/refusal.ts";
import type { Editor, Editors } from "../editor.ts";
import { privacyProblem, stateFolder } from "../../platform/folders.ts";
import { listIds, withdraw } from "./registry.ts";
import { RemoteEditor } from "./remote-editor.ts";

/** Finds the running editors anew for each request, and keeps its connections to those that stay. */
export class Discovery implements Editors {
  readonly own: Editor | undefined;
  private readonly ownId: string | undefined;
  private readonly known = new Map<string, RemoteEditor>();

  constructor(own?: { id: string; editor: Editor }) {
    this.own = own?.editor;
    this.ownId = own?.id;
  }

  async discover(roots: readonly string[]): Promise<{ editors: RemoteEditor[]; problem?: string }> {
    let ids: string[];
    try {
      // Anyone who could write there could pose as an editor.
      const problem = privacyProblem(stateFolder());
      if (problem) return { editors: [], problem };
      ids = listIds().filter((id) => path.basename(id) !== this.ownId);
    } catch (error) {
      return { editors: [], problem: messageOf(error) };
    }

    for (const id of ids) if (!this.known.has(id)) this.known.set(id, new RemoteEditor(id));
    const editors: RemoteEditor[] = [];
    for (const [id, editor] of this.known) {
      // An editor that is found under two host names must not count twice.
      const isListed = ids.includes(id) && editor.reload(roots);
      if (isListed && !(await editor.isDead())) editors.push(editor);
      else {
        if (isListed) withdraw(id);
        editor.close();
        this.known.delete(id);
      }
    }
    return { editors };
  }
}
