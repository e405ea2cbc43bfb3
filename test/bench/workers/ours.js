// Takes one op a line on standard input, applies it in process, and prints the milliseconds.
import { createInterface } from "node:readline";
import { Discovery } from "../../../server/editors/bridge/discovery.ts";
import { dispatch } from "../../../server/requests/dispatch.ts";
import { createService } from "../../../server/requests/service.ts";
import { Workspace } from "../../../server/config/workspace.ts";

const [path, offset] = process.argv.slice(2);
const service = createService({ workspace: new Workspace([process.cwd()]), editors: new Discovery() });
const call = (method, params) => dispatch(service, { method, params, signal: new AbortController().signal });

await call("read", { path, offset, limit: 1 });
for await (const line of createInterface(process.stdin)) {
  const start = performance.now();
  await call("edit", { path, ops: [JSON.parse(line)] });
  console.log(performance.now() - start);
}
