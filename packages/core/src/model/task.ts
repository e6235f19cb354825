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

/** One try at a task: the run that made it, and the machine that has the run's output. */
export interface Attempt {
  run: string;
  machine: string;
  at: string;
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
export type Stage =
  "ready" | "assigned" | "blocked" | "on_hold" | "in_progress" | "abandoned" | "completed";

/** A task as the API shows it: its fields, and what follows from the rest of the list. */
export interface Task extends TaskFields {
  stage: Stage;
  openBlockers: TaskId[];
  openSubtasks: TaskId[];
  /** The nearest ancestor that is on hold or has an open blocker. */
  blockedAncestor?: TaskId;
  /** Its holder is gone or its lease is over, so anyone can claim it. */
  abandoned?: boolean;
}

/** A task with what its taker needs: the results of the tasks it waited for. */
export interface TaskWithContext extends Task {
  blockerResults: { id: TaskId; subject: string; result?: string }[];
}
