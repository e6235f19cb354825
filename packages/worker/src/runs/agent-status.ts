import { describeAgent, getAgentKey } from "@tasks/agents";
import { addUsage, type Usage } from "@tasks/core";
import type { Agent } from "@tasks/runtime";
import type { Clock } from "../clock.js";
import type { WorkEvent } from "../events.js";
import { type Caps, findReachedCap } from "../policies/budget.js";
import {
  type Availability,
  available,
  recordLimit,
  recordSuccess,
} from "../policies/rate-limit.js";

const budgetPollMs = 100;

/** What this worker knows of its agents: which are paused, and what they have spent. */
export class AgentStatus {
  readonly #clock: Clock;
  readonly #emit: (event: WorkEvent) => void;
  readonly #availability = new Map<string, Availability>();
  readonly #unfinished = new Map<string, Usage>();
  readonly #reserved = new Map<string, number>();
  readonly #caps: Caps;
  readonly #capListeners = new Set<() => void>();
  #finished = addUsage();

  constructor(clock: Clock, emit: (event: WorkEvent) => void, caps: Caps) {
    this.#caps = caps;
    this.#clock = clock;
    this.#emit = emit;
  }

  /** Includes the runs that are still going. */
  get usage(): Usage {
    return [...this.#unfinished.values()].reduce(
      (sum, each) => addUsage(sum, each),
      this.#finished,
    );
  }

  recordUsage(run: string, usage: Usage | undefined, isFinal: boolean): void {
    this.#unfinished.delete(run);
    if (isFinal) this.#finished = addUsage(this.#finished, usage);
    else if (usage) this.#unfinished.set(run, usage);
    if (this.reachedCap) for (const listener of this.#capListeners) listener();
  }

  /** Names the cap on spending that has been reached, if any. */
  get reachedCap(): string | undefined {
    return findReachedCap(this.usage, this.#caps);
  }

  /** Calls the listener at each report of usage from the cap on. Returns the function that ends that. */
  watchCap(listener: () => void): () => void {
    this.#capListeners.add(listener);
    return () => void this.#capListeners.delete(listener);
  }

  /** What is left of the budget, if there is one. */
  get budgetLeft(): number | undefined {
    const { budgetUsd } = this.#caps;
    return budgetUsd === undefined ? undefined : Math.max(budgetUsd - (this.usage.costUsd ?? 0), 0);
  }

  /**
   * Sets aside a slot's share of the budget for a run that reports its cost only when it ends. While
   * other runs hold all that is left, it waits for them.
   */
  async reserveBudget(
    run: string,
    signal: AbortSignal,
    takesAll = false,
  ): Promise<number | undefined> {
    for (let left = this.budgetLeft; left !== undefined; left = this.budgetLeft) {
      const free = [...this.#reserved.values()].reduce((rest, share) => rest - share, left);
      if (free > 0 || this.reachedCap || signal.aborted) {
        const freeSlots = Math.max((this.#caps.concurrency ?? 1) - this.#reserved.size, 1);
        this.#reserved.set(run, Math.max(free, 0) / (takesAll ? 1 : freeSlots));
        break;
      }
      await this.#clock.sleep(budgetPollMs, signal);
    }
    return this.#reserved.get(run);
  }

  releaseBudget(run: string): void {
    this.#reserved.delete(run);
  }

  /** The end of an agent's pause or, with no agent, of the pause that ends first. */
  getPausedUntil(agent?: Agent): number | undefined {
    const states = agent ? [this.#get(agent)] : [...this.#availability.values()];
    const ends = states.flatMap(({ pausedUntil = 0 }) =>
      pausedUntil > this.#clock.now() ? pausedUntil : [],
    );
    return ends.length > 0 ? Math.min(...ends) : undefined;
  }

  getLastSuccess(agent: Agent): number | undefined {
    return this.#get(agent).lastSuccessAt;
  }

  recordSuccess(agent: Agent): void {
    this.#availability.set(getAgentKey(agent), recordSuccess(this.#get(agent), this.#clock.now()));
  }

  /** Returns the end of the pause, or undefined if the agent has been failing for too long. */
  pause(agent: Agent, cause: string, resetsAt?: number): number | undefined {
    const before = this.#get(agent);
    const after = recordLimit(before, this.#clock.now(), resetsAt);
    if (after?.pausedUntil === undefined) return undefined;
    this.#availability.set(getAgentKey(agent), after);
    if (after.pausedUntil !== before.pausedUntil) {
      this.#emit({ kind: "paused", agent: describeAgent(agent), until: after.pausedUntil, cause });
    }
    return after.pausedUntil;
  }

  #get(agent: Agent): Availability {
    return this.#availability.get(getAgentKey(agent)) ?? available;
  }
}
