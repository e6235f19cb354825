import type { TaskId } from "@tasks/core";
import { getMessage } from "../errors.js";
import { isAgent } from "../executor.js";
import type { FollowContext, PlanState } from "./context.js";
import { planIssue } from "./plan-issue.js";

/** The issues that are being planned. That takes minutes, and pull requests are followed meanwhile. */
export class PlanningQueue {
  readonly #running = new Map<TaskId, { abort: AbortController; ended: Promise<void> }>();

  /** Does nothing for a plan that has tasks, or cannot have them now. */
  start(context: FollowContext, { plan, record }: PlanState): void {
    const { options, shared, getTurnLimit } = context.worker;
    const { executor } = options;
    const isWanted = record.issue && !record.stopped && !plan.hold && plan.subtasks.length === 0;
    if (!isWanted || plan.status !== "pending" || this.#running.has(plan.id)) return;
    if (!isAgent(executor) || getTurnLimit() || shared.agents.getPausedUntil(executor.agent))
      return;
    const abort = new AbortController();
    const ended = planIssue(context, plan.id, AbortSignal.any([abort.signal, context.signal]))
      .catch((error: unknown) => context.warn(getMessage(error)))
      .finally(() => this.#running.delete(plan.id));
    this.#running.set(plan.id, { abort, ended });
  }

  /** With no id, all of them. */
  stop(id?: TaskId): void {
    for (const [each, { abort }] of this.#running) if (each === (id ?? each)) abort.abort();
  }

  async whenIdle(): Promise<void> {
    await Promise.all([...this.#running.values()].map(({ ended }) => ended));
  }
}
