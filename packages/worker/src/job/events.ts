import type { Usage } from "@tasks/core";
import type { Failure, Job, Turn } from "./job.js";

/** What a step reports to the reducer. */
export type JobEvent =
  | { kind: "claimed" }
  /** Nothing happened, as when a wait was cut short. */
  | { kind: "skipped" }
  | { kind: "failed"; failure: Failure; usage?: Usage }
  | {
      kind: "workspace_ready";
      workspace?: string;
      base: string;
      head: string;
      needsPrepare: boolean;
      conflicts: string[];
      unmarked?: Job["unmarked"];
      /** The commit that was merged in. */
      onto?: string;
    }
  /** The workspace is gone, or is on another machine. */
  | { kind: "workspace_lost" }
  | { kind: "prepared" }
  | { kind: "run_started"; run: string; seen?: Job["seen"]; agent?: string; isNewSession?: boolean }
  | { kind: "executed"; turn: Turn; sessionId?: string; usage?: Usage }
  | { kind: "committed"; base: string; head: string; ignored: string[]; failure?: Failure }
  | {
      kind: "reviewed";
      verdict: "approved" | "objected" | "none" | "repeat" | "paused";
      /** With `paused`: the reviewer has served other tasks since it first failed on this one. */
      othersSucceeded?: boolean;
      text: string;
      usage?: Usage;
    }
  | { kind: "check_started" }
  /** The job waits for its agent's limit to end. */
  | { kind: "paused"; until: number }
  /** The work passed its check, and has not landed because it needs approval. */
  | { kind: "passed" }
  | { kind: "conflicted"; files: string[]; onto?: string }
  /** The branch's history was rewritten under the work. */
  | { kind: "outdated" }
  | { kind: "landed"; commit?: string; unchanged?: boolean };

/** What the reducer asks for. Every effect but `retry`, `pause` and `note` ends the worker's claim. */
export type Effect =
  | { kind: "retry"; failure: Failure; attempt: number }
  | { kind: "pause"; until: number; failure: Failure }
  | { kind: "note"; text: string }
  | { kind: "complete"; result?: string }
  | { kind: "fail"; failure: Failure; attempt: number; hold: boolean }
  | { kind: "release"; reason: string; message?: string }
  | { kind: "wait"; for: "question" | "review"; reason?: string };

/** A reason, outside the job, why the task cannot go on now. */
export type Suspension =
  | { kind: "interrupted" | "blocked" | "held"; reason: string }
  | { kind: "question" }
  /** No further turn may start, but finished work still lands. */
  | { kind: "no_more_turns"; reason: string };

/** Everything besides the job and the event that a decision depends on. */
export interface Situation {
  now: number;
  retries: number;
  /** Each task has a workspace of its own. */
  isIsolated: boolean;
  /** An agent repairs its work in place. A command or a function starts again. */
  isAgent: boolean;
  /** The agent was given no permission to edit. */
  isReadOnly: boolean;
  hasPrepare: boolean;
  hasReviewer: boolean;
  asksForApproval: boolean;
  isParent: boolean;
  /** Someone completed the task by force, or through another program. */
  isCompleted: boolean;
  /** Someone else added a note or changed the description since the agent's last prompt. */
  hasUnseenUpdates: boolean;
  suspension?: Suspension;
}
