import { compareIds, type Task, type TaskId, type TaskList } from "@tasks/core";
import {
  type BranchBase,
  findPresent,
  formatPaths,
  getLandingId,
  planUpdate,
  readCommit,
  type Tips,
  type Update,
} from "@tasks/git";
import type { Command } from "@tasks/runtime";
import { getMessage } from "../errors.js";
import { mergesCommitKey, updatesBranchKey } from "../job/admit.js";
import type { QueueEvent } from "../job/events.js";
import type { Merge } from "../merge-queue/merge-queue.js";
import { type Candidate, checkCommit, type LandingQueue } from "./landing-queue.js";

interface FollowerOptions {
  base: BranchBase;
  queue: LandingQueue;
  check?: Command;
  signal: AbortSignal;
  notify(message: string): void;
  /** Where an update that needs an agent becomes a task. Absent if there is no agent. */
  delegate?: { list: TaskList; label?: string; parent?: TaskId };
}

/** Keeps the integration branch up to date with its base, through the merge queue. */
export class BaseFollower {
  /** Why the branch cannot take its base's latest commits, if it cannot. */
  problem: string | undefined;

  readonly #options: FollowerOptions;
  /** The commit of the base that was last dealt with, and whether the branch had to take it. */
  #handled: { commit: string; wasRequired: boolean; isIncluded: boolean } | undefined;
  #running: Promise<void> | undefined;

  constructor(options: FollowerOptions) {
    this.#options = options;
  }

  /**
   * The commit for a task to start from. It waits for an update from the base only if that has the
   * queue to itself, or if it is `required`, as for a blocker's work.
   */
  async getTip({ isRequired = false } = {}): Promise<string> {
    const { base, queue } = this.#options;
    const mayWait = isRequired || queue.size <= (this.#running ? 1 : 0);
    if (isRequired) await this.#running;
    const tips = await base.read();
    const handled = this.#handled;
    const isHandled =
      handled !== undefined &&
      tips.base === handled.commit &&
      (!isRequired || handled.wasRequired) &&
      // The user may have moved the branch back.
      (!handled.isIncluded || (await base.branch.repository.isAncestor(handled.commit, tips.tip)));
    if (!tips.base || isHandled) return tips.tip;
    this.#running ??= this.#follow({ ...tips, base: tips.base }, isRequired).finally(() => {
      this.#running = undefined;
    });
    // An update that fails in the background is tried again by the next call.
    if (!mayWait) this.#running.catch(() => {});
    return mayWait ? this.#running.then(async () => (await base.read()).tip) : tips.tip;
  }

  async whenIdle(): Promise<void> {
    await this.#running?.catch(() => {});
  }

  /** Makes the next call look again, as after a task that updated the branch. */
  reset(): void {
    this.#handled = undefined;
  }

  /** What would bring `tip` up to date. A branch with an open pull request is never rebuilt. */
  async plan(tip: string, baseCommit: string): Promise<Update & { hasPullRequest: boolean }> {
    const hasPullRequest = await this.#hasOpenPullRequest(baseCommit);
    const update = await planUpdate(this.#options.base, tip, baseCommit, {
      keepsHistory: hasPullRequest,
    });
    return { ...update, hasPullRequest };
  }

  /** Call this before the branch moves from `tip` to `commit`, which is built on `baseCommit`. */
  async recordUpdate(tip: string, commit: string, baseCommit: string): Promise<void> {
    const { base, notify } = this.#options;
    const { branch } = base;
    await base.recordBuiltOn(baseCommit, tip);
    if (await branch.repository.isAncestor(tip, commit)) return;
    const backup = await branch.kept.keepOldTip(tip);
    if (commit === baseCommit) return;
    notify(
      `${branch.name} was rebuilt on ${base.name}, with the work that is not there yet. Its old tip is kept as ${backup}.`,
    );
  }

  async #follow({ tip, base: baseCommit }: Required<Tips>, wasRequired: boolean): Promise<void> {
    const { base, queue, check, signal, notify } = this.#options;
    const first = await this.plan(tip, baseCommit);
    const isWanted = first.kind !== "merge" || !first.hasPullRequest || wasRequired;
    if (first.kind === "current") await base.recordBuiltOn(baseCommit, tip);
    const candidate: Candidate = {
      check,
      merge: async (onto) =>
        toMerge(onto === tip ? first : await this.plan(onto, baseCommit), onto, baseCommit),
      beforeLand: async (commit, onto) => void (await this.recordUpdate(onto, commit, baseCommit)),
    };
    let event: QueueEvent =
      first.kind === "current" || !isWanted
        ? { kind: "landed" }
        : await queue.submit({ work: candidate, signal });
    if (
      isFailedCheck(event) &&
      event.onto &&
      isFailedCheck(await checkCommit(queue, event.onto, { check, step: "baseline" }, signal))
    ) {
      notify(
        `The check fails on ${base.branch.name} with or without ${base.name}, which is merged in unchecked.`,
      );
      event = await queue.submit({ work: { ...candidate, check: undefined }, signal });
    }
    if (event.kind === "skipped" || signal.aborted) return;
    this.problem = undefined;
    if (event.kind === "failed" || event.kind === "conflicted") await this.#report(event);
    else if (isWanted) await this.#liftHolds();
    this.#handled = {
      commit: baseCommit,
      wasRequired: wasRequired || isWanted,
      isIncluded: isWanted && !this.problem,
    };
  }

  async #report(event: Extract<QueueEvent, { kind: "failed" | "conflicted" }>): Promise<void> {
    const { base, delegate, notify } = this.#options;
    const { name } = base.branch;
    const cause =
      event.kind === "conflicted"
        ? `they conflict in ${formatPaths(event.files)}`
        : event.failure.kind === "push"
          ? `the remote refuses the result. ${event.failure.output}`
          : `the ${event.failure.kind === "prepare" ? "set-up" : "check"} fails on the two together`;
    const problem = `${name} lacks the latest commits of ${base.name}, since ${cause}.`;
    this.problem = problem;
    if (!delegate) return notify(problem);

    const { list, label, parent } = delegate;
    if ((await this.#listUpdateTasks()).length > 0) return;
    const description = [
      problem,
      `This folder has both. Resolve any conflict so that what each side meant to do is kept, and make the check pass. If ${base.name} already has a piece of the work, in the same form or a corrected one, keep its version.`,
      event.kind === "failed" && event.failure.output,
    ];
    const added = await list
      .create({
        parent,
        subject: `Merge ${base.name} into ${name}`,
        description: description.filter(Boolean).join("\n\n"),
        ...{ priority: 0, labels: label ? [label] : [], metadata: { [updatesBranchKey]: name } },
      })
      .catch((error: unknown) =>
        notify(`${problem} No task could be added for that. ${getMessage(error)}`),
      );
    // Another worker may have added one meanwhile. The first stays, as does one that is already claimed.
    const [first] = await this.#listUpdateTasks();
    if (added && first && compareIds(first.id, added.id) < 0)
      await list.delete(added.id).catch(() => {});
  }

  /** A task for an update that is no longer needed completes by itself, once a worker can take it. */
  async #liftHolds(): Promise<void> {
    for (const { id, holdKind } of await this.#listUpdateTasks())
      if (holdKind === "failed") await this.#options.delegate?.list.update(id, { hold: "" });
  }

  async #listUpdateTasks(): Promise<Task[]> {
    const { base, delegate } = this.#options;
    const { tasks = [] } = (await delegate?.list.list()) ?? {};
    return tasks.filter(
      ({ status, metadata }) =>
        status !== "completed" &&
        metadata?.[updatesBranchKey] === base.branch.name &&
        !metadata[mergesCommitKey],
    );
  }

  /** A pull request is taken to be open until the base has its head, or GitHub has said otherwise. */
  async #hasOpenPullRequest(baseCommit: string): Promise<boolean> {
    const { base } = this.#options;
    const { repository } = base.branch;
    const pushed = await base.getPullRequest();
    if (!pushed) return false;
    const head = await readCommit(repository, pushed.head);
    // Someone else has pushed it, and it has not been fetched yet.
    if (!head) return true;
    const present = await findPresent(
      repository,
      [{ id: getLandingId(head), commit: head.id }],
      [baseCommit],
    );
    if (present.size > 0) await base.setPullRequest(undefined);
    return present.size === 0;
  }
}

/** A set-up that failed, as in an outage, or a run that was stopped, says nothing about the check. */
function isFailedCheck(event: QueueEvent): event is Extract<QueueEvent, { kind: "failed" }> {
  return event.kind === "failed" && event.failure.kind === "check" && !event.failure.isFinal;
}

function toMerge(update: Update, onto: string, baseCommit: string): Merge {
  if ("files" in update) return { kind: "conflicted", files: update.files };
  const commit = update.kind === "current" ? onto : update.commit;
  // With no work of ours on it, the base needs no check.
  return { kind: "merged", commit, skipsCheck: commit === onto || commit === baseCommit };
}
