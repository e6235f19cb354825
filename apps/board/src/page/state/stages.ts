import type { Stage, Task } from "@tasks/core";

export const columnNames = {
  attention: "Needs you",
  blocked: "Blocked",
  ready: "Ready",
  in_progress: "In progress",
  completed: "Done",
} as const;
export type Column = keyof typeof columnNames;
export const columns = Object.keys(columnNames) as Column[];

/** What a task is labelled with: why it needs a person or, if it does not, its stage. */
export type DisplayState = Stage | NonNullable<Task["attention"]>;

/** In the order of the "Needs you" column. */
export const attentionNames = {
  question: "Question",
  review: "Needs review",
  failed: "Failed",
  abandoned: "Abandoned",
  hold: "On hold",
};

export const stateNames: Record<DisplayState, string> = {
  ...columnNames,
  ...attentionNames,
  on_hold: "On hold",
  assigned: "Assigned",
};

type Staged = Pick<Task, "stage" | "attention">;

export function getDisplayState({ stage, attention }: Staged): DisplayState {
  return attention ?? stage;
}

const columnByStage: Record<Stage, Column> = {
  blocked: "blocked",
  on_hold: "blocked",
  ready: "ready",
  assigned: "ready",
  in_progress: "in_progress",
  abandoned: "in_progress",
  completed: "completed",
};

export function getColumn({ stage, attention }: Staged): Column {
  return attention ? "attention" : columnByStage[stage];
}

export const priorityNames = ["P0 Urgent", "P1 High", "P2 Normal", "P3 Low", "P4 Lowest"];
export const normalPriority = 2;
