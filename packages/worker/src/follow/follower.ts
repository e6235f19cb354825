import { compareIds, isPlanFor, type Task, type TaskId, toTaskId } from "@tasks/core";
import { GitHubError, type Issue, listLabelledIssues, Poller } from "@tasks/github";
import pLimit from "p-limit";
import { getMessage, isStoreOutage } from "../errors.js";
import type { Connection } from "../github/connect.js";
import { readRecord } from "../github/record.js";
import { PublicText } from "../pull-request/public-text.js";
import { listAllTasks } from "../pull-request/publish.js";
import type { WorkerContext } from "../scheduling/context.js";
import type { Scheduler, WorkSource } from "../scheduling/scheduler.js";
import { type FollowContext, isBusy, type PlanState, readPlanState } from "./context.js";
import { followPlan, reasonsToStop } from "./follow-plan.js";
import { PlanningQueue } from "./planning-queue.js";
import { publishWork, type Visit } from "./pull.js";
import { takeIssue } from "./take-issue.js";

/** Changes to the list come in bursts. */
const settleMs = 300;
const maxRetryMs = 30 * 60_000;

/** `poll` asks GitHub what is new. The others act only on what has changed in the list. */
type Pass = "poll" | "changes" | "last";

/** What the worker remembers of a plan. Without it, it would only read more. */
type Memory = Visit["memory"] & { seen?: string; baseTip?: string };

interface Failure {
  message: string;
  count: number;
  /** The state of the tasks that it failed for. */
  version: string;
  retryAt: number;
}

/** Keeps plans and GitHub in line while a worker runs, one request at a time. */
export class Follower implements WorkSource {
  readonly #context: FollowContext;
  readonly #poller: Poller;
  readonly #planning = new PlanningQueue();
  readonly #serial = pLimit(1);
  readonly #ending = new AbortController();
  readonly #memories = new Map<TaskId, Memory>();
  readonly #bases = new Map<string, ReturnType<FollowContext["fetchBase"]>>();
  /** By what was being done: why it last failed, and when to try it again. */
  readonly #failures = new Map<string, Failure>();
  readonly #locked = new Set<string>();
  #outage: unknown;
  #polling: Promise<void> | undefined;
  #unsubscribe = (): void => {};
  #timer: NodeJS.Timeout | undefined;

  constructor(
    worker: WorkerContext,
    connection: Connection,
    scheduler: Scheduler,
    signal: AbortSignal,
  ) {
    const { options, shared } = worker;
    const warned = new Set<string>();
    this.#poller = new Poller(connection.github, options.github?.pollIntervalMs);
    this.#context = {
      ...{ ...connection, worker, signal, list: options.list },
      text: new PublicText(options.list, shared.root),
      notice: (message) => shared.emit({ kind: "github", message }),
      warn: (message) =>
        void (warned.has(message) || (warned.add(message) && shared.warn(message))),
      isLeft: (id) => scheduler.picker.declined.has(id),
      interrupt: (plan, reason) => {
        this.#planning.stop(plan);
        for (const claim of scheduler.jobs.keys())
          if (claim.task.plan === plan) claim.interrupt(reason);
      },
      fetchBase: (name) => {
        const fetched = this.#bases.get(name) ?? connection.remote.upstream.track(name);
        this.#bases.set(name, fetched);
        return fetched;
      },
    };
  }

  /** Resolves after the first poll, so that no task starts whose work was stopped meanwhile. */
  async start(): Promise<void> {
    await this.#run("poll");
    this.#polling = this.#keepPolling();
    this.#unsubscribe = this.#context.list.subscribe(() => {
      this.#timer ??= setTimeout(() => {
        void this.#serial(() => {
          this.#timer = undefined;
          return this.#runNow("changes");
        });
      }, settleMs);
    });
  }

  async settle(): Promise<void> {
    await this.#run("changes");
    await this.#planning.whenIdle();
  }

  async isAwaited(): Promise<boolean> {
    return (await this.#listPlans(true)).some((plan) => {
      const { pull, stopped } = readRecord(plan);
      return pull !== undefined && !stopped;
    });
  }

  /** Publishes what has landed. Returns what could not be done, if anything. */
  async finish(): Promise<string | undefined> {
    const { signal, worker } = this.#context;
    this.#unsubscribe();
    clearTimeout(this.#timer);
    this.#ending.abort();
    await this.#polling;
    await this.#run("last");
    this.#planning.stop();
    await this.#planning.whenIdle();
    for (const name of this.#locked) worker.shared.locks.unlock(name);
    const messages = [...this.#failures.values()].map(({ message }) => message);
    if (this.#outage) messages.push(getMessage(this.#outage));
    return signal.aborted ? undefined : [...new Set(messages)].join("\n") || undefined;
  }

  async #keepPolling(): Promise<void> {
    const signal = AbortSignal.any([this.#ending.signal, this.#context.signal]);
    for (;;) {
      await this.#context.worker.clock.sleep(this.#poller.getDelayMs(this.#outage), signal);
      if (signal.aborted) return;
      await this.#run("poll");
    }
  }

  #run(pass: Pass): Promise<void> {
    return this.#serial(() => this.#runNow(pass));
  }

  async #runNow(pass: Pass): Promise<void> {
    const { signal, notice } = this.#context;
    if (signal.aborted || (pass === "changes" && this.#outage)) return;
    if (this.#outage) this.#bases.clear();
    try {
      await (pass === "poll" ? this.#poll() : this.#followPlans(pass));
      if (pass === "last") return;
      if (this.#outage) notice("GitHub answers again.");
      this.#outage = undefined;
    } catch (error) {
      if (!signal.aborted && !this.#outage) notice(`Waiting for GitHub. ${getMessage(error)}`);
      this.#outage = error;
    }
  }

  async #poll(): Promise<void> {
    const { github, worker } = this.#context;
    await this.#poller.refresh();
    this.#bases.clear();
    await this.#context.fetchBase(github.defaultBranch);
    const read = await this.#followPlans("poll");
    const { issues: label } = worker.options;
    if (label !== undefined) {
      for (const issue of await listLabelledIssues(github, label)) {
        if (!this.#poller.isDue(issue.number)) continue;
        if (await this.#attempt(issue.url, () => this.#take(issue, label))) read.add(issue.number);
        else read.delete(issue.number);
      }
      await this.#followPlans("changes");
    }
    for (const number of read) this.#poller.markRead(number);
  }

  async #take(issue: Issue, label: string): Promise<void> {
    const earlier = (await this.#listPlans(true)).findLast(
      (plan) => plan.metadata?.url === issue.url && readRecord(plan).issue,
    );
    await takeIssue(this.#context, issue, label, earlier);
    if (earlier && readRecord(earlier).stopped) await this.#follow(earlier.id, "changes", false);
  }

  /** Returns the issues and pull requests that were due. */
  async #followPlans(pass: Pass): Promise<Set<number>> {
    const read = new Set<number>();
    for (const plan of await this.#listPlans(pass === "poll")) {
      const { issue, pull, stopped } = readRecord(plan);
      const due = [issue?.number ?? [], pull?.number ?? []]
        .flat()
        .filter((number) => pass === "poll" && this.#poller.isDue(number))
        .filter((number) => !stopped || this.#poller.isRecent(number));
      // A stopped plan costs no request, unless there is news that may undo the cause.
      if (stopped && (due.length === 0 || stopped === reasonsToStop.merged)) continue;
      await this.#follow(plan.id, pass, due.length > 0);
      for (const number of due) read.add(number);
    }
    await this.#publishOtherTasks(pass);
    return read;
  }

  async #follow(id: TaskId, pass: Pass, hasNews: boolean): Promise<void> {
    const context = this.#context;
    const state = this.#lock(id) && (await readPlanState(context, id));
    if (!state) return;
    const memory = this.#memories.get(id) ?? {};
    this.#memories.set(id, memory);
    const { pull, stopped } = state.record;
    const isLast = pass === "last";
    const seen = summarize({ ...state, isBusy: state.isBusy && !isLast });
    const isChanged = seen !== memory.seen;
    const isDue = hasNews || this.#failures.has(id);
    const isOpen = pass === "poll" && pull?.state === "open" && !stopped;
    const baseTip = isOpen ? (await context.fetchBase(pull.base)).commit : memory.baseTip;
    if (isChanged || isDue || (isOpen && (memory.awaitsCi || baseTip !== memory.baseTip))) {
      const visit = { isChanged, isDue, isLast, memory };
      const follow = (): Promise<void> => followPlan(context, state, visit);
      if (await this.#attempt(id, follow, seen, hasNews)) Object.assign(memory, { seen, baseTip });
    }
    const mayPlan = state.plan.subtasks.length === 0 && !this.#ending.signal.aborted;
    const latest = mayPlan && (await readPlanState(context, id));
    if (latest) this.#planning.start(context, latest);
  }

  /** Tasks on no plan's branch get one pull request. It is not followed, since no plan could take its repairs. */
  async #publishOtherTasks(pass: Pass): Promise<void> {
    const { list, worker, isLeft } = this.#context;
    const { options, branches } = worker;
    if (!branches.main || options.plan !== undefined) return;
    const { tasks } = await list.list(options.branch === undefined ? { plan: "" } : {});
    const seen = tasks.flatMap(({ commit }) => commit ?? []).join();
    const isWanted = seen && (pass === "last" || !isBusy(tasks, isLeft));
    if (!isWanted || seen === this.#memories.get("")?.seen || !this.#lock("list")) return;
    const { branch } = branches.main;
    const push = (): Promise<void> =>
      publishWork(this.#context, { branch }, ([latest]) => latest?.merged_at === null);
    if (await this.#attempt("list", push, seen)) this.#memories.set("", { seen });
  }

  /** A failure of one thing is tried again ever more rarely while `version` is the same. An outage ends the pass. */
  async #attempt(
    name: string,
    action: () => Promise<void>,
    version = "",
    isUrgent = false,
  ): Promise<boolean> {
    const { worker, warn, signal } = this.#context;
    const last = this.#failures.get(name);
    if (!isUrgent && last?.version === version && worker.clock.now() < last.retryAt) return false;
    try {
      await action();
      this.#failures.delete(name);
      return true;
    } catch (error) {
      if (signal.aborted || isOutage(error)) throw error;
      const [message, count] = [getMessage(error), (last?.count ?? 0) + 1];
      const delayMs = Math.min(this.#poller.intervalMs * 2 ** count, maxRetryMs);
      this.#failures.set(name, { message, count, version, retryAt: worker.clock.now() + delayMs });
      warn(message);
      return false;
    }
  }

  /** One worker of a machine follows each plan. When it dies, the next poll of another takes over. */
  #lock(id: string): boolean {
    const name = `github-${id}`;
    if (this.#context.worker.shared.locks.tryLock(name)) this.#locked.add(name);
    return this.#locked.has(name);
  }

  /** The plans that this worker serves, oldest first. An archived one counts only if it is on GitHub already. */
  async #listPlans(withArchive: boolean): Promise<Task[]> {
    const { list, worker } = this.#context;
    const { plan: named, branch, cwd } = worker.options;
    if (branch !== undefined && named === undefined) return [];
    const query = { isPlan: true, plan: toTaskId(named) };
    const plans = withArchive ? await listAllTasks(list, query) : (await list.list(query)).tasks;
    const isOwnList = named !== undefined || list.settings.source === "project";
    return plans
      .filter((plan) => isOwnList || isPlanFor(plan, cwd))
      .filter((plan) => !plan.archived || plan.metadata?.github !== undefined)
      .sort((a, b) => compareIds(a.id, b.id));
  }
}

/** What of a plan shows on GitHub, or decides what is done there. */
function summarize({ plan, record, tasks, isBusy }: PlanState): string {
  const states = [plan, ...tasks].map(({ id, status, hold, completedAt }) => [
    ...[id, hold],
    status === "completed" && completedAt,
  ]);
  return JSON.stringify([states, isBusy, record.issue, record.pull?.number]);
}

/** Whether the next plan's requests would fail in the same way. */
function isOutage(error: unknown): boolean {
  if (error instanceof GitHubError)
    return !["forbidden", "not_found", "refused"].includes(error.code);
  return isStoreOutage(error);
}
