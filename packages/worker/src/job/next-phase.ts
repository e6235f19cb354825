import { clip } from "@tasks/core";
import type { Landing } from "@tasks/git";
import type { Rules, Situation, TaskState, Transition } from "./events.js";
import {
  type ActiveJob,
  type Failure,
  getTestChange,
  hasChange,
  type JobIn,
  type PromptData,
  progressFields,
  type StoredTestChange,
  type Uncommitted,
} from "./job.js";

// Part of the reducer: which phase a job goes to next.

/** How often each loop that uses up no try may repeat. */
const limits = { followUps: 1, silences: 1, pauses: 3, sessions: 3, updates: 3, objections: 3 };
const maxEndedAttempts = 50;

type Progress = Pick<ActiveJob, keyof typeof progressFields>;
type PhaseFields<Each = ActiveJob> = Each extends unknown ? Omit<Each, keyof Progress> : never;
type Start = JobIn<"workspace">["start"];

/** Moves a job to a phase, and drops the fields of the one that it leaves. */
export function enter(job: ActiveJob, fields: PhaseFields): ActiveJob {
  const progress = Object.entries(job).filter(([name]) => name in progressFields);
  return { ...(Object.fromEntries(progress) as Progress), ...fields };
}

export function getPromptData(job: ActiveJob): PromptData {
  return "promptData" in job ? job.promptData : {};
}

export function setUp(
  job: ActiveJob,
  promptData: PromptData,
  start: Start,
  situation: Situation,
): ActiveJob {
  if (!situation.isParent) return enter(job, { phase: "workspace", promptData, start });
  // A parent's subtasks were executed in its place, so it gets a turn only to put something right.
  const needsTurn = ["failure", "updated", "answered"].includes(promptData.feedback?.kind ?? "");
  const isDone = !(needsTurn && canRepair(job, situation)) || undefined;
  return enter(job, { phase: "workspace", promptData, start: "merge", isDone });
}

export function nextTurn(
  job: ActiveJob,
  promptData: PromptData,
  situation: Situation,
  start: Start = "keep",
): ActiveJob {
  const { isAgent, isIsolated, isParent } = situation;
  if (!isAgent && isIsolated)
    return setUp({ ...job, workspace: undefined }, promptData, "restart", situation);
  // In a shared folder the preparation runs before each attempt, but not before each turn.
  const isReady = isIsolated
    ? start === "keep" && job.workspace
    : promptData.feedback?.kind !== "failure";
  return isReady && !isParent
    ? enter(job, { phase: "execute", promptData })
    : setUp(job, promptData, start, situation);
}

/** Sends finished work on its way: to the guard and the reviewing agent if they have not seen it, or to its check. */
export function submit(job: ActiveJob, result: string, situation: Situation): Transition {
  // Work that may have landed goes to the queue whatever else is new, since that step finds out.
  if ("mayHaveLanded" in job && job.mayHaveLanded) return { job };
  if (needsAnotherTurn(job, situation)) {
    const { unseen } = situation;
    const counted = unseen === "from_agent" ? increment(job, "updates") : job;
    const kind = unseen === "question" ? "answered" : "updated";
    return { job: nextTurn(counted, { feedback: { kind } }, situation) };
  }
  if (!situation.isIsolated) return { job: enter(job, { phase: "check", result }) };
  const { approval, review, work } = job;
  if (hasChange(work) && job.guard?.head !== work.head)
    return { job: enter(job, { phase: "guard", result }) };
  const isUnreviewed = review && review.approvedHead !== work?.head && !isApproved(job);
  if (needsFinalReview(job, situation)) return { job: enter(job, { phase: "final_review" }) };
  if (situation.isParent && !hasChange(work))
    return { job: enter({ ...job, approval: undefined }, { phase: "queued", result }) };
  if (isUnreviewed && situation.hasReviewer)
    return { job: enter(job, { phase: "review", result }) };
  // A person stands in for a reviewer that this worker does not have.
  const needed = isUnreviewed ? { ...job, approval: approval ?? {} } : job;
  return { job: enter(needed, { phase: "queued", result }) };
}

/** Whether the work has every approval that it needs from a person, and for its change to the tests. */
export function mayLand(job: ActiveJob): boolean {
  return (!job.approval || isApproved(job)) && !getTestJudge(job);
}

/** Who has yet to approve the work's change to the tests, if anyone. */
export function getTestJudge(job: ActiveJob): StoredTestChange["judge"] {
  const { judge, approvedBy } = getTestChange(job) ?? {};
  return approvedBy || isApproved(job) ? undefined : judge;
}

function isApproved({ approval, work }: ActiveJob): boolean {
  return work !== undefined && approval?.approvedHead === work.head;
}

/** Whether submitted work is no longer wanted as it is. */
export function mustLeaveQueue(
  job: ActiveJob,
  situation: TaskState & Pick<Rules, "isAgent">,
): boolean {
  const isSuspended = situation.suspension && situation.suspension.kind !== "no_more_turns";
  return isSuspended || needsAnotherTurn(job, situation) || needsFinalReview(job, situation);
}

/** A plan's review stands for as long as its branch, its goal and its notes are as that review saw them. */
function needsFinalReview(
  { place, overview, work, seen }: ActiveJob,
  { isPlan, isAgent, unseen }: TaskState & Pick<Rules, "isAgent">,
): boolean {
  if (!isPlan || !isAgent || place.branch === undefined) return false;
  return overview?.head !== work?.head || !seen || unseen !== undefined;
}

/** Agents that keep writing notes to each other could go on for ever, so only their notes have a limit. */
function needsAnotherTurn(job: ActiveJob, situation: TaskState & Pick<Rules, "isAgent">): boolean {
  const { unseen, isParent } = situation;
  if (unseen === "question" && !isParent) return true;
  if (!unseen || !canRepair(job, situation)) return false;
  return unseen !== "from_agent" || isBelowLimit(job, "updates");
}

/** A parent has an agent to repair it only if one has worked on it. */
export function canRepair(
  job: ActiveJob,
  { isAgent, isParent }: Pick<Situation, "isAgent" | "isParent">,
): boolean {
  return isAgent && (!isParent || job.session?.id !== undefined);
}

/** Ends the claim, if the task cannot go on now. `message` is what its executor said last. */
export function suspend(
  job: ActiveJob,
  { suspension }: Situation,
  message?: string,
): Transition | undefined {
  if (!suspension) return undefined;
  switch (suspension.kind) {
    case "question":
      return { job, effect: { kind: "wait", for: "question" } };
    case "on_hold": {
      const failure: Failure = {
        kind: "incomplete",
        cause: `It was put on hold: ${suspension.reason}`,
      };
      return {
        job: { ...job, attempt: 1, counters: {} },
        effect: { kind: "fail", failure, attempt: job.attempt, hold: true },
      };
    }
    case "no_more_turns": {
      const needsNoTurn =
        job.phase === "workspace" ? job.isDone : /^(?:guard|queued|check)$/.test(job.phase);
      return needsNoTurn
        ? undefined
        : { job, effect: { kind: "release", reason: suspension.reason } };
    }
    default:
      return { job, effect: { kind: "release", reason: suspension.reason, message } };
  }
}

/** Keeps only what reports need. Without `landed`, the task was completed by force and its work is left. */
export function finish(
  job: ActiveJob,
  situation: Situation,
  landed?: { landing?: Landing; uncommitted?: Uncommitted },
): Transition {
  const { attempt, profile, nonce, place, usage, work, updatesBranch, requiresCheck } = job;
  const landing = landed && (landed.landing ?? work?.earlier?.landing);
  const unchanged =
    (landed && !landing && situation.isIsolated && !situation.isParent && !updatesBranch) ||
    undefined;
  const found = getTestChange(job);
  const approvedBy = found?.approvedBy ?? (isApproved(job) ? "person" : undefined);
  const testChange = found && ({ ...found, approvedBy, failure: undefined } as const);
  return {
    job: {
      ...{ phase: "done", attempt, profile, nonce, place, usage, updatesBranch, requiresCheck },
      overview: job.overview,
      hasAgentResult: (job.resultSoFar !== undefined && !situation.isParent) || undefined,
      ...{ hasLanded: landed !== undefined, landing, unchanged, uncommitted: landed?.uncommitted },
      work: work && { ...work, included: undefined, ignored: unchanged && work.ignored },
      guard: work && testChange && { head: work.head, testChange },
      endedAttempts: endAttempt(job, attempt, situation),
    },
    effect: { kind: "complete", result: "result" in job ? job.result : undefined },
  };
}

export function endAttempt(
  { endedAttempts }: Pick<ActiveJob, "endedAttempts">,
  number: number,
  { runCount }: Situation,
  failed?: Failure,
): ActiveJob["endedAttempts"] {
  const failure = failed && { kind: failed.kind, cause: clip(failed.cause, 300), run: failed.run };
  return [...endedAttempts, { number, runCount, failure }].slice(-maxEndedAttempts);
}

export function isBelowLimit({ counters }: ActiveJob, name: keyof typeof limits): boolean {
  return (counters[name] ?? 0) < limits[name];
}

export function increment<Each extends ActiveJob>(
  job: Each,
  name: keyof Each["counters"] & keyof ActiveJob["counters"],
): Each {
  return { ...job, counters: { ...job.counters, [name]: (job.counters[name] ?? 0) + 1 } };
}
