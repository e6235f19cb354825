import type { TaskId } from "./ids.js";

/** Tells an agent of news about a task that it owns or has asked about. */
export interface Message {
  /** `updated`: someone else added a note to a task in progress, or changed its description. */
  type: "assigned" | "unblocked" | "answered" | "updated";
  to: string;
  from: string;
  at: string;
  taskId: TaskId;
  subject: string;
  description: string;
  /** The answer, or what was updated. */
  text?: string;
}
