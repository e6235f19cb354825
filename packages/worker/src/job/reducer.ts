import { addUsage } from "../policies/budget.js";
import type { JobEvent, Situation } from "./events.js";
import type { Failure, Job } from "./job.js";
import {
  afterWorkspace,
  doneWithNoTurn,
  finish,
  increment,
  isBelowLimit,
  nextTurn,
  startWork,
  submit,
  suspend,
  type Transition,
} from "./next-phase.js";
import { conflict, describeConflict, fail, repair, retry } from "./on-failure.js";
import { onTurn } from "./on-turn.js";

export const newJob: Job = { phase: "workspace", attempt: 1, counters: {} };

/** Every change of a job passes through here. It is pure: the runner carries out the effect. */
export function reduce(job: Job, event: JobEvent, situation: Situation): Transition {
  const spent =
    "usage" in event && event.usage ? { ...job, usage: addUsage(job.usage, event.usage) } : job;
  const next = applyEvent(spent, event, situation);
  const isMidStep = ["run_started", "check_started", "paused"].includes(event.kind);
  // A turn's work is always saved, and its run always accounted for, before the task is let go.
  if (isMidStep || next.effect || next.job.phase === "commit" || next.job.run) return next;
  return suspend(next.job, situation) ?? next;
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
        return job.turn
          ? conflict(ready, failure, event.onto, situation)
          : fail(ready, failure, situation);
      const earlier = job.feedback?.kind === "failure" ? job.feedback : undefined;
      const feedback = earlier ?? { kind: "failure", failure };
      return {
        job: afterWorkspace(
          {
            ...ready,
            turn: undefined,
            feedback,
            unmarked: event.unmarked,
            conflictedWith: event.onto,
          },
          needsPrepare,
          situation,
        ),
      };
    }
    case "workspace_lost": {
      const lost = { ...job, workspace: undefined };
      // In these two phases the files held nothing that was not saved.
      if (job.phase === "workspace" || job.phase === "prepare")
        return { job: startWork(lost, situation) };
      return { job: nextTurn(lost, job.feedback ?? { kind: "interrupted" }, situation) };
    }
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
        // An agent that is asked about them once, and says again that it is done, has confirmed them.
        unmarked: job.turn?.kind === "done" ? undefined : job.unmarked,
        ignored: ignored.length > 0 ? ignored.slice(0, 20) : undefined,
      };
      if (situation.isReadOnly && head !== base && (head !== job.head || job.isUnpermitted)) {
        return fail({ ...saved, isUnpermitted: true }, editedWithoutPermission, situation);
      }
      return onTurn(saved, job.turn ?? { kind: "interrupted" }, situation, failure);
    }
    case "reviewed":
      return onReviewed({ ...job, run: undefined }, event, situation);
    case "paused":
      return { job: { ...job, notBefore: event.until } };
    case "check_started":
      return { job: { ...job, phase: "check", wasChecked: true } };
    case "passed":
      if (situation.isCompleted) return finish(job);
      return { job: { ...job, phase: "review" }, effect: { kind: "wait", for: "review" } };
    case "conflicted":
      return conflict(job, describeConflict(job, event.files), event.onto, situation);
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

function onReviewed(
  job: Job,
  { verdict, text, othersSucceeded }: Extract<JobEvent, { kind: "reviewed" }>,
  situation: Situation,
): Transition {
  if (verdict === "approved") return submit({ ...job, reviewed: job.head }, situation);
  if (verdict === "repeat" || situation.suspension) return { job };
  if (verdict === "paused" && (!othersSucceeded || isBelowLimit(job, "pauses"))) {
    return {
      job: { ...increment(job, "pauses"), firstPausedAt: job.firstPausedAt ?? situation.now },
    };
  }
  if (verdict !== "objected") {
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
