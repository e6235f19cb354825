import { addUsage, type Verdict } from "@tasks/core";
import type { JobEvent, ProgressEvent, Situation, Transition } from "./events.js";
import {
  type ActiveJob,
  type Failure,
  getJudgedBase,
  getRun,
  hasChange,
  hasUnsavedWork,
  type JobIn,
  type Work,
} from "./job.js";
import { endAttempt, enter, finish, getPromptData, setUp, submit, suspend } from "./next-phase.js";
import {
  describeConflict,
  fail,
  markMayHaveLanded,
  onConflict,
  onError,
  repair,
} from "./on-failure.js";
import { onFinalReview } from "./on-final-review.js";
import { onGuarded, onPassed } from "./on-guard.js";
import { onPrepareFailed, stopForSetUp } from "./on-set-up.js";
import { onReview, onTurn, waitForVerdict } from "./on-turn.js";

const ancestorPollMs = 100;

/** Events after which git and the set-up have shown that they work, so that their failures are counted anew. */
const clearsErrors: ReadonlySet<JobEvent["kind"]> = new Set([
  "claimed",
  "prepared",
  "committed",
  "guarded",
  "failed",
  "conflicted",
]);

/** Every change of a job passes through here. It is pure: the runner carries out the effect. */
export function reduce(job: ActiveJob, event: JobEvent, situation: Situation): Transition {
  if (isProgress(event)) return { job: onProgress(job, event) };
  const counted = {
    ...job,
    usage: "usage" in event && event.usage ? addUsage(job.usage, event.usage) : job.usage,
    counters: clearsErrors.has(event.kind)
      ? { ...job.counters, errors: undefined, prepares: undefined, passesWithoutWork: undefined }
      : job.counters,
  };
  const applied = applyEvent(counted, event, situation);
  const next =
    applied.effect || applied.job.phase === "done" ? applied : beforeStep(applied.job, situation);
  const { effect } = next;
  if (effect?.kind !== "retry" && effect?.kind !== "fail") return next;
  const endedAttempts = endAttempt(next.job, effect.attempt, situation, effect.failure);
  return { job: { ...next.job, endedAttempts }, effect };
}

/** Whether the job's next step may run now. */
function beforeStep(job: ActiveJob, situation: Situation): Transition {
  // A turn's work is always saved, and its run always accounted for, before the task is let go.
  if (job.phase === "commit" || getRun(job)) return { job, mustBeStored: job.phase === "commit" };
  const suspended = suspend(job, situation);
  if (suspended) return suspended;
  // Every other step stores the job when its run starts.
  const role = job.phase === "final_review" ? "execute" : job.phase;
  if (role !== "execute" && role !== "review") return { job, mustBeStored: job.phase === "queued" };

  const agent = situation.agents[role];
  if (agent?.pausedUntil !== undefined) {
    const { key, pausedUntil: until } = agent;
    return {
      job: { ...job, notBefore: until, pausedAgent: key },
      effect: { kind: "wait_for_agent", until },
    };
  }
  // A pause that an earlier worker stored still holds for the same agent.
  const { notBefore = 0, pausedAgent } = job;
  if (notBefore <= situation.now || pausedAgent !== agent?.key) return { job };
  const failure: Failure = { kind: "execute", cause: "An earlier worker reached its limit" };
  return { job, effect: { kind: "pause_agent", role, failure, resetsAt: notBefore } };
}

function isProgress(event: JobEvent): event is ProgressEvent {
  return (
    event.kind === "turn_started" ||
    event.kind === "review_started" ||
    event.kind === "check_started"
  );
}

function onProgress(job: ActiveJob, event: ProgressEvent): ActiveJob {
  if (event.kind === "check_started")
    return { ...expectPhase(job, "queued", "check"), phase: "check", requiresCheck: true };
  const started = { run: event.run, notBefore: undefined, pausedAgent: undefined };
  if (event.kind === "review_started")
    return {
      ...expectPhase(job, "review", "final_review"),
      ...started,
      seen: event.seen ?? job.seen,
    };
  const { seen, newSession: session = job.session } = event;
  const unreadSince = event.newSession ? undefined : (job.unreadSince ?? job.seen);
  return { ...expectPhase(job, "execute"), ...started, seen, unreadSince, session };
}

function applyEvent(
  job: ActiveJob,
  event: Exclude<JobEvent, ProgressEvent>,
  situation: Situation,
): Transition {
  switch (event.kind) {
    case "claimed":
      return onClaimed(job, event, situation);
    case "skipped":
      return job.phase === "queued" || job.phase === "check"
        ? submit(job, job.result, situation)
        : { job };
    case "not_landed": {
      const checked = { ...expectPhase(job, "queued", "check"), mayHaveLanded: undefined };
      return submit(checked, checked.result, situation);
    }
    case "error":
      return onError(job, event, situation);
    case "failed":
      if (job.phase === "review") return waitForVerdict(job, event.failure.cause);
      if (event.failure.isMissingCommand && event.failure.failsOnBase && !situation.isCompleted)
        return stopForSetUp(job, event.failure);
      return fail(job, event.failure, situation);
    case "prepare_failed":
      return onPrepareFailed(
        expectPhase(job, "prepare", "guard", "queued", "check"),
        event,
        situation,
      );
    case "unprepared":
      return {
        job: enter(job, { phase: "prepare", promptData: expectPhase(job, "execute").promptData }),
      };
    case "ancestor_running":
      return { job, effect: { kind: "sleep", milliseconds: ancestorPollMs } };
    case "blockers_missing":
      return { job, effect: { kind: "decline", reason: event.reason, lacksBlockers: true } };
    case "branch_unavailable":
      return { job, effect: { kind: "decline", reason: event.reason, lacksBranch: true } };
    case "workspace_ready":
      return onWorkspaceReady(expectPhase(job, "workspace"), event, situation);
    case "workspace_lost": {
      const lost = { ...job, workspace: undefined };
      const promptData =
        job.phase === "prepare"
          ? job.promptData
          : { feedback: { kind: "interrupted" } as const, ...getPromptData(job) };
      return { job: setUp(lost, promptData, situation.isAgent ? "keep" : "restart", situation) };
    }
    case "prepared":
      return { job: enter(job, { phase: "execute", promptData: getPromptData(job) }) };
    case "executed": {
      const { turn, sessionId: id = job.session?.id, usage } = event;
      const session = job.session && {
        ...job.session,
        id,
        usage: addUsage(job.session.usage, usage),
      };
      const executed = enter(
        { ...job, session },
        { phase: "commit", promptData: getPromptData(job), turn },
      );
      return situation.isIsolated ? { job: executed } : onTurn(executed, turn, situation);
    }
    case "committed":
      return onCommitted(expectPhase(job, "commit"), event, situation);
    case "guarded":
      return onGuarded(expectPhase(job, "guard"), event.testChange, situation);
    case "earlier_tests_failed": {
      const unguarded = { ...expectPhase(job, "queued", "check"), guard: undefined };
      return submit(unguarded, unguarded.result, situation);
    }
    case "reviewed":
      return onReview({ ...expectPhase(job, "review"), run: undefined }, event.outcome, situation);
    case "final_reviewed": {
      const reviewed = { ...expectPhase(job, "final_review"), run: undefined };
      return onFinalReview(reviewed, event.outcome, situation);
    }
    case "passed":
      if (situation.isCompleted) return finish(job, situation);
      return onPassed(expectPhase(job, "queued", "check"), situation);
    case "conflicted": {
      const { files, onto } = event;
      const conflict = { onto, mutex: `file ${files[0]}` };
      return onConflict(job, describeConflict(job, files), conflict, situation);
    }
    case "failed_together":
      return onConflict(job, event.failure, { onto: event.onto, mutex: "check" }, situation);
    case "landed": {
      // An update that is no longer needed ends before its check, and adds nothing unchecked.
      const isNeedless = job.phase === "workspace" && situation.hasCheck;
      return finish(isNeedless ? { ...job, requiresCheck: true } : job, situation, event);
    }
  }
}

function onClaimed(
  stored: ActiveJob,
  { verdict }: Extract<JobEvent, { kind: "claimed" }>,
  situation: Situation,
): Transition {
  const approval = verdict?.approved ? { approvedHead: verdict.head } : stored.approval;
  const job = {
    ...stored,
    lastVerdict: recordVerdict(stored, verdict),
    approval: approval ?? (situation.asksForApproval ? {} : undefined),
    review: stored.review ?? (situation.hasReviewer ? {} : undefined),
  };
  if (verdict && !verdict.approved) {
    const failure: Failure = {
      kind: "review",
      cause: `${verdict.by} rejected the work: ${verdict.reason}`,
    };
    const endedAttempts = endAttempt(job, job.attempt, situation, failure);
    return { job: repair({ ...job, attempt: 1, counters: {}, endedAttempts }, failure, situation) };
  }
  if (hasUnsavedWork(job) || getRun(job)) return { job };
  // More tasks may have landed since, so a plan is looked at again as it is now.
  if ("result" in job && !situation.isPlan)
    return submit(markMayHaveLanded(job), job.result, situation);
  // A workspace whose preparation has not ended is not set up.
  const workspace = job.phase === "prepare" ? undefined : job.workspace;
  const start = job.phase === "workspace" ? job.start : "keep";
  return { job: setUp({ ...job, workspace }, getPromptData(job), start, situation) };
}

function recordVerdict(
  { work, lastVerdict }: ActiveJob,
  verdict?: Verdict,
): ActiveJob["lastVerdict"] {
  if (!verdict || !work || verdict.head !== work.head) return lastVerdict;
  const { head, linesHash } = work;
  const { approved, reason } = verdict;
  return { base: getJudgedBase(work), head, linesHash, approved, reason };
}

function onWorkspaceReady(
  job: JobIn<"workspace">,
  { workspace, work, needsPrepare, merge }: Extract<JobEvent, { kind: "workspace_ready" }>,
  situation: Situation,
): Transition {
  const included = work?.included ?? [];
  const approval =
    job.approval ?? (included.some(({ needsApproval }) => needsApproval) ? {} : undefined);
  const review = job.review ?? (included.some(({ needsReview }) => needsReview) ? {} : undefined);
  const ready = {
    ...job,
    workspace,
    work: work && { ...work, linesHash: undefined },
    approval,
    review,
  };
  if (job.isDone) {
    const obstacle = hasChange(work) && findObstacle(work, situation);
    return obstacle
      ? fail(ready, obstacle, situation)
      : submit(ready, job.overview?.summary ?? "", situation);
  }
  const { onto, ...merged } = merge ?? {};
  const { conflicts = [] } = merge ?? {};
  const promptData = { ...job.promptData, ...merged };
  if (conflicts.length > 0) {
    const failure = describeConflict(job, conflicts);
    if (!situation.isAgent) return fail(ready, failure, situation);
    if (promptData.feedback?.kind !== "failure") promptData.feedback = { kind: "failure", failure };
    ready.conflictedWith = onto;
  }
  return {
    job: enter(ready, {
      phase: needsPrepare && situation.hasPrepare ? "prepare" : "execute",
      promptData,
    }),
  };
}

function onCommitted(
  job: JobIn<"commit">,
  { work, failure }: Extract<JobEvent, { kind: "committed" }>,
  situation: Situation,
): Transition {
  const { turn } = job;
  // The agent is asked about markerless conflicts once. If it then says again that it is done, they stand.
  const promptData =
    turn.kind === "done" ? { ...job.promptData, markerlessConflicts: undefined } : job.promptData;
  const isUnpermitted =
    situation.isReadOnly &&
    hasChange(work) &&
    (work.head !== job.work?.head || job.work.isUnpermitted === true);
  // An approval stands for as long as the work adds and removes the same lines.
  const { approved, linesHash } = job.lastVerdict ?? {};
  const isStillApproved = approved && linesHash !== undefined && linesHash === work.linesHash;
  const approval = isStillApproved ? { approvedHead: work.head } : job.approval;
  const saved = {
    ...job,
    promptData,
    approval,
    work: { ...work, hasProblems: failure && true, isUnpermitted },
  };
  if (!isUnpermitted) return onTurn(saved, turn, situation, failure);
  return fail(saved, unpermitted, situation);
}

const unpermitted: Failure = {
  kind: "permission",
  cause: "The agent changed files, though it was given no permission to edit",
};

/** Why work from an earlier turn cannot land as it is. */
function findObstacle(work: Work, { isReadOnly }: Situation): Failure | undefined {
  if (work.isUnpermitted && isReadOnly) return unpermitted;
  if (!work.hasProblems) return undefined;
  const cause =
    "Its own earlier work is unfinished, as when it has conflict markers, and has not landed";
  return { kind: "workspace", cause };
}

function expectPhase<Name extends ActiveJob["phase"]>(
  job: ActiveJob,
  ...phases: Name[]
): JobIn<Name> {
  if (phases.includes(job.phase as Name)) return job as JobIn<Name>;
  throw new Error(`The event does not belong to the phase ${job.phase}.`);
}
