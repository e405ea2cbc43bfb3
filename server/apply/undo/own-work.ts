import { type AgentChange, changesOf } from "../../history/changes.ts";
import type { FileHistory } from "../../history/file-history.ts";
import { History } from "../../history/history.ts";
import type { ChangeRecord } from "../../history/record.ts";
import { fileKey } from "../../platform/same-file.ts";
import { Refusal } from "../../text/refusal.ts";

/** What some records did, and their files as all later records have left them. */
export interface Work {
  readonly lens: ReadonlySet<number>;
  readonly history: History;
  /** The changes are as they were just after those records. */
  readonly files: readonly { readonly file: FileHistory; readonly changes: readonly AgentChange[] }[];
}

/** It needs nothing from before the records, which count as an agent's whoever made them. */
export function workOf(own: readonly ChangeRecord[], all: readonly ChangeRecord[]): Work {
  const lens = new Set(own.map(({ id }) => id));
  const paths = own.flatMap(({ files }) =>
    files.flatMap(({ from, to }) => [from, to].flatMap((side) => side?.path ?? [])),
  );
  const keys = new Set(paths.map(fileKey));
  const history = new History({ keyOf: fileKey, covers: (path) => keys.has(fileKey(path)), keepsApart: true });
  const touched = new Set<FileHistory>();
  let files: Work["files"] = [];
  for (const record of all.slice(all.lastIndexOf(own[0]!))) {
    if (!lens.has(record.id)) history.add(record);
    else
      for (const file of history.add({ ...record, act: record.act.kind === "edit" ? record.act : AS_AN_EDIT }))
        touched.add(file);
    if (record === own.at(-1)) files = [...touched].map((file) => ({ file, changes: changesOf(file.state, lens) }));
  }
  if (own.some(({ id }) => history.unreadable.has(id)))
    throw new Refusal(
      "E_STALE_ANCHOR",
      "The change log's copy of the earlier text is damaged, so it cannot be put back.",
    );
  return { lens, history, files: files.filter(({ changes }) => changes.length > 0) };
}

const AS_AN_EDIT = { kind: "edit", by: { caller: "" }, editId: "" } as const;
