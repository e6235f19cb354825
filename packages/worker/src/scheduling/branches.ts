import { isPlanFor, type Task, type TaskList, type TaskQuery, toTaskId } from "@tasks/core";
import {
  BranchBase,
  GitError,
  getDefaultBranchName,
  IntegrationBranch,
  Repository,
} from "@tasks/git";
import pLimit, { type LimitFunction } from "p-limit";
import { type CheckContext, inWorkspaces } from "../checks/context.js";
import { WorkError } from "../errors.js";
import { isAgent, isReadOnly } from "../executor.js";
import { readJob } from "../job/stored-job.js";
import { BaseFollower } from "../landing/base-follower.js";
import { createLandingQueue } from "../landing/landing-queue.js";
import { createRedactor } from "../landing/redactor.js";
import { findAbsentTasks } from "../landing/task-presence.js";
import {
  getBranchLock,
  openWorkplace,
  usesWorkspaces,
  type Workplace,
} from "../landing/workplace.js";
import type { CheckedOptions } from "../options.js";
import type { Isolation } from "../steps/context.js";

interface BranchesOptions {
  options: CheckedOptions;
  /** What is the same for every branch. */
  checks: CheckContext;
  signal: AbortSignal;
  notify(message: string): void;
  /** The remote-tracking branch that a plan starts from, in place of the checkout's branch. */
  start?: string;
  /** Called for each branch, before any task uses it. */
  onOpen(base: BranchBase): Promise<void>;
}

/** Where a task works, or why this worker leaves it. With no `isolation`, in the worker's own folder. */
export type Destination = { isolation?: Isolation } | { refusal: string };

/** The branches that one worker lands on: the list's, and one for each plan. They share one pool. */
export class Branches {
  /** Those that are open, in the order in which they were first needed. */
  readonly all: Isolation[] = [];

  readonly #given: BranchesOptions;
  readonly #checkLimit: LimitFunction;
  /** Git locks its config file for each write, and opening a branch writes there. */
  readonly #oneAtATime = pLimit(1);
  readonly #workplaces: { list?: Workplace; plans?: Workplace } = {};

  constructor(given: BranchesOptions) {
    this.#given = given;
    this.#checkLimit = pLimit(given.options.checkJobs);
  }

  /** The branch of the tasks that are in no plan, or the one that takes everything. */
  get main(): Isolation | undefined {
    return this.all.find(({ plan }) => plan === undefined);
  }

  /** Throws for a set-up that no task could work in. A list with only plans gets no branch of its own. */
  async start(): Promise<Repository | undefined> {
    const { list, plan, issues } = this.#given.options;
    const hasOnlyPlans =
      this.#separatesPlans &&
      (plan !== undefined || (await isAllPlans(list, issues !== undefined)));
    if (!hasOnlyPlans) await this.#openMain();
    // A plan that has begun follows its base, also while none of its tasks is ready.
    const { tasks } = await list.list({ isPlan: true, plan, status: "pending" });
    for (const each of tasks) {
      if ((await list.list({ plan: each.id })).tasks.some(({ job }) => job)) await this.open(each);
    }
    return (await this.#openWorkplace(hasOnlyPlans ? "plans" : "list")).repository;
  }

  /** Opens the branch that a task, or a plan itself, lands on. */
  async open(task: Task): Promise<Destination> {
    const { list, cwd, plan: named } = this.#given.options;
    const known = this.all.find(({ plan }) => plan === task.plan);
    if (known) return { isolation: known };
    const plan = task.plan === undefined ? undefined : await list.get(task.plan);
    // A project's own list stays with it when its folder moves or its remote changes.
    const isOwnList = list.settings.source === "project";
    if (plan && named === undefined && !isOwnList && !isPlanFor(plan, cwd))
      return {
        refusal: `Its plan was made in another repository, ${plan.repository?.path}. Run a worker there, or take it here with --plan ${plan.id}`,
      };
    const own = this.#separatesPlans ? plan : undefined;
    return this.#oneAtATime(async () =>
      own ? this.#openPlan(own) : { isolation: await this.#openMain() },
    ).catch((error: unknown) => {
      if (!this.canWaitOut(error, own?.id)) throw error;
      return { refusal: error.message };
    });
  }

  /** A branch that cannot be used for now stops neither the other plans nor a worker that watches. */
  canWaitOut(error: unknown, plan: string | undefined): error is GitError {
    const isUnavailable = error instanceof GitError && error.code === "branch_unavailable";
    return isUnavailable && (plan !== undefined || this.#given.options.watch === true);
  }

  /** Whether the task's branch can be opened and moved now. */
  async canLand(task: Task): Promise<boolean> {
    try {
      const destination = await this.open(task);
      if ("refusal" in destination) return false;
      const { branch, base } = destination.isolation ?? {};
      await base?.read();
      if (!branch?.remote) await branch?.assertNotCheckedOut();
      return true;
    } catch (error) {
      if (error instanceof GitError) return false;
      throw error;
    }
  }

  /** Those that still follow their base. A completed plan's branch is the user's to merge and delete. */
  async listActive(): Promise<Isolation[]> {
    const active: Isolation[] = [];
    for (const each of this.all) {
      const plan = each.plan && (await this.#given.options.list.get(each.plan));
      if (!each.plan || (plan && plan.status !== "completed")) active.push(each);
    }
    return active;
  }

  close(): void {
    for (const { branch } of this.all) this.#given.checks.locks.unlock(getBranchLock(branch));
  }

  get #separatesPlans(): boolean {
    const { branch, worktree, cwd } = this.#given.options;
    return branch === undefined && worktree !== false && Repository.exists(cwd);
  }

  async #openWorkplace(kind: "list" | "plans"): Promise<Workplace> {
    const { options, checks, signal, notify } = this.#given;
    const { list, plans } = this.#workplaces;
    const known = kind === "list" ? list : (plans ?? (list?.pool && list));
    if (known) return known;
    const isShared = kind === "list" && plans && usesWorkspaces(options);
    const wanted = kind === "plans" ? { ...options, worktree: true } : options;
    const workplace = isShared ? plans : await openWorkplace(wanted, checks.locks, signal, notify);
    this.#workplaces[kind] = workplace;
    return workplace;
  }

  async #openMain(): Promise<Isolation | undefined> {
    const { list, branch, remote: remoteName } = this.#given.options;
    const workplace = await this.#openWorkplace("list");
    const { repository, pool, remote } = workplace;
    if (this.main || !repository || !pool) return this.main;
    const name = branch ?? getDefaultBranchName(list.settings.list);
    if (branch === undefined && (await remote?.getDefaultBranch()) === name) {
      const message = `${name} is the default branch of ${remoteName}. Name it, or another, with --branch.`;
      throw new WorkError("branch_unavailable", message);
    }
    return this.#add(new IntegrationBranch(repository, name, remote), workplace);
  }

  async #openPlan(plan: Task): Promise<Destination> {
    const known = this.all.find((each) => each.plan === plan.id);
    if (known) return { isolation: known };
    const workplace = await this.#openWorkplace("plans");
    const { repository, remote } = workplace;
    const branch = new IntegrationBranch(repository as Repository, plan.branch ?? "", remote);
    if (await isTaken(this.#given.options.list, plan, branch))
      return {
        refusal: `The branch ${branch.mergeName} exists, and was not made for this plan. Rename it, or name a branch with --plan ${plan.id} --branch NAME`,
      };
    return { isolation: await this.#add(branch, workplace, plan.id) };
  }

  async #add(branch: IntegrationBranch, workplace: Workplace, plan?: string): Promise<Isolation> {
    const { options, checks, signal, notify, onOpen } = this.#given;
    const { list, label, check, executor } = options;
    const lock = getBranchLock(branch);
    const start = plan !== undefined && !branch.remote ? this.#given.start : undefined;
    const isNew = start !== undefined && !(await branch.findTip());
    const mayChangeBase =
      !start && !checks.locks.isHeldByOthers(lock) && (await hasPlansWork(list, plan, branch));
    const isNamedByUser = options.branch !== undefined;
    const base = await BranchBase.open(branch, { mayChangeBase, isNamedByUser, start });
    if (isNew && !(await branch.repository.isAncestor("HEAD", (await base.read()).tip)))
      notify(
        `${branch.name} starts from ${start}, without the commits that only your checkout has.`,
      );
    if (!branch.remote && base.name && base.name !== workplace.current && base.name !== start)
      notify(
        `${branch.name} holds earlier work and follows ${base.name}, so it lacks the checkout's latest commits.`,
      );
    await onOpen(base);

    const pool = workplace.pool as Isolation["pool"];
    const context = inWorkspaces(checks, pool);
    const queue = createLandingQueue(context, base, options, this.#checkLimit);
    const canDelegate = isAgent(executor) && !isReadOnly(executor);
    const parent = plan ?? toTaskId(options.plan);
    const delegate = canDelegate ? { list, label, parent } : undefined;
    const follower = new BaseFollower({ base, queue, check, signal, delegate, notify });
    const redact = createRedactor(list, branch.repository.root);
    const isolation = { branch, base, pool, queue, follower, redact, plan };
    checks.locks.share(lock);
    this.all.push(isolation);
    return isolation;
  }
}

/** Whether the list has plans, and nothing unfinished outside them. */
async function isAllPlans(list: TaskList, expectsPlans: boolean): Promise<boolean> {
  const count = async (query: TaskQuery): Promise<number> =>
    (await list.list({ ...query, limit: 0 })).total;
  if (!expectsPlans && (await count({ isPlan: true })) === 0) return false;
  return (await count({ plan: "" })) === (await count({ plan: "", status: "completed" }));
}

/** Whether the checkout has what a plan has done so far, without which it cannot be that plan's base. */
async function hasPlansWork(
  list: TaskList,
  plan: string | undefined,
  { repository, remote }: IntegrationBranch,
): Promise<boolean> {
  if (plan === undefined || remote) return true;
  const { tasks } = await list.list({ plan, status: "completed" });
  return (await findAbsentTasks(repository, tasks, ["HEAD"])).length === 0;
}

/** Whether the branch is somebody else's. It is the plan's if one of its jobs names it, or if a worker has only just made it. */
async function isTaken(list: TaskList, plan: Task, branch: IntegrationBranch): Promise<boolean> {
  const tip = await branch.findTip();
  if (!tip) return false;
  for (const archived of [false, true]) {
    const { tasks } = await list.list({ plan: plan.id, archived });
    if (tasks.some((task) => readJob(task)?.place.branch === branch.name)) return false;
  }
  const record = await BranchBase.open(branch);
  if ((await record.findBuiltOn(tip)) === tip) return false;
  const { base } = await record.read();
  return !base || !(await branch.repository.isAncestor(tip, base));
}
