import { clip } from "@tasks/core";
import type { ReviewOutcome, Role, Situation, Transition } from "./events.js";
import {
  type ActiveJob,
  type Failure,
  getTestChange,
  type JobIn,
  type PromptData,
  type Turn,
} from "./job.js";
import {
  enter,
  finish,
  getPromptData,
  getTestJudge,
  increment,
  isBelowLimit,
  nextTurn,
  submit,
  suspend,
} from "./next-phase.js";
import { fail, isOutsideTask, retryForFree } from "./on-failure.js";
import { describeWait } from "./on-guard.js";

// Part of the reducer: what follows a turn of the executor or of the reviewing agent.

const feedbackAfter = {
  blocked: "unblocked",
  question: "answered",
  on_hold: "interrupted",
} as const;

/** Acts on a turn, once its work is saved. `problem` says why that work cannot be merged. */
export function onTurn(
  before: ActiveJob,
  turn: Turn,
  situation: Situation,
  problem?: Failure,
): Transition {
  const wasRead = turn.kind === "done" || turn.kind === "unconfirmed";
  const job = wasRead ? { ...before, unreadSince: undefined } : before;
  const { suspension, isCompleted } = situation;
  const promptData = getPromptData(job);
  const tell = (
    kind: (typeof feedbackAfter)[keyof typeof feedbackAfter] | "follow_up",
  ): PromptData => ({
    feedback: { kind },
    markerlessConflicts: promptData.markerlessConflicts,
  });
  if (turn.kind === "failed" && isOutsideTask(turn.failure))
    return fail(job, turn.failure, situation);
  if (suspension && suspension.kind !== "interrupted" && suspension.kind !== "no_more_turns") {
    const start = suspension.kind === "blocked" ? "merge" : "keep";
    const waiting = nextTurn(job, tell(feedbackAfter[suspension.kind]), situation, start);
    const message = "result" in turn ? turn.result : "message" in turn ? turn.message : undefined;
    return suspend(waiting, situation, message) as Transition;
  }
  // The answer came before the run that asked had ended, so how that run ended says nothing.
  const wasStopped = "failure" in turn && turn.failure.isFinal;
  if (situation.unseen === "question" && turn.kind !== "limited" && !wasStopped)
    return { job: nextTurn(job, tell("answered"), situation) };

  if (turn.kind === "done" || (isCompleted && turn.kind === "unconfirmed")) {
    if (problem) return fail(job, problem, situation);
    const { silences, updates, objections } = job.counters;
    const result = addResult(job.resultSoFar, turn.kind === "done" ? turn.result : "");
    const resultSoFar = (situation.isAgent && result) || undefined;
    return submit(
      { ...job, resultSoFar, counters: { silences, updates, objections } },
      result,
      situation,
    );
  }
  if (isCompleted) return finish(job, situation);

  // The prompt of a turn that was cut short may never have been read, so what was new in it is told again.
  const mustRepeat =
    promptData.feedback?.kind === "failure" || promptData.feedback?.kind === "answered";
  const again: PromptData = {
    ...(mustRepeat ? promptData : tell("interrupted")),
    conflicts: problem && promptData.conflicts,
  };
  switch (turn.kind) {
    case "failed":
      return fail(job, turn.failure, situation);
    case "unconfirmed": {
      if (isBelowLimit(job, "followUps"))
        return { job: nextTurn(increment(job, "followUps"), tell("follow_up"), situation) };
      const { message, run } = turn;
      const cause = message
        ? `The agent did not finish. It said: ${message}`
        : "The agent gave no answer";
      const facts = { isAgent: true, isFinal: true, maybeSystemic: !message };
      return fail(job, { kind: "incomplete", cause, run, ...facts }, situation);
    }
    case "silent":
      if (!isBelowLimit(job, "silences")) return fail(job, turn.failure, situation);
      return { job: nextTurn(increment(job, "silences"), again, situation) };
    case "limited":
      return (
        pauseAgent(nextTurn(job, again, situation), "execute", turn, situation) ??
        fail(job, turn.failure, situation)
      );
    case "session_lost": {
      const lost = { ...job, session: undefined };
      if (!isBelowLimit(job, "sessions")) return fail(lost, turn.failure, situation);
      const told = promptData.feedback ? promptData : again;
      return { job: enter(increment(lost, "sessions"), { phase: "execute", promptData: told }) };
    }
    case "interrupted": {
      const text = "An earlier worker ended in the middle of a turn.";
      return {
        job: nextTurn(job, again, situation),
        effect: suspension || turn.atCap ? undefined : { kind: "note", text },
      };
    }
  }
}

/** A result describes the task, so what a repair says is added to it. */
function addResult(earlier: string | undefined, latest: string): string {
  if (!earlier || latest.includes(earlier)) return latest;
  if (earlier.includes(latest)) return earlier;
  return `${clip(earlier, 12_000)}\n\nLater: ${clip(latest, 3900)}`;
}

export function onReview(
  job: JobIn<"review">,
  outcome: ReviewOutcome,
  situation: Situation,
): Transition {
  const { result } = job;
  if (outcome.kind === "approved") return submit(approve(job, outcome.text), result, situation);
  if (outcome.kind === "interrupted") return submit(job, result, situation);
  if (situation.suspension) return { job };
  if (outcome.kind === "objected") {
    const failure: Failure = {
      kind: "review",
      cause: "The reviewer objected",
      output: outcome.text,
    };
    if (!isBelowLimit(job, "objections"))
      return fail(job, { ...failure, isFinal: true }, situation);
    return retryForFree(increment(job, "objections"), failure, situation);
  }
  const paused = outcome.kind === "limited" && pauseAgent(job, "review", outcome, situation);
  return paused || waitForVerdict(job, "text" in outcome ? outcome.text : outcome.failure.cause);
}

/** An agent that was asked only about the tests does not become a reviewer that later work needs. */
function approve(job: JobIn<"review">, text: string): ActiveJob {
  const approved = { ...job, review: job.review && { approvedHead: job.work?.head } };
  const found = getTestChange(job);
  if (!job.guard || !found || getTestJudge(job) !== "reviewer") return approved;
  const explanation = clip(text, 500) || undefined;
  const testChange = { ...found, approvedBy: "reviewer", explanation } as const;
  return { ...approved, guard: { ...job.guard, testChange } };
}

/** A person decides in place of a reviewing agent that gave no verdict. */
export function waitForVerdict(job: JobIn<"review">, cause: string): Transition {
  const subject = getTestJudge(job) ? describeWait(job) : "";
  const reason = `${subject} The reviewer gave no verdict. ${cause}`.trim();
  return {
    job: { ...job, approval: job.approval ?? {} },
    effect: { kind: "wait", for: "review", reason },
  };
}

/** Undefined if the error keeps recurring for this task while the agent serves others, so that it is the task's. */
export function pauseAgent(
  job: ActiveJob,
  role: Role,
  { failure, resetsAt }: Extract<Turn, { kind: "limited" }>,
  { agents, now }: Situation,
): Transition | undefined {
  const { firstPausedAt = now } = job.counters;
  const othersSucceeded =
    resetsAt === undefined && (agents[role]?.lastSuccessAt ?? 0) > firstPausedAt;
  if (othersSucceeded && !isBelowLimit(job, "pauses")) return undefined;
  return {
    job: increment({ ...job, counters: { ...job.counters, firstPausedAt } }, "pauses"),
    effect: { kind: "pause_agent", role, failure, resetsAt },
  };
}
