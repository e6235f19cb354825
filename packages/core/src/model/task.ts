import type { TaskId } from "./ids.js";

export const statuses = ["pending", "in_progress", "completed"] as const;
export type Status = (typeof statuses)[number];

export const defaultPriority = 2;

export type Metadata = Record<string, unknown>;

export interface Note {
  text: string;
  author: string;
  /** Like every time here, in ISO 8601. */
  at: string;
}

/** A run that worked on a task, and the machine that has the run's output. */
export interface Attempt {
  run: string;
  machine: string;
  at: string;
  /** For a worker's run: which try it belongs to, and which step of that try it is. */
  attempt?: number;
  step?: string;
}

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

/** A person's decision on the work that was at commit `head`. */
export interface Verdict {
  approved: boolean;
  head?: string;
  by: string;
  reason?: string;
}

/**
 * A worker's progress on a task, stored with the task. The list reads only the fields named here,
 * and keeps the worker's other fields as they are.
 */
export interface StoredJob {
  phase: string;
  attempt: number;
  /** The commit that holds the work so far. */
  head?: string;
  /** The commit with which the work landed. */
  commit?: string;
  unchanged?: boolean;
  usage?: Usage;
  verdict?: Verdict;
}

/** What a task's ownership rests on. With no `holder` and no `expiresAt` it lasts until released. */
export interface Claim {
  /** The handle that started the task, and that handle's own name. */
  connection?: string;
  by?: string;
  /** The process whose end ends the claim, as the store names it. */
  holder?: string;
  /** A local process, such as a run, that keeps the claim even after the holder is gone. */
  keptBy?: string;
  expiresAt?: string;
  /** Only the claiming handle completes the task. Others who try record their result. */
  supervised?: boolean;
  /** What the supervised agent has asked for during the latest run. */
  report?: "completed" | "released";
}

/** What stores keep and what the API shows have these in common. */
interface TaskFields {
  id: TaskId;
  subject: string;
  description: string;
  /** Shown while in progress, such as "Writing the tests". */
  activeForm?: string;
  owner?: string;
  status: Status;
  /** Mirrors the `blockedBy` of other tasks. */
  blocks: TaskId[];
  blockedBy: TaskId[];
  metadata?: Metadata;
  /** From 0, the highest, to 4. */
  priority: number;
  labels: string[];
  notes: Note[];
  result?: string;
  /** A reason not to hand the task out. */
  hold?: string;
  holdKind?: HoldKind;
  /** Who gets the answer to the open question. */
  askedBy?: string;
  job?: StoredJob;
  parent?: TaskId;
  /** Mirrors the `parent` of other tasks. */
  subtasks: TaskId[];
  attempts?: Attempt[];
  claim?: Claim;
  createdAt?: string;
  startedAt?: string;
  completedAt?: string;
  archived?: boolean;
}

/** A task as a store keeps it. Plain JSON, and never changed in place once a store has it. */
export interface StoredTask extends TaskFields {
  /** Set while a hook may yet roll back the call that created the tasks `first` to `last`. */
  provisional?: { holder: string; first: TaskId; last: TaskId };
  /** The run of a supervised claim that was taken away. The task is not completed while it lives. */
  gate?: string;
  /** Marks the task that keeps Claude Code from wiping a completed list. */
  guard?: boolean;
  /** A store that loads metadata on demand sets this to say that the task is not internal. */
  knownPublic?: boolean;
  /** Fields that another program wrote, kept so that they survive a rewrite. */
  unknownFields?: Record<string, unknown>;
}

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
  return !task.knownPublic && Boolean(task.metadata?._internal);
}

/** Where a task stands, in one word. */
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

/** A task as the API shows it: its fields, and what follows from the rest of the list. */
export interface Task extends TaskFields {
  stage: Stage;
  openBlockers: TaskId[];
  /** The open blockers of its ancestors, apart from those that it has itself. Absent if none. */
  inheritedBlockers?: TaskId[];
  openSubtasks: TaskId[];
  /** The nearest ancestor that is on hold or has an open blocker. */
  blockedAncestor?: TaskId;
  /** Its holder is gone or its lease is over, so anyone can claim it. */
  abandoned?: boolean;
  attention?: Attention;
  /** The commit with which a worker landed the task. */
  commit?: string;
  /** A worker completed the task with no change to any file. */
  unchanged?: boolean;
  usage?: Usage;
}

/** A task with what its taker needs: the results of the tasks it waited for. */
export interface TaskWithContext extends Task {
  blockerResults: { id: TaskId; subject: string; result?: string; commit?: string }[];
}
