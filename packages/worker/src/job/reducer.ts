import { formatPaths } from "@tasks/runtime/git";
import { addUsage } from "../policies/budget.js";
import type { Effect, JobEvent, Situation } from "./events.js";
import type { Failure, Feedback, Job, Turn } from "./job.js";

export interface Transition {
  job: Job;
  effect?: Effect;
}

/** How often each loop that uses up no try may repeat. */
const limits = { followUps: 1, silences: 1, pauses: 3, updates: 3, objections: 3 };

export const newJob: Job = { phase: "workspace", attempt: 1, counters: {} };

/** Every change of a job passes through here. It is pure: the runner carries out the effect. */
export function reduce(job: Job, event: JobEvent, situation: Situation): Transition {
  const spent =
    "usage" in event && event.usage ? { ...job, usage: addUsage(job.usage, event.usage) } : job;
  const next = applyEvent(spent, event, situation);
  const isMidStep = event.kind === "run_started" || event.kind === "check_started";
  // A turn's work is always saved, and its run always accounted for, before the task is let go.
  if (isMidStep || next.effect || next.job.phase === "commit" || next.job.run) return next;
  return suspend(next.job, situation) ?? next;
}

/** Whether the work may land without a person's say. */
export function mayLand({ needsApproval, verdict, head }: Job): boolean {
  return !needsApproval || (verdict?.approved === true && verdict.head === head);
}

/** Whether the agent must be told of new notes before its work is accepted. */
export function needsUpdate(job: Job, situation: Situation): boolean {
  return situation.hasUnseenUpdates && canRepair(job, situation) && isBelowLimit(job, "updates");
}

function applyEvent(job: Job, event: JobEvent, situation: Situation): Transition {
  switch (event.kind) {
    case "claimed":
      return onClaimed(job, situation);
    case "skipped":
      return job.phase === "queued" || job.phase === "check" ? submit(job, situation) : { job };
    case "failed":
      return fail(job, event.failure, situation);
    case "workspace_ready": {
      const { workspace, base, head, needsPrepare, conflicts } = event;
      const ready = { ...job, workspace, base, head, restart: undefined, sync: undefined };
      if (!workspace) return submit({ ...ready, turn: job.turn ?? doneWithNoTurn }, situation);
      if (conflicts.length === 0) return { job: afterWorkspace(ready, needsPrepare, situation) };
      const failure = describeConflict(job, conflicts);
      if (!situation.isAgent)
        return job.turn ? conflict(ready, failure, situation) : fail(ready, failure, situation);
      const earlier = job.feedback?.kind === "failure" ? job.feedback : undefined;
      const feedback = earlier ?? { kind: "failure", failure };
      return {
        job: afterWorkspace({ ...ready, turn: undefined, feedback }, needsPrepare, situation),
      };
    }
    case "workspace_lost":
      return {
        job: nextTurn({ ...job, workspace: undefined }, { kind: "interrupted" }, situation),
      };
    case "prepared":
      return { job: afterWorkspace(job, false, situation) };
    case "run_started": {
      const { run, seen = job.seen, agent = job.agent, isNewSession } = event;
      const session = isNewSession ? { sessionId: undefined, sessionUsage: undefined } : {};
      return { job: { ...job, ...session, run, seen, agent, notBefore: undefined } };
    }
    case "executed": {
      const { turn, sessionId = job.sessionId, usage } = event;
      const sessionUsage = usage ? addUsage(job.sessionUsage, usage) : job.sessionUsage;
      const executed = { ...job, run: undefined, turn, sessionId, sessionUsage };
      return situation.isIsolated
        ? { job: { ...executed, phase: "commit" } }
        : onTurn(executed, turn, situation);
    }
    case "committed": {
      const { base, head, ignored, failure } = event;
      const saved = {
        ...job,
        base,
        head,
        hasProblems: failure && true,
        ignored: ignored.length > 0 ? ignored.slice(0, 20) : undefined,
      };
      if (situation.isReadOnly && head !== base && (head !== job.head || job.isUnpermitted)) {
        return fail({ ...saved, isUnpermitted: true }, editedWithoutPermission, situation);
      }
      return onTurn(saved, job.turn ?? { kind: "interrupted" }, situation, failure);
    }
    case "reviewed":
      return onReviewed({ ...job, run: undefined }, event, situation);
    case "check_started":
      return { job: { ...job, phase: "check" } };
    case "passed":
      if (situation.isCompleted) return finish(job);
      return { job: { ...job, phase: "review" }, effect: { kind: "wait", for: "review" } };
    case "conflicted":
      return conflict(job, describeConflict(job, event.files), situation);
    case "outdated":
      return { job: { ...job, phase: "workspace", sync: true } };
    case "landed":
      return finish({
        ...job,
        commit: event.commit,
        unchanged: (event.unchanged && !situation.isParent) || undefined,
      });
  }
}

const doneWithNoTurn: Turn = { kind: "done", result: "" };

const editedWithoutPermission: Failure = {
  kind: "permission",
  cause: "The agent changed files, though it was given no permission to edit",
};

function onClaimed(stored: Job, situation: Situation): Transition {
  const job: Job = {
    ...stored,
    failure: undefined,
    needsApproval: stored.needsApproval || situation.asksForApproval || undefined,
    needsReviewer: stored.needsReviewer || situation.hasReviewer || undefined,
  };
  const { verdict } = job;
  if (verdict && !verdict.approved) {
    const cause = `${verdict.by} rejected the work: ${verdict.reason}`;
    const rejected = { ...job, verdict: undefined, attempt: 1, counters: {} };
    return { job: repair(rejected, { kind: "review", cause }, situation) };
  }
  if (job.run || job.phase === "commit") return { job };
  if (job.phase === "review" || job.phase === "queued" || job.phase === "check")
    return submit(job, situation);
  return { job: startWork(job, situation) };
}

function startWork(job: Job, situation: Situation): Job {
  const isRepair = job.feedback?.kind === "failure" && canRepair(job, situation);
  // A parent is not executed. Its subtasks were, and it only has to be checked.
  const turn = situation.isParent && !isRepair ? (job.turn ?? doneWithNoTurn) : job.turn;
  const next = { ...job, turn, restart: (job.restart && !situation.isParent) || undefined };
  return situation.isIsolated
    ? { ...next, phase: "workspace" }
    : afterWorkspace(next, true, situation);
}

function afterWorkspace(job: Job, needsPrepare: boolean, situation: Situation): Job {
  if (needsPrepare && situation.hasPrepare) return { ...job, phase: "prepare" };
  if (job.turn?.kind !== "done") return { ...job, phase: "execute" };
  return { ...job, phase: situation.isIsolated ? "commit" : "check" };
}

/** Acts on a turn, once its work is saved. `problem` says why that work cannot be merged. */
function onTurn(job: Job, turn: Turn, situation: Situation, problem?: Failure): Transition {
  const { suspension, isCompleted } = situation;
  if (turn.kind === "failed" && isOutsideTask(turn.failure))
    return fail(job, turn.failure, situation);
  if (
    suspension?.kind === "blocked" ||
    suspension?.kind === "question" ||
    suspension?.kind === "held"
  ) {
    const kind = ({ blocked: "unblocked", question: "answered", held: "interrupted" } as const)[
      suspension.kind
    ];
    const waiting = nextTurn({ ...job, sync: kind === "unblocked" }, { kind }, situation);
    const message =
      turn.kind === "done" ? turn.result : turn.kind === "unconfirmed" ? turn.message : undefined;
    return suspend({ ...waiting, phase: "workspace" }, situation, message) as Transition;
  }
  if (turn.kind === "done" || (isCompleted && turn.kind === "unconfirmed")) {
    if (problem) return fail(job, problem, situation);
    const counters = { ...job.counters, followUps: undefined, pauses: undefined };
    const done = turn.kind === "done" ? turn : doneWithNoTurn;
    return submit(
      { ...job, turn: done, feedback: undefined, counters, firstPausedAt: undefined },
      situation,
    );
  }
  if (isCompleted) return finish(job);

  // The prompt of a turn that was cut short may never have been read, so a failure is told again.
  const goOn: Feedback =
    job.feedback?.kind === "failure" || job.feedback?.kind === "answered"
      ? job.feedback
      : { kind: "interrupted" };
  switch (turn.kind) {
    case "failed":
      return fail(job, turn.failure, situation);
    case "unconfirmed": {
      const { message, run, followedUp } = turn;
      if (!followedUp && isBelowLimit(job, "followUps")) {
        return { job: nextTurn(increment(job, "followUps"), { kind: "follow_up" }, situation) };
      }
      const cause = message
        ? `The agent did not finish. It said: ${message}`
        : "The agent gave no answer";
      return fail(
        job,
        { kind: "incomplete", cause, run, isAgent: true, isFinal: true, maybeSystemic: !message },
        situation,
      );
    }
    case "silent":
      if (!isBelowLimit(job, "silences")) return fail(job, turn.failure, situation);
      return { job: nextTurn(increment(job, "silences"), goOn, situation) };
    case "paused": {
      const { until, failure, othersSucceeded } = turn;
      if (othersSucceeded && !isBelowLimit(job, "pauses")) return fail(job, failure, situation);
      const paused = {
        ...increment(job, "pauses"),
        notBefore: until,
        firstPausedAt: job.firstPausedAt ?? situation.now,
      };
      return { job: nextTurn(paused, goOn, situation), effect: { kind: "pause", until, failure } };
    }
    case "session_lost":
      return { job: nextTurn({ ...job, sessionId: undefined }, job.feedback ?? goOn, situation) };
    case "interrupted":
      if (suspension) return { job: nextTurn(job, goOn, situation) };
      return {
        job: nextTurn(job, goOn, situation),
        effect: { kind: "note", text: "An earlier worker ended in the middle of a turn." },
      };
  }
}

/** Sends finished work on its way: to the reviewing agent if it has not seen it, or to its check. */
function submit(job: Job, situation: Situation): Transition {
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

/** A parent with no work of its own has nothing to review. */
function isBareParent({ head, base }: Job, { isParent }: Situation): boolean {
  return isParent && head === base;
}

function onReviewed(
  job: Job,
  { verdict, text }: Extract<JobEvent, { kind: "reviewed" }>,
  situation: Situation,
): Transition {
  if (verdict === "approved") return submit({ ...job, reviewed: job.head }, situation);
  if (verdict === "repeat" || situation.suspension) return { job };
  if (verdict === "none") {
    const reason = `The reviewer gave no verdict. ${text}`.trim();
    return {
      job: { ...job, needsApproval: true },
      effect: { kind: "wait", for: "review", reason },
    };
  }
  const failure: Failure = { kind: "review", cause: "The reviewer objected", output: text };
  if (!isBelowLimit(job, "objections")) return fail(job, { ...failure, isFinal: true }, situation);
  return retry(increment(job, "objections"), failure, situation);
}

function describeConflict({ branch }: Job, files: string[]): Failure {
  return { kind: "conflict", cause: `Merge conflict with ${branch} in ${formatPaths(files, 20)}` };
}

/** Someone else's work landed, which is progress, so a conflict uses up no try. */
function conflict(job: Job, failure: Failure, situation: Situation): Transition {
  if (situation.isCompleted) return finish(job);
  if (situation.isParent && !canRepair(job, situation))
    return fail(job, { ...failure, isFinal: true }, situation);
  return retry(job, failure, situation);
}

function fail(failed: Job, failure: Failure, situation: Situation): Transition {
  const { suspension, retries, isCompleted } = situation;
  const job = { ...failed, run: failure.kind === "error" ? failed.run : undefined };
  const { attempt } = job;
  if (isCompleted) return finish(job);
  // After the worker's own error the job stays where it was, for the next worker to go on from.
  if (failure.kind === "error")
    return { job, effect: { kind: "fail", failure, attempt, hold: false } };
  if (isOutsideTask(failure)) {
    const next = nextTurn(job, job.feedback ?? { kind: "interrupted" }, situation);
    return { job: next, effect: { kind: "fail", failure, attempt, hold: false } };
  }
  const counters = { updates: job.counters.updates, objections: job.counters.objections };
  if (!failure.isFinal && attempt <= retries && suspension?.kind !== "held") {
    const { job: next } = retry({ ...job, attempt: attempt + 1, counters }, failure, situation);
    return { job: next, effect: { kind: "retry", failure, attempt } };
  }
  // Whoever lifts the hold gives the task a full set of tries again.
  const held = repair(
    { ...job, attempt: 1, counters: {}, firstPausedAt: undefined, failure },
    failure,
    situation,
  );
  return { job: held, effect: { kind: "fail", failure, attempt, hold: true } };
}

function isOutsideTask({ kind }: Failure): boolean {
  return kind === "permission" || kind === "agent";
}

function retry(job: Job, failure: Failure, situation: Situation): Transition {
  return {
    job: repair(job, failure, situation),
    effect: { kind: "retry", failure, attempt: job.attempt },
  };
}

function repair(job: Job, failure: Failure, situation: Situation): Job {
  if (failure.kind === "prepare") {
    return startWork({ ...job, workspace: undefined }, situation);
  }
  return nextTurn({ ...job, sync: true }, { kind: "failure", failure }, situation);
}

function nextTurn(job: Job, feedback: Feedback, situation: Situation): Job {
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

/** A parent has an agent to repair it only if one has worked on it. */
function canRepair(job: Job, { isAgent, isParent }: Situation): boolean {
  return isAgent && (!isParent || job.sessionId !== undefined);
}

function suspend(job: Job, { suspension }: Situation, message?: string): Transition | undefined {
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
function finish(job: Job): Transition {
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

function isBelowLimit({ counters }: Job, name: keyof typeof limits): boolean {
  return (counters[name] ?? 0) < limits[name];
}

function increment(job: Job, name: keyof typeof limits): Job {
  return { ...job, counters: { ...job.counters, [name]: (job.counters[name] ?? 0) + 1 } };
}
