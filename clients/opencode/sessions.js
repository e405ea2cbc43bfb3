/** What opencode knows of its sessions and agents, in the words of the server. */
export class Sessions {
  #client;
  #parents = new Map();
  #rewinds = new Map();

  constructor(client) {
    this.#client = client;
  }

  rewindsOf = (id) => this.#rewinds.get(id) ?? 0;
  noteRewind = (id) => this.#rewinds.set(id, this.rewindsOf(id) + 1);

  /** A subagent has a session of its own, and belongs to the conversation of its parent. */
  async identify(id) {
    if (!this.#parents.has(id))
      this.#parents.set(id, (await this.#client.session.get({ path: { id } })).data?.parentID);
    const parent = this.#parents.get(id);
    return parent ? { conversation: (await this.identify(parent)).conversation, agent: id } : { conversation: id };
  }

  /** The last rule that matches decides. Where opencode would ask, a search cannot, so it leaves the file out. */
  async rulesOf(name, { asks }) {
    const { data: agents } = await this.#client.app.agents();
    const all = agents.find((agent) => agent.name === name)?.permission ?? [];
    const about = (wanted) => all.filter(({ permission }) => permission === wanted || permission === "*");
    return {
      rules: about("read").map(({ pattern, action }) => ({
        pattern,
        allows: action === "allow" || (asks && action === "ask"),
      })),
      isReadOnly: about("edit").findLast(({ pattern }) => pattern === "*")?.action === "deny",
    };
  }
}
