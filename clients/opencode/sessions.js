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

  /** The agent's rules and then the session's. The last that matches decides. */
  async rulesOf(name, id) {
    const [{ data: agents }, { data: session }] = await Promise.all([
      this.#client.app.agents(),
      this.#client.session.get({ path: { id } }),
    ]);
    const all = [...agents.find((agent) => agent.name === name).permission, ...(session?.permission ?? [])];
    const about = (wanted) => all.filter(({ permission }) => permission === wanted || permission === "*");
    return {
      rules: about("read"),
      isReadOnly: about("edit").findLast(({ pattern }) => pattern === "*")?.action === "deny",
    };
  }
}
