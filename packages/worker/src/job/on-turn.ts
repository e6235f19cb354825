import type { Situation } from "./events.js";
import type { Failure, Feedback, Job, Turn } from "./job.js";
import {
  doneWithNoTurn,
  finish,
  increment,
  isBelowLimit,
  nextTurn,
  submit,
  suspend,
  type Transition,
} from "./next-phase.js";
import { fail, isOutsideTask } from "./on-failure.js";

// Part of the reducer: what follows a turn of the executor.

/** Acts on a turn, once its work is saved. `problem` says why that work cannot be merged. */
export function onTurn(job: Job, turn: Turn, situation: Situation, problem?: Failure): Transition {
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
