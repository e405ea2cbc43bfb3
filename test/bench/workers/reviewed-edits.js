// Fills the current repository's history with turns that were kept, as fast as the store allows, and writes the files.
import fs from "node:fs";
import { firstIdOf } from "../../../server/history/operation.ts";
import { OperationLog } from "../../../server/store/operation-log.ts";
import { StoredHistory } from "../../../server/store/stored-history.ts";
import { worktreeOf } from "../../../server/store/worktree.ts";
import { Lines } from "../../../server/text/lines.ts";
import { planSplices } from "../../../server/text/plan.ts";

const EDITS_A_TURN = 20;
const [count, ...names] = process.argv.slice(2);
const stored = new StoredHistory(new OperationLog(worktreeOf(process.cwd())));
const { log } = stored;
const texts = names.map((name) => Lines.ofFile(fs.readFileSync(name)));
const [by, worktree] = [{ caller: "earlier ", conversation: "earlier", host: "claude" }, log.worktreeId];
log.prepare();
const history = stored.catchUp();

let id = 0;
function add(fields) {
  const operation = { files: [], ...fields, time: Date.now(), worktree };
  fs.writeFileSync(log.store.pathOf(++id), log.serialize(log.encode(operation)));
  history.add({ ...operation, id });
}

for (let n = 0; n < Number(count);) {
  add({ action: { kind: "prompt", by, prompt: `Prompt ${id}` } });
  const statuses = [];
  do {
    const [i, start] = [n % names.length, 1 + ((7 * Math.floor(n / names.length)) % 40)];
    const side = { path: log.pathNamed(names[i]) };
    const plan = planSplices(texts[i], [{ span: { start, end: start + 1 }, bytes: Buffer.from(`edit ${n}\n`) }]);
    texts[i] = plan.after;
    const files = [{ from: side, to: side, plan, target: "disk" }];
    add({ action: { kind: "edit", by, editId: String(n) }, files });
    statuses.push({ ...side, ids: [{ start: firstIdOf(id), end: firstIdOf(id + 1) }], set: { review: "kept" } });
  } while (++n % EDITS_A_TURN > 0);
  add({ action: { kind: "keep", key: String(id), count: EDITS_A_TURN }, statuses });
}
stored.save();
for (const [i, name] of names.entries()) fs.writeFileSync(name, texts[i].bytes);
