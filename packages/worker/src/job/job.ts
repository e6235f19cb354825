import type { Task } from "@tasks/core";
import * as z from "zod/mini";

const text = z.optional(z.string());
const flag = z.optional(z.boolean());
const count = z.optional(z.number());
// Jobs come from a store that others can write, and these two go into commands and paths.
const commit = z.optional(z.string().check(z.regex(/^[0-9a-f]{40,64}$/)));
const folderName = z.optional(z.string().check(z.regex(/^[0-9a-z]+$/)));

const usage = z.object({ inputTokens: z.number(), outputTokens: z.number(), costUsd: count });

const failure = z.object({
  kind: z.enum([
    "prepare",
    "execute",
    /** The agent ended its turn without saying that the task is done, or it gave the task up. */
    "incomplete",
    /** The workspace cannot be merged as it is, as after an unfinished rebase. */
    "workspace",
    "check",
    "hook",
    "conflict",
    "review",
    /** The agent has no permission to edit. */
    "permission",
    /** The agent cannot be used at all, as when it is logged out. */
    "agent",
    /** Something of the worker's own failed, such as a git command. */
    "error",
  ]),
  cause: z.string(),
  /** The run that failed, and the end of its output. */
  run: text,
  output: text,
  isAgent: flag,
  /** Somebody meant it, or another try is sure to end the same way. */
  isFinal: flag,
  /** The cause may lie outside the task, so it counts towards the circuit breaker. */
  maybeSystemic: flag,
  /** The check also fails without the task's work. */
  failsOnBase: flag,
});

/** How one run of the executor ended. */
const turn = z.union([
  z.object({ kind: z.literal("done"), result: z.string() }),
  z.object({ kind: z.literal("unconfirmed"), message: z.string(), run: text, followedUp: flag }),
  z.object({ kind: z.literal("paused"), until: z.number(), failure, othersSucceeded: flag }),
  z.object({ kind: z.enum(["failed", "silent"]), failure }),
  z.object({ kind: z.enum(["interrupted", "session_lost"]) }),
]);

/** Why the agent gets another turn. */
const feedback = z.union([
  z.object({ kind: z.literal("failure"), failure }),
  z.object({ kind: z.enum(["follow_up", "interrupted", "answered", "unblocked", "updated"]) }),
]);

const phases = [
  "workspace",
  "prepare",
  "execute",
  "commit",
  "review",
  "queued",
  "check",
  "done",
] as const;

const jobSchema = z.object({
  phase: z.enum(phases),
  /** Counts from 1. Only a failure that uses up a try raises it. */
  attempt: z.number(),
  /** Fixed at the first claim. An empty string is the default profile. */
  profile: text,
  /** The executor's or reviewer's run, from its start until its outcome is recorded. */
  run: text,
  /** The outcome of the latest turn, until it is acted on. `done` stays while the work stands. */
  turn: z.optional(turn),
  feedback: z.optional(feedback),
  /** The failure that put the task on hold. */
  failure: z.optional(failure),
  /** No turn starts before this time, in milliseconds since 1970. */
  notBefore: count,

  sessionId: text,
  /** Identifies the agent that the session belongs to. */
  agent: text,
  sessionUsage: z.optional(usage),
  usage: z.optional(usage),
  /** What the agent has been told: the number of notes, and a hash of the description. `owner` is its own name. */
  seen: z.optional(z.object({ notes: z.number(), description: z.string(), owner: text })),
  /** A hash of the result that the task had before this job. */
  earlierResult: text,

  /** The checkout, the machine and the integration branch that the work is for. */
  repository: text,
  machine: text,
  branch: text,
  remote: text,
  workspace: folderName,
  base: commit,
  head: commit,
  /** The next turn starts from the integration branch, and not from the saved work. */
  restart: flag,
  /** The integration branch is merged into the workspace before the next turn. */
  sync: flag,
  /** The work so far was made with no permission to edit, and lands only once that is given. */
  isUnpermitted: flag,
  /** `head` is only a backup: it holds conflict markers, for example. */
  hasProblems: flag,
  /** The commit of the latest conflict. A second conflict with it is no progress, and uses up a try. */
  conflictedWith: commit,
  /** Conflicting files that have no markers, each with a hash of what the merge left. */
  unmarked: z.optional(z.record(z.string(), z.string())),
  /** New paths that git ignores. */
  ignored: z.optional(z.array(z.string())),

  /** Set by the first worker that asks for a review, so that no later worker skips it. */
  needsApproval: flag,
  verdict: z.optional(
    z.object({ approved: z.boolean(), head: text, by: z.string(), reason: text }),
  ),
  needsReviewer: flag,
  /** The head that the reviewing agent has approved. */
  reviewed: commit,

  /** Bounds for the loops that use up no try. */
  counters: z.object({
    followUps: count,
    silences: count,
    pauses: count,
    updates: count,
    objections: count,
  }),
  firstPausedAt: count,

  /** Set once a check has run on the work, so that nobody drops that check unawares. */
  wasChecked: flag,
  commit,
  unchanged: flag,
});

/** A task's progress. It is stored with the task, so that any worker can go on from it. */
export type Job = z.infer<typeof jobSchema>;
export type Phase = Job["phase"];
export type Failure = z.infer<typeof failure>;
export type Turn = z.infer<typeof turn>;
export type Feedback = z.infer<typeof feedback>;

/** The task's job. Undefined if it has none, or one that this version cannot read. */
export function readJob(task: Pick<Task, "job">): Job | undefined {
  return task.job && z.safeParse(jobSchema, task.job).data;
}
