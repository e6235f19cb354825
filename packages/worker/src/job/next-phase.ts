import type { Effect, Situation } from "./events.js";
import type { Failure, Feedback, Job, Turn } from "./job.js";

// Part of the reducer: which phase a job goes to next.

export interface Transition {
  job: Job;
  effect?: Effect;
}

/** How often each loop that uses up no try may repeat. */
const limits = { followUps: 1, silences: 1, pauses: 3, updates: 3, objections: 3 };

export const doneWithNoTurn: Turn = { kind: "done", result: "" };

export function startWork(job: Job, situation: Situation): Job {
  const isRepair = job.feedback?.kind === "failure" && canRepair(job, situation);
  // A parent is not executed. Its subtasks were, and it only has to be checked.
  const turn = situation.isParent && !isRepair ? (job.turn ?? doneWithNoTurn) : job.turn;
  const next = { ...job, turn, restart: (job.restart && !situation.isParent) || undefined };
  return situation.isIsolated
    ? { ...next, phase: "workspace" }
    : afterWorkspace(next, true, situation);
}

export function afterWorkspace(job: Job, needsPrepare: boolean, situation: Situation): Job {
  if (needsPrepare && situation.hasPrepare) return { ...job, phase: "prepare" };
  if (job.turn?.kind !== "done") return { ...job, phase: "execute" };
  return { ...job, phase: situation.isIsolated ? "commit" : "check" };
}

export function nextTurn(job: Job, feedback: Feedback, situation: Situation): Job {
  const { isAgent, isIsolated, isParent } = situation;
  const next: Job = { ...job, run: undefined, turn: undefined, feedback };
  if (!isAgent) Object.assign(next, { restart: true, workspace: undefined });
  const needsWorkspace = isIsolated && (!isAgent || job.sync || !job.workspace);
  // In a shared folder the preparation runs before each attempt, but not before each turn.
  const needsPrepare = !isIsolated && feedback.kind === "failure";
  return needsWorkspace || needsPrepare || (isParent && !job.sessionId)
    ? startWork(next, situation)
    : { ...next, phase: "execute" };
}

/** Sends finished work on its way: to the reviewing agent if it has not seen it, or to its check. */
export function submit(job: Job, situation: Situation): Transition {
  if (needsUpdate(job, situation)) {
    return { job: nextTurn(increment(job, "updates"), { kind: "updated" }, situation) };
  }
  if (!situation.isIsolated) return { job: { ...job, phase: "check" } };
  const isApproved = job.needsApproval && mayLand(job);
  const isUnreviewed =
    job.needsReviewer && job.reviewed !== job.head && !isApproved && !isBareParent(job, situation);
  if (isUnreviewed && situation.hasReviewer) return { job: { ...job, phase: "review" } };
  // A person stands in for a reviewer that this worker does not have.
  const needsApproval = (job.needsApproval || isUnreviewed) && !isBareParent(job, situation);
  return { job: { ...job, phase: "queued", needsApproval: needsApproval || undefined } };
}

/** Whether the work may land without a person's say. */
export function mayLand({ needsApproval, verdict, head }: Job): boolean {
  return !needsApproval || (verdict?.approved === true && verdict.head === head);
}

/** Whether the agent must be told of new notes before its work is accepted. */
export function needsUpdate(job: Job, situation: Situation): boolean {
  return situation.hasUnseenUpdates && canRepair(job, situation) && isBelowLimit(job, "updates");
}

/** A parent with no work of its own has nothing to review. */
function isBareParent({ head, base }: Job, { isParent }: Situation): boolean {
  return isParent && head === base;
}

/** A parent has an agent to repair it only if one has worked on it. */
export function canRepair(job: Job, { isAgent, isParent }: Situation): boolean {
  return isAgent && (!isParent || job.sessionId !== undefined);
}

export function suspend(
  job: Job,
  { suspension }: Situation,
  message?: string,
): Transition | undefined {
  if (!suspension) return undefined;
  switch (suspension.kind) {
    case "question":
      return { job, effect: { kind: "wait", for: "question" } };
    case "held": {
      const failure: Failure = {
        kind: "incomplete",
        cause: `It was put on hold: ${suspension.reason}`,
      };
      return {
        job: { ...job, attempt: 1, counters: {} },
        effect: { kind: "fail", failure, attempt: job.attempt, hold: true },
      };
    }
    case "no_more_turns":
      if (job.turn?.kind === "done" && job.phase !== "review") return undefined;
      return { job, effect: { kind: "release", reason: suspension.reason } };
    default:
      return { job, effect: { kind: "release", reason: suspension.reason, message } };
  }
}

/** Keeps only what reports need. */
export function finish(job: Job): Transition {
  const {
    attempt,
    profile,
    usage,
    repository,
    machine,
    branch,
    remote,
    base,
    head,
    commit,
    unchanged,
    turn,
  } = job;
  const place = { repository, machine, branch, remote, base, head, commit };
  return {
    job: {
      phase: "done",
      wasChecked: job.wasChecked,
      attempt,
      profile,
      usage,
      ...place,
      unchanged,
      ignored: unchanged ? job.ignored : undefined,
      counters: {},
    },
    effect: { kind: "complete", result: turn?.kind === "done" ? turn.result : undefined },
  };
}

export function isBelowLimit({ counters }: Job, name: keyof typeof limits): boolean {
  return (counters[name] ?? 0) < limits[name];
}

export function increment(job: Job, name: keyof typeof limits): Job {
  return { ...job, counters: { ...job.counters, [name]: (job.counters[name] ?? 0) + 1 } };
}
