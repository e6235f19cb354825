// This entry imports nothing, so that a program can name the tools without loading them.

/** The tools that change the list. */
export const writingToolNames = [
  "TaskCreate",
  "TaskPlan",
  "TaskUpdate",
  "TaskClaim",
  "TaskAsk",
] as const;

/** The list tools and the run tools, except `TaskRun`, which is offered only on request. */
export const defaultToolNames = [
  ...writingToolNames,
  "TaskGet",
  "TaskList",
  "TaskOutput",
  "TaskStop",
] as const;

/** What an agent gets that a worker has given a task. */
export const workerToolNames = [
  "TaskUpdate",
  "TaskAsk",
  "TaskCreate",
  "TaskGet",
  "TaskList",
] as const;
