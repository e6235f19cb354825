import * as z from "zod/mini";
import * as field from "./fields.js";
import type { TaskId } from "./ids.js";
import { limits } from "./limits.js";

export const statuses = ["pending", "in_progress", "completed"] as const;
export type Status = (typeof statuses)[number];

export const defaultPriority = 2;

export type Metadata = Record<string, unknown>;

const optional = z.optional;
const ids = field.listOf(field.taskId);
const optionalText = optional(field.text);

const noteSchema = z.object(
  {
    text: field.text,
    author: field.text,
    /** In ISO 8601, like every time here. */
    at: field.text,
    /** A worker wrote it, or a command inside a worker's run. */
    fromWorker: optional(field.flag),
    /** Absent for an ordinary note. `status` is a worker's own account, as of a failed attempt. */
    kind: optional(field.oneOf(["question", "answer", "verdict", "status"])),
  },
  "must be an object",
);
export type Note = z.output<typeof noteSchema>;

const attemptSchema = z.object(
  {
    run: field.text,
    machine: field.text,
    at: field.text,
    /** For a worker's run: the number of the attempt, and the step within it. */
    attempt: optional(field.count),
    step: optionalText,
  },
  "must be an object",
);
/** A run that worked on a task, and the machine that has the run's output. */
export type Attempt = z.output<typeof attemptSchema>;

/** A hold with no kind was set by hand, by a person or an agent. */
export const holdKinds = ["failed", "question", "review"] as const;
export type HoldKind = (typeof holdKinds)[number];

/** Why a task needs a person. */
export type Attention = HoldKind | "hold" | "abandoned";

/** What agents spent, summed over all requests. Input includes cache reads and writes. */
export interface Usage {
  inputTokens: number;
  outputTokens: number;
  /** Absent if the agent reports no cost. */
  costUsd?: number;
}

const verdictSchema = z.object(
  { approved: field.flag, head: optionalText, by: field.text, reason: optionalText },
  "must be an object",
);
/** A person's decision on the work that was at commit `head`. */
export type Verdict = z.output<typeof verdictSchema>;

/**
 * A worker's progress on a task, stored with the task. The list never changes it, and reads only the
 * fields named here, which every version of a job has.
 */
export interface StoredJob {
  version?: number;
  phase: string;
  attempt: number;
  /** It holds work that has not landed. Default: true until the phase is `done`. */
  hasWork?: boolean;
  /** The commit that holds the work so far. */
  head?: string;
  /** The commit with which the work landed. */
  commit?: string;
  unchanged?: boolean;
  usage?: Usage;
}

export const jobSchema = z.custom<StoredJob>(
  (value) =>
    field.isPlainObject(value) &&
    typeof value.phase === "string" &&
    Number.isFinite(value.attempt) &&
    field.isWithinDepth(value, limits.metadataDepth),
  "must have a phase and an attempt",
);

export const claimSchema = z.object({
  /** The id of the handle that started the task. */
  connection: optionalText,
  /** That handle's agent name, which may differ from the owner. */
  by: optionalText,
  /** The claim ends when this process exits. The store chooses the form of the name. */
  holder: optionalText,
  /** A local process, such as a run, that keeps the claim alive after the holder has exited. */
  keptBy: optionalText,
  expiresAt: optionalText,
  /** Only the claiming handle completes the task. Others who try only record their result. */
  supervised: optional(field.flag),
  /** What the supervised agent asked for during the latest run. */
  report: optional(field.oneOf(["completed", "released"])),
});
/** How long a task's ownership lasts. With no `holder` and no `expiresAt`, until it is released. */
export type Claim = z.output<typeof claimSchema>;

/** Another program may exceed our own depth limit, but not so far that a copy overflows the stack. */
const storedObject = z
  .custom<Metadata>(field.isPlainObject, "must be an object")
  .check(
    z.refine((value) => field.isWithinDepth(value, 500), "is nested more than 500 levels deep"),
  );

/**
 * The one definition of a task's fields. A field added here is stored in files and in Postgres,
 * shown by the API, backed up and recorded in the history. To let callers set it, also add it to
 * `inputs.ts` and `rules/content.ts`.
 *
 * It is looser than `inputs.ts`, because it must accept whatever another program has stored.
 */
const taskSchema = z.object({
  id: field.taskId,
  subject: field.text,
  description: field.text,
  /** Shown while in progress, such as "Writing the tests". */
  activeForm: optionalText,
  owner: optionalText,
  status: field.oneOf(statuses),
  /** Mirrors the `blockedBy` of other tasks. */
  blocks: ids,
  blockedBy: ids,
  /** From 0, the highest, to 4. */
  priority: field.priority,
  labels: field.listOf(field.text),
  /** Those of the labels that were set inside a worker's run. They select no profile. */
  runLabels: optional(field.listOf(field.text)),
  metadata: optional(storedObject),
  notes: field.listOf(noteSchema),
  result: optionalText,
  /** A reason not to hand the task out. */
  hold: optionalText,
  holdKind: optional(field.oneOf(holdKinds)),
  /** Who gets the answer to the open question. */
  askedBy: optionalText,
  job: optional(jobSchema),
  /** Kept until a worker next stores the job. */
  verdict: optional(verdictSchema),
  parent: optional(field.taskId),
  /** Mirrors the `parent` of other tasks. */
  subtasks: ids,
  /** Only a plan has one: the git branch on which the work of its subtasks lands. */
  branch: optionalText,
  /** The repository that a plan was made in: its folder, and the addresses of its remotes. */
  repository: optional(z.object({ path: field.text, remotes: field.listOf(field.text) })),
  attempts: optional(field.listOf(attemptSchema)),
  claim: optional(claimSchema),
  createdAt: optionalText,
  startedAt: optionalText,
  completedAt: optionalText,
  archived: optional(field.flag),
});
type TaskFields = z.output<typeof taskSchema>;

export const taskFieldNames = Object.keys(taskSchema.shape) as (keyof TaskFields)[];

/** A task's fields, and the bookkeeping that stores keep and the API does not show. */
export const storedTaskSchema = z.object({
  ...taskSchema.shape,
  /** Set while a hook may still roll back the call that created the tasks `first` to `last`. */
  provisional: optional(z.object({ holder: field.text, first: field.taskId, last: field.taskId })),
  /** Marks the task that keeps Claude Code from deleting a completed list. */
  guard: optional(field.flag),
  /** Fields that another program wrote, kept so that they survive a rewrite. */
  unknownFields: optional(storedObject),
});
/** A task as a store keeps it. Plain JSON, and never changed in place once a store has it. */
export type StoredTask = z.output<typeof storedTaskSchema>;

/** A task that exists but cannot be read. It keeps its id and still blocks. */
export interface UnreadableTask {
  id: TaskId;
  /** A sentence that names the place and the cause. */
  unreadable: string;
}

export type Entry = StoredTask | UnreadableTask;

export function isReadable(entry: Entry | undefined): entry is StoredTask {
  return entry !== undefined && !("unreadable" in entry);
}

/** Internal tasks are left out of lists, counts and claims. */
export function isInternal(task: StoredTask): boolean {
  return Boolean(task.metadata?._internal);
}

/** A task's status, combined with its blockers, hold and claim. */
export type Stage = (typeof stages)[number];
export const stages = [
  "ready",
  "assigned",
  "blocked",
  "on_hold",
  "in_progress",
  "abandoned",
  "completed",
] as const;

/** A task as the API shows it: its fields, and the state derived from the rest of the list. */
export interface Task extends TaskFields {
  stage: Stage;
  openBlockers: TaskId[];
  /** The open blockers of its ancestors, apart from those that it has itself. Absent if none. */
  inheritedBlockers?: TaskId[];
  openSubtasks: TaskId[];
  /** The plan that it is part of, at any depth. A plan has its own id here. */
  plan?: TaskId;
  /** The nearest ancestor that is on hold or has an open blocker. */
  blockedAncestor?: TaskId;
  /** Its process has exited or its lease has expired, so anyone can claim it. */
  abandoned?: boolean;
  attention?: Attention;
  /** The commit with which a worker landed the task. */
  commit?: string;
  /** A worker completed the task with no change to any file. */
  unchanged?: boolean;
  usage?: Usage;
}

/** A task with the results of the tasks it waited for. */
export interface TaskWithContext extends Task {
  blockerResults: { id: TaskId; subject: string; result?: string; commit?: string }[];
}
