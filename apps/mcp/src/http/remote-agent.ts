import { generateAgentName, type TaskList } from "@tasks/core";
import { type Toolbox, warningNotices } from "@tasks/tools";
import { type Agent, createAgent } from "../agent.js";
import type { HttpOptions } from "../options.js";
import type { ResourceSource } from "../resources/source.js";

const defaultLeaseMs = 30 * 60_000;

/** An agent whose process cannot be monitored. Its claims are leases that its requests renew. */
export class RemoteAgent implements Agent {
  readonly instructions: string;
  readonly toolbox: Toolbox;
  readonly resources: ResourceSource[];
  readonly #list: TaskList;
  readonly #onWarning: (message: string) => void;
  readonly #renewEveryMs: number;
  #renewedAt = -Infinity;
  #openCalls = 0;
  #hasCalled = false;

  /** Without `name`, one is generated. */
  constructor(shared: TaskList, name: string | undefined, options: HttpOptions) {
    const { leaseMs = defaultLeaseMs } = options;
    const { onWarning, notices } = warningNotices();
    // A renewal is a write, so it is throttled, and the lease is extended by the same interval.
    this.#renewEveryMs = Math.min(Math.ceil(leaseMs / 10), 60_000);
    this.#onWarning = onWarning;
    this.#list = shared.as(name ?? generateAgentName(), {
      leaseMs: leaseMs + this.#renewEveryMs,
      generatedName: name === undefined,
      onWarning,
    });
    const { instructions, toolbox, resources } = createAgent(this.#list, notices, options);
    this.instructions = instructions;
    this.resources = resources;
    this.toolbox = {
      ...toolbox,
      call: (...call) => this.#renewDuring(() => toolbox.call(...call)),
    };
  }

  get name(): string {
    return this.#list.agent;
  }

  get hasChosenName(): boolean {
    return !this.#list.settings.generatedName;
  }

  get isInCall(): boolean {
    return this.#openCalls > 0;
  }

  async renewIfDue(): Promise<void> {
    if (performance.now() - this.#renewedAt >= this.#renewEveryMs) await this.#renew();
  }

  /** Releases the tasks of a generated name, which cannot reconnect. Others keep their leases. */
  async close(): Promise<void> {
    try {
      if (this.#hasCalled && !this.hasChosenName) await this.#list.releaseAll();
    } finally {
      await this.#list.close();
    }
  }

  async #renew(): Promise<void> {
    this.#renewedAt = performance.now();
    await this.#list
      .renew()
      .catch(({ message }: Error) => this.#onWarning(`Could not renew your claims: ${message}`));
  }

  /** Keeps renewing while a call is waiting. */
  async #renewDuring<Result>(call: () => Promise<Result>): Promise<Result> {
    this.#hasCalled = true;
    this.#openCalls++;
    const renewals = setInterval(() => void this.#renew(), this.#renewEveryMs);
    try {
      return await call();
    } finally {
      clearInterval(renewals);
      this.#openCalls--;
    }
  }
}
