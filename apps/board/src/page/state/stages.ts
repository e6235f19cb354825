import type { Stage } from "@tasks/core";

export const columnNames = {
  blocked: "Blocked",
  ready: "Ready",
  in_progress: "In progress",
  completed: "Done",
} as const;
export type Column = keyof typeof columnNames;
export const columns = Object.keys(columnNames) as Column[];

export const stageNames: Record<Stage, string> = {
  ...columnNames,
  on_hold: "On hold",
  assigned: "Assigned",
  abandoned: "Abandoned",
};

export const columnOf: Record<Stage, Column> = {
  blocked: "blocked",
  on_hold: "blocked",
  ready: "ready",
  assigned: "ready",
  in_progress: "in_progress",
  abandoned: "in_progress",
  completed: "completed",
};

export const priorityNames = ["P0 Urgent", "P1 High", "P2 Normal", "P3 Low", "P4 Lowest"];
export const normalPriority = 2;
