// Fills the current repository's history with turns that were kept, as fast as the store allows, and writes the files.
import fs from "node:fs";
import { newFile, withAgentsChange, withFileStatus } from "../../../server/history/file.ts";
import { firstIdOf } from "../../../server/history/operation.ts";
import { OperationLog } from "../../../server/store/operation-log.ts";
import { StoredHistory } from "../../../server/store/stored-history.ts";
import { worktreeOf } from "../../../server/store/worktree.ts";
import { Lines } from "../../../server/text/lines.ts";
import { planSplices } from "../../../server/text/plan.ts";

const EDITS_A_TURN = 20;
/** About as many as the default limit holds. Older ones would have been dropped, and are in the checkpoint alone. */
const EDITS_STORED = 35_000;
const [count, names] = [Number(process.argv[2]), process.argv.slice(3)];
const stored = new StoredHistory(new OperationLog(worktreeOf(process.cwd())));
const { log } = stored;
const files = names.map((name) => {
  const path = log.pathNamed(name);
  return newFile(path, { path }, Lines.ofFile(fs.readFileSync(name)));
});
const [by, worktree] = [{ caller: "earlier ", conversation: "earlier", host: "claude" }, log.worktreeId];
log.prepare();
const history = stored.catchUp();
let [id, edits] = [0, 0];

/** The files' histories are built apart, since nobody else changes them and `History` would look for that each time. */
function add(fields) {
  const operation = { files: [], ...fields, time: Date.now(), worktree };
  history.add({ ...operation, id: ++id }, () => false);
  if (count - edits < EDITS_STORED) fs.writeFileSync(log.store.pathOf(id), log.serialize(log.encode(operation)));
  return id;
}

const keptFrom = (first) => [[{ start: firstIdOf(first), end: firstIdOf(id + 1) }], { review: "kept" }];

while (edits < count) {
  const turn = add({ action: { kind: "prompt", by, prompt: `Prompt ${id}` } });
  const statuses = [];
  do {
    const [i, start] = [edits % names.length, 1 + ((7 * Math.floor(edits / names.length)) % 40)];
    const { side, weave } = files[i];
    const plan = planSplices(weave.text, [{ span: { start, end: start + 1 }, bytes: Buffer.from(`edit ${edits}\n`) }]);
    const change = { from: side, to: side, plan, target: "disk", base: undefined };
    add({ action: { kind: "edit", by, editId: String(edits) }, files: [change] });
    files[i] = withAgentsChange(files[i], change, firstIdOf(id), { turn, worktree });
    const [ids, set] = keptFrom(id);
    statuses.push({ ...side, ids, set });
  } while (++edits % EDITS_A_TURN > 0);
  add({ action: { kind: "keep", key: String(id), count: EDITS_A_TURN }, statuses });
}
for (const file of files) {
  history.state.files.set(file.path, [withFileStatus(file, ...keptFrom(1))]);
  fs.writeFileSync(file.path, file.weave.text.bytes);
}
stored.save();
