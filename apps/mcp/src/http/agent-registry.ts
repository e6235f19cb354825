import type { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import type { TaskList } from "@tasks/core";
import type { HttpOptions } from "../options.js";
import { HttpError } from "./http-error.js";
import { RemoteAgent } from "./remote-agent.js";

export interface Entry {
  agent: RemoteAgent;
  /** The session of an agent that speaks the older protocol. */
  transport?: WebStandardStreamableHTTPServerTransport;
}

/** The key of an entry that has a name and no session. */
export function toNameKey(name: string): string {
  return `name ${name}`;
}

/**
 * The sessions and named agents in memory, least recently used first. Entries with the same name
 * share one agent, so that a client which opens a new session still renews its earlier claims.
 */
export class AgentRegistry {
  readonly #list: TaskList;
  readonly #options: HttpOptions;
  readonly #entries = new Map<string, Entry>();

  constructor(list: TaskList, options: HttpOptions) {
    this.#list = list;
    this.#options = options;
  }

  /** Finds a request's entry, marks it as most recently used and renews its agent's claims. */
  async touch(key: string): Promise<Entry | undefined> {
    const entry = this.#entries.get(key);
    if (!entry) return undefined;
    this.#entries.delete(key);
    this.#entries.set(key, entry);
    await entry.agent.renewIfDue();
    return entry;
  }

  async add(key: string, name: string | undefined): Promise<Entry> {
    const { maxAgents = 1000 } = this.#options;
    // A loop, because a concurrent request may take the room that an eviction made.
    while (this.#entries.size >= maxAgents) {
      if ((await this.#evict(Math.ceil(maxAgents / 10))) === 0) break;
    }
    // Two first requests of one agent may have waited here together.
    const known = this.#entries.get(key);
    if (known) return known;
    if (this.#entries.size >= maxAgents) {
      throw new HttpError(503, `This server is full: ${maxAgents} agents are working on it.`);
    }
    const agent = this.#findAgent(name) ?? new RemoteAgent(this.#list, name, this.#options);
    const entry = { agent };
    this.#entries.set(key, entry);
    await agent.renewIfDue();
    return entry;
  }

  /** An agent that chose its name is kept after the session ends, since it may reconnect. */
  async endSession(key: string): Promise<void> {
    const agent = this.#entries.get(key)?.agent;
    if (agent?.hasChosenName) this.#entries.set(toNameKey(agent.name), { agent });
    await this.#remove(key);
  }

  /** Ends every session. Claims end with the server's process. */
  async close(): Promise<void> {
    for (const { transport } of this.#entries.values()) await transport?.close();
    this.#entries.clear();
  }

  #findAgent(name: string | undefined): RemoteAgent | undefined {
    return [...this.#entries.values()].find(({ agent }) => agent.name === name)?.agent;
  }

  async #remove(key: string): Promise<void> {
    const entry = this.#entries.get(key);
    if (!entry) return;
    this.#entries.delete(key);
    const isLast = ![...this.#entries.values()].some(({ agent }) => agent === entry.agent);
    await entry.transport?.close();
    if (isLast) await entry.agent.close();
  }

  /**
   * Returns how many entries it removed. Duplicate sessions go before idle agents, so that a client
   * that leaks sessions does not evict other agents.
   */
  async #evict(max: number): Promise<number> {
    const duplicates = this.#findDuplicateSessions();
    const keys = duplicates.length > 0 ? duplicates : await this.#findIdle();
    return (await Promise.all(keys.slice(0, max).map((key) => this.#remove(key)))).length;
  }

  /** All but the most recently used entry of the agent that has the most. */
  #findDuplicateSessions(): string[] {
    const keysByAgent = new Map<RemoteAgent, string[]>();
    let longest: string[] = [];
    for (const [key, { agent }] of this.#entries) {
      const keys = keysByAgent.get(agent) ?? [];
      keysByAgent.set(agent, keys);
      if (keys.push(key) > longest.length) longest = keys;
    }
    return longest.slice(0, -1);
  }

  async #findIdle(): Promise<string[]> {
    const { tasks } = await this.#list.list({ status: "in_progress" });
    const working = new Set(tasks.filter((task) => !task.abandoned).map(({ owner }) => owner));
    return [...this.#entries]
      .filter(([, { agent }]) => !agent.isInCall && !working.has(agent.name))
      .map(([key]) => key);
  }
}
