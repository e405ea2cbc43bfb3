import fs from "node:fs";
import path from "node:path";
import { Policy } from "../../server/config/policy.ts";
import { DEFAULT_SETTINGS } from "../../server/config/settings.ts";
import { dispatch } from "../../server/requests/dispatch.ts";
import { askAsPerson } from "../../server/requests/persons.ts";
import { createService } from "../../server/requests/service.ts";
import { commit, git } from "./git.js";
import { sandbox } from "./sandbox.js";

const { signal } = new AbortController();

/** Real files and a real log, with the service in this process. An agent and the person each have their own. */
export class LoggedWorkspace {
  /** Each caller's edits are a turn of their own. */
  caller = "one";

  constructor(files, settings) {
    this.box = sandbox(files);
    this.settings = { ...DEFAULT_SETTINGS, syntaxCheck: "off", ...settings };
    this.logFolder = path.join(this.box.home, "log");
    this.restart();
  }

  restart() {
    const { settings } = this;
    const policy = new Policy([this.box.root], settings);
    [this.agentSide, this.personSide] = [0, 1].map(() =>
      createService({
        workspace: { settings, policy, current: () => ({ settings, policy, problems: [] }) },
        editors: { own: undefined, discover: async () => ({ editors: [] }) },
        locate: () => ({ top: this.box.root, storeFolder: this.logFolder }),
      }),
    );
  }

  agent = async (method, params) =>
    (await dispatch(this.agentSide, { method, params: { caller: this.caller, ...params }, signal })).result;
  person = async (name, params = {}) => (await askAsPerson(this.personSide.review, name, params, signal)).result;

  changes = async (params) => (await this.person("changes", params)).changes;
  revert = (params) => this.person("revert", params);
  swap = (name, find, text) => this.agent("edit", { path: name, ops: [{ find, text, word: true }] });
  rename = (name, to) => this.agent("edit", { ops: [{ op: "rename_file", path: name, to }] });

  /** The agent makes the file hold this text. */
  async rewrite(name, text) {
    const read = this.box.exists(name) && (await this.agent("read", { path: name, format: "checksum" }));
    return this.agent("write", { path: name, text, checksum: read ? read.checksum : undefined });
  }

  /** The agent has seen the file just before, so the seen guard has nothing against it. */
  async remove(name) {
    await this.agent("read", { path: name });
    const send = () => this.agent("edit", { ops: [{ op: "delete_file", path: name }] });
    return send().catch(send);
  }

  git = (...args) => git(this.box, ...args);
  commit = () => commit(this.box);

  /** Every file's text, by its name. */
  tree() {
    const names = fs.readdirSync(this.box.root, { recursive: true }).filter((name) => !name.startsWith(".git"));
    const files = names.filter((name) => fs.statSync(this.box.path(name)).isFile());
    return Object.fromEntries(files.map((name) => [name, this.box.text(name)]));
  }
}
