import type { PlannedTask, Usage, Verdict } from "@tasks/core";
import type { Landing } from "@tasks/git";
import type {
  ActiveJob,
  Failure,
  Job,
  PromptData,
  StoredTestChange,
  Turn,
  Uncommitted,
  Work,
} from "./job.js";

/** What a step yields while it goes on. */
export type ProgressEvent =
  | { kind: "turn_started"; run: string; seen: ActiveJob["seen"]; newSession?: { agent: string } }
  /** `seen` is how far a plan had got when its final review read it. */
  | { kind: "review_started"; run: string; seen?: ActiveJob["seen"] }
  | { kind: "check_started" };

/** How work left the merge queue. */
export type QueueEvent =
  /** `commit` is the branch's new tip. There is no `landing` if the work changed nothing. */
  | { kind: "landed"; commit?: string; landing?: Landing; uncommitted?: Uncommitted }
  /** The work passed its check, and was not to land. */
  | { kind: "passed" }
  /** `onto` is the commit that the work was merged with. */
  | { kind: "failed"; failure: Failure; onto?: string }
  | { kind: "conflicted"; files: string[]; onto?: string }
  | { kind: "blockers_missing"; reason: string }
  /** Nothing happened, as when a wait was cut short. */
  | { kind: "skipped" };

/** What the runner reports to the reducer. Most of these are a step's outcome. */
export type JobEvent =
  | ProgressEvent
  | QueueEvent
  /** `verdict` is a person's decision since the job was stored. */
  | { kind: "claimed"; verdict?: Verdict }
  /** Something of the worker's own failed. A transient error is worth repeating the step for. */
  | { kind: "error"; cause: string; isTransient: boolean }
  /** The branch cannot be moved for now, as when the user has checked it out. */
  | { kind: "branch_unavailable"; reason: string }
  /** Work that may have landed has not. */
  | { kind: "not_landed" }
  /** The task has to wait for the end of an ancestor's turn, whose work it starts from. */
  | { kind: "ancestor_running" }
  | {
      kind: "workspace_ready";
      workspace?: string;
      work?: Work;
      needsPrepare: boolean;
      /** The commit that was merged in, and what came of that. */
      merge?: Omit<PromptData, "feedback"> & { onto: string };
    }
  /** The workspace is gone, or is on another machine. */
  | { kind: "workspace_lost" }
  | { kind: "prepared" }
  /** The workspace's set-up has gone, or was for other files. */
  | { kind: "unprepared" }
  | {
      kind: "prepare_failed";
      failure: Failure;
      /** Undefined if that was not tried. */
      passesWithoutWork?: boolean;
      /** It also passes on the work by itself, and fails only merged with this commit. */
      failsTogetherWith?: string;
      /** Some preparation of this worker has passed. */
      hasPassedBefore: boolean;
    }
  | { kind: "executed"; turn: Turn; sessionId?: string; usage?: Usage }
  /** `failure` says why the work cannot be merged. */
  | { kind: "committed"; work: Work; failure?: Failure }
  /** The work adds no secret. `testChange` is what it does to the files that judge it. */
  | { kind: "guarded"; testChange?: StoredTestChange }
  /** They fail on the work as merged with what has landed since the guard ran. */
  | { kind: "earlier_tests_failed" }
  | { kind: "reviewed"; outcome: ReviewOutcome; usage?: Usage }
  | { kind: "final_reviewed"; outcome: FinalOutcome; usage?: Usage }
  /** The work passes by itself, and fails the check together with what has landed since. */
  | { kind: "failed_together"; failure: Failure; onto: string };

export type ReviewOutcome =
  | { kind: "approved" | "objected" | "no_verdict"; text: string }
  | Extract<Turn, { kind: "limited" | "interrupted" }>;

export type FinalOutcome =
  | { kind: "goal_met"; title?: string; summary: string }
  | { kind: "gaps"; tasks: PlannedTask[] }
  | { kind: "failed"; failure: Failure }
  | Extract<Turn, { kind: "limited" | "interrupted" }>;

/** What the reducer asks for. The runner stores the job with each effect but `sleep` and `decline`. */
export type Effect =
  /** Repairs with the same `mutex` run one at a time. */
  | { kind: "retry"; failure: Failure; attempt: number; mutex?: string }
  | { kind: "note"; text: string }
  /** With a `question`, the plan goes on hold first, so that the new tasks wait for the answer. */
  | { kind: "add_subtasks"; tasks: PlannedTask[]; question?: string }
  | { kind: "sleep"; milliseconds: number; keepsSlot?: boolean }
  /** An agent has hit a limit or an outage, so no task may use it for a while. */
  | { kind: "pause_agent"; role: Role; failure: Failure; resetsAt?: number }
  | { kind: "wait_for_agent"; until: number }
  | EndingEffect;

/** These end the worker's claim. */
export type EndingEffect =
  | { kind: "complete"; result?: string }
  | { kind: "fail"; failure: Failure; attempt: number; hold: boolean }
  | { kind: "release"; reason: string; message?: string }
  | { kind: "wait"; for: "question" | "review"; reason?: string }
  /** This worker cannot do the task, and gives it back as it is stored. */
  | { kind: "decline"; reason: string; lacksBlockers?: boolean; lacksBranch?: boolean };

export interface Transition {
  job: Job;
  effect?: Effect;
  /** The job must survive a crash from now on, so it is stored while the next step runs. */
  mustBeStored?: boolean;
}

/** The phase in which an agent is used. */
export type Role = "execute" | "review";

/** A reason, outside the job, why the task cannot go on now. */
export type Suspension =
  | { kind: "interrupted" | "blocked" | "on_hold"; reason: string }
  | { kind: "question" }
  /** No further turn may start, but finished work still lands. */
  | { kind: "no_more_turns"; reason: string };

/** What the reducer needs to know of the task. */
export interface TaskState {
  isParent: boolean;
  isPlan?: boolean;
  /** Someone completed the task by force, or through another program. */
  isCompleted: boolean;
  /** How many runs it has had. */
  runCount: number;
  /** What has been added to it since the executor's last prompt: a question, or else a note or a new description. */
  unseen?: "question" | "from_person" | "from_agent";
  suspension?: Suspension;
}

/** What the reducer needs to know of the worker's options. */
export interface Rules {
  retries: number;
  /** Each task has a workspace of its own. */
  isIsolated: boolean;
  /** An agent repairs its work in place. A command or a function starts again. */
  isAgent: boolean;
  /** The agent was given no permission to edit. */
  isReadOnly: boolean;
  hasPrepare: boolean;
  hasCheck?: boolean;
  hasReviewer: boolean;
  asksForApproval: boolean;
  /** Who decides on work that fails the earlier tests. Default `review`. */
  testChanges?: "review" | "ask" | "report";
}

/** Everything besides the job and the event that a decision depends on. */
export interface Situation extends TaskState, Rules {
  now: number;
  agents: Partial<Record<Role, { key: string; pausedUntil?: number; lastSuccessAt?: number }>>;
}
