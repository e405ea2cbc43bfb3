import fs from "node:fs";
import os from "node:os";
import { join } from "node:path";
import { Policy } from "../../server/config/policy.ts";
import { DEFAULT_SETTINGS } from "../../server/config/settings.ts";
import { dispatch } from "../../server/requests/dispatch.ts";
import { createService } from "../../server/requests/service.ts";
import { callTool } from "../../server/requests/tool-call.ts";
import { Lines } from "../../server/text/lines.ts";
import { ABC } from "./rows.js";

const ROOT = "/hashline-in-memory";
/** Thousands of edits would each wait for a real disk. */
const STORES = fs.mkdtempSync(join(fs.existsSync("/dev/shm") ? "/dev/shm" : os.tmpdir(), "hashline-stores-"));
let storeCount = 0;
(globalThis.afterAll ?? ((clean) => process.once("exit", clean)))(() => fs.rmSync(STORES, { recursive: true }));

/**
 * The real service in this process, beside an editor that holds every file in memory. File `f` holds a, b, c unless
 * given.
 */
export function inProcess(files, options) {
  const { format, settings: given } = options ?? {};
  const settings = { ...DEFAULT_SETTINGS, syntaxCheck: "off", ...given };
  const policy = new Policy([ROOT], settings);
  const buffers = new Map();
  let revision = 0;
  const put = (path, lines) => buffers.set(path, { lines, revision: ++revision, unsaved: true });
  /** @type {import("../../server/editors/editor.ts").Editor} */
  const own = {
    name: "Memory",
    policy,
    openFiles: () => buffers,
    whyUnreachable: async () => undefined,
    buffer: async (path) => buffers.get(path),
    apply: async ({ path, plan }) => (put(path, plan.after), "landed"),
    save: async (path) => ({ saved: true, lines: buffers.get(path).lines }),
    announce: async () => {},
    offers: () => false,
    approve: () => Promise.reject(new Error("It cannot ask.")),
    call: () => Promise.reject(new Error("It offers no calls.")),
  };
  const storeFolder = join(STORES, String(++storeCount));
  const service = createService({
    locate: () => ({ top: ROOT, storeFolder }),
    workspace: { settings, policy, current: () => ({ settings, policy, problems: [], followedFiles: [] }) },
    editors: { own, discover: async () => ({ editors: [] }) },
  });
  const { signal } = new AbortController();
  const request = async (method, params) => (await dispatch(service, { method, params, signal, format })).result;
  const type = (name, text) => put(`${ROOT}/${name}`, Lines.ofFile(Buffer.from(text)));
  for (const [name, text] of Object.entries({ f: ABC, ...files })) type(name, text);
  return {
    own,
    request,
    type,
    text: (name) => buffers.get(`${ROOT}/${name}`).lines.bytes.toString(),
    read: (path, more) => request("read", { path, ...more }),
    edit: (path, ops, more) => request("edit", { path, ops, ...more }),
    undo: (params) => request("undo", params),
    tool: async (name, params) => (await callTool(service, { name: `hashline_${name}`, params, signal, format })).text,
  };
}

/** The same, with file `f` read already. */
export async function afterReading(text, options) {
  const editor = inProcess({ f: text }, options);
  await editor.read("f");
  return editor;
}
