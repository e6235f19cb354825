import type { TaskId } from "./ids.js";

/** Tells an agent that it was given a task, or that a task it owns can start. */
export interface Message {
  type: "assigned" | "unblocked";
  to: string;
  from: string;
  at: string;
  taskId: TaskId;
  subject: string;
  description: string;
}
