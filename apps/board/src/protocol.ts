// The messages that the server sends to the page. Requests are in requests.ts.
import type { HistoryPage, Task, TaskId, TaskWithContext } from "@tasks/core";
import type { RunStatus } from "@tasks/runtime";
import type { ChangedFile, WorkerStatus } from "@tasks/worker";

/** The part of a task that the columns and the graph show. Empty fields are omitted. */
export interface Card
  extends Pick<
    Task,
    | "id"
    | "subject"
    | "stage"
    | "attention"
    | "priority"
    | "owner"
    | "activeForm"
    | "hold"
    | "parent"
    | "plan"
    | "blockedAncestor"
    | "startedAt"
    | "completedAt"
    | "commit"
    | "unchanged"
  > {
  /** What the worker is doing with the task, as a short phrase. */
  phase?: string;
  /** A worker has begun it, so it takes a worker to go on. */
  hasWork?: boolean;
  /** For a plan and its tasks: the branch that its work lands on. */
  branch?: string;
  /** The branch with its work, if it is completed and that work never landed. */
  unmergedBranch?: string;
  /** A worker completed it with no check. */
  withoutCheck?: boolean;
  labels?: string[];
  blockedBy?: TaskId[];
  openBlockers?: TaskId[];
  inheritedBlockers?: TaskId[];
  subtasks?: { open: number; total: number };
  notes?: number;
  attempts?: number;
  /** The ids of the task's runs, oldest first. */
  runs?: string[];
}

export interface RunRow {
  id: string;
  type: string;
  status: RunStatus | "paused";
  /** The status in a sentence, with the cause of a failure. */
  outcome: string;
  description: string;
  command?: string;
  cwd: string;
  starter: string;
  startTime: number;
  /** `to - from` is the running time without pauses. `to` is absent while the run is running. */
  clock: { from: number; to?: number };
  hasEnded: boolean;
  progress?: { tools: number; tokens: number; activity?: string };
}

export type WorkerRow = Pick<
  WorkerStatus,
  | "name"
  | "state"
  | "startedAt"
  | "endedAt"
  | "pausedUntil"
  | "stopped"
  | "usage"
  | "budgetUsd"
  | "maxTokens"
  | "repository"
  | "branch"
  | "commandLine"
> & { hasEnded: boolean };

/** What changed since the previous message. The first one on a connection has every item. */
export interface Delta<Item> {
  isSnapshot: boolean;
  changed: Item[];
  removed: string[];
  warnings: string[];
}

/** The server-sent events of `/api/events`, by name. */
export interface ServerEvents {
  about: { list: string; agent: string };
  tasks: Delta<Card>;
  runs: Delta<RunRow>;
  /** Sent every second, so that the page can tell a quiet list from a dead connection. */
  heartbeat: { workers: WorkerRow[] };
}

export interface OutputChunk {
  text: string;
  /** The byte offset of `text`. It is past the requested offset if output was skipped. */
  offset: number;
  nextOffset: number;
  /** The run has ended, and no output follows. */
  isLast: boolean;
}

export type RunLink = NonNullable<Task["attempts"]>[number];

/** One of a worker's attempts at a task, as the worker recorded it. */
export interface Attempt {
  number: number;
  failure?: { cause: string };
  steps: RunLink[];
}

export interface TaskDetail extends Pick<Card, "hasWork" | "unmergedBranch" | "withoutCheck"> {
  /** It was completed by force or by another program, and not by its worker. */
  isUnchecked?: boolean;
  /** What its work does to the tests and checks, and why. */
  testChange?: { files: string; reason: string };
  task: TaskWithContext;
  history: HistoryPage;
  /** Oldest first. */
  attempts: Attempt[];
  /** The task's runs that belong to no attempt, such as those of `tasks run --task`. */
  otherRuns: RunLink[];
  /** The subjects of linked tasks that are archived, which the page has no cards for. */
  archivedSubjects: Record<TaskId, string>;
  /** Why an abandoned task is abandoned. `at` is the lease's end, or the owner's last change. */
  abandonment?: { cause: "lease_expired" | "process_ended"; at?: string };
}

export interface DiffHunk {
  oldStart: number;
  newStart: number;
  /** Each starts with `+`, `-`, a space, or `\` for "No newline at end of file". */
  lines: string[];
}

export interface DiffFile extends ChangedFile {
  change?: "added" | "deleted";
  mode?: { from: string; to: string };
  /** Absent if the diff reached its size limit before the end of this file. */
  hunks?: DiffHunk[];
}

export interface Diff {
  files: DiffFile[];
  /** The commit that the diff shows. An approval or a rejection names it. */
  head?: string;
  /** For work that a person has judged before. `files` is absent if that state is on another machine. */
  sinceVerdict?: { approved: boolean; reason?: string; files?: DiffFile[] };
}

export interface DiffSummary extends Pick<Diff, "head"> {
  files: number;
  additions: number;
  deletions: number;
}

/** What git says of completed tasks, where that differs from what their worker recorded. */
export interface WorkLocations {
  /** Their work is neither on the integration branch nor in the checkout. */
  missing: TaskId[];
  /** Their work did not land, but someone has merged it since. */
  mergedByHand: TaskId[];
}

export interface SearchResult {
  ids: TaskId[];
  /** The archived task whose id was searched for. */
  archived?: Pick<Task, "id" | "subject">;
}

export interface ErrorResponse {
  error: { code: string; message: string };
}

/** Shows that the server knows this start's token, which is the page's key's HMAC of `startId`. */
export interface Proof {
  startId: string;
  /** The token's HMAC of the page's nonce. */
  signature: string;
}
