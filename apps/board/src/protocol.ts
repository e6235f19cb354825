// What the server and the page say to each other.
import type { HistoryPage, Task, TaskId, TaskWithContext } from "@tasks/core";
import type { RunStatus } from "@tasks/runtime";

/** What the columns and the graph need of a task. What is empty is left out, to keep it small. */
export interface Card
  extends Pick<
    Task,
    | "id"
    | "subject"
    | "stage"
    | "priority"
    | "owner"
    | "activeForm"
    | "hold"
    | "parent"
    | "blockedAncestor"
    | "startedAt"
    | "completedAt"
  > {
  labels?: string[];
  blockedBy?: TaskId[];
  openBlockers?: TaskId[];
  subtasks?: { open: number; total: number };
  notes?: number;
  /** The run of each attempt, oldest first. */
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
  /** When it would have started had it never paused, and when its clock stopped. */
  clock: { from: number; to?: number };
  hasEnded: boolean;
  progress?: { tools: number; tokens: number; activity?: string };
}

/** What changed since the last message. The first on a connection holds everything. */
export interface Delta<Item> {
  isWhole: boolean;
  changed: Item[];
  removed: string[];
  warnings: string[];
}

export interface ListEvents {
  about: { list: string; agent: string };
  tasks: Delta<Card>;
  runs: Delta<RunRow>;
}

export interface OutputEvents {
  /** `restarts` means that the text does not follow on from the last. */
  output: { text: string; restarts: boolean; skippedBytes: number };
  end: { error?: string };
}

export interface TaskDetail {
  task: TaskWithContext;
  history: HistoryPage;
}

export interface Failure {
  error: { code: string; message: string };
}
