import type { WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import type { TaskList } from "@tasks/core";
import type { HttpOptions } from "../options.js";
import { Refusal } from "./refusal.js";
import { RemoteAgent } from "./remote-agent.js";

export interface Member {
  agent: RemoteAgent;
  /** The session of an agent that speaks the older protocol. */
  transport?: WebStandardStreamableHTTPServerTransport;
}

/** The key of a member that has a name and no session. */
export function keyOfName(name: string): string {
  return `name ${name}`;
}

/**
 * The agents that the server holds in memory, the longest silent first. Members with one name are
 * one agent, so that a client which opens a new session still renews its earlier claims.
 */
export class Roster {
  readonly #list: TaskList;
  readonly #options: HttpOptions;
  readonly #members = new Map<string, Member>();

  constructor(list: TaskList, options: HttpOptions) {
    this.#list = list;
    this.#options = options;
  }

  /** The member that a request comes from, which has thereby been heard. */
  async greet(key: string): Promise<Member | undefined> {
    const member = this.#members.get(key);
    if (!member) return undefined;
    this.#members.delete(key);
    this.#members.set(key, member);
    await member.agent.heard();
    return member;
  }

  async admit(key: string, name: string | undefined): Promise<Member> {
    const { maxAgents = 1000 } = this.#options;
    if (this.#members.size >= maxAgents) await this.#forgetIdle(Math.ceil(maxAgents / 10));
    // Two first requests of one agent may have waited here together.
    const known = this.#members.get(key);
    if (known) return known;
    if (this.#members.size >= maxAgents) {
      throw new Refusal(503, `This server is full: ${maxAgents} agents are at work on it.`);
    }
    const agent = this.#agentNamed(name) ?? new RemoteAgent(this.#list, name, this.#options);
    const member = { agent };
    this.#members.set(key, member);
    await agent.heard();
    return member;
  }

  /** An agent that chose its name outlasts the session, since it may return. */
  async endSession(key: string): Promise<void> {
    const agent = this.#members.get(key)?.agent;
    if (agent?.hasChosenName) this.#members.set(keyOfName(agent.name), { agent });
    await this.#remove(key);
  }

  /** Ends every session. Claims end with the server's process. */
  async close(): Promise<void> {
    for (const { transport } of this.#members.values()) await transport?.close();
    this.#members.clear();
  }

  #agentNamed(name: string | undefined): RemoteAgent | undefined {
    return [...this.#members.values()].find(({ agent }) => agent.name === name)?.agent;
  }

  async #remove(key: string): Promise<void> {
    const member = this.#members.get(key);
    if (!member) return;
    this.#members.delete(key);
    const isLast = ![...this.#members.values()].some(({ agent }) => agent === member.agent);
    await member.transport?.close();
    if (isLast) await member.agent.leave();
  }

  async #forgetIdle(count: number): Promise<void> {
    const { tasks } = await this.#list.list({ status: "in_progress" });
    const working = new Set(tasks.filter((task) => !task.abandoned).map(({ owner }) => owner));
    const idle = [...this.#members].filter(
      ([, { agent }]) => !agent.isInCall && !working.has(agent.name),
    );
    await Promise.all(idle.slice(0, count).map(([key]) => this.#remove(key)));
  }
}
