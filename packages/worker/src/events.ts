import type { Task } from "@tasks/core";
import type { AgentProgress } from "@tasks/runtime";
import type { TaskFailure } from "./summary.js";

/** The parts of an attempt. At `merge` the task is in the merge queue, and holds no slot.
 * `baseline` runs a failed check again without the task's work, and `guard` runs the earlier tests on it.
 * `plan` is an issue being planned, which belongs to no attempt. */
export type Step =
  "plan" | "prepare" | "execute" | "review" | "merge" | "check" | "baseline" | "guard";

/** What the worker reports as it goes. Texts are the users' own: make them safe before printing. */
export type WorkEvent =
  /** Always the first. `total` is how many tasks it expects to take. */
  | { kind: "started"; list: string; total: number; concurrency: number; branch?: string }
  | { kind: "notice"; message: string }
  /** What was seen or done on GitHub. */
  | { kind: "github"; message: string }
  /** Nothing is ready. `on` holds the tasks that other processes, or a person, have to finish. */
  | { kind: "waiting"; on: Task[] }
  /** An agent has hit a limit or an outage. `until` is in milliseconds since 1970. */
  | { kind: "paused"; agent: string; until: number; cause: string }
  | { kind: "attempt"; task: Task; attempt: number }
  | { kind: "step"; task: Task; step: Step; run?: string }
  | { kind: "progress"; task: Task; progress: AgentProgress }
  | { kind: "retrying"; task: Task; failure: TaskFailure }
  | Ending;

/** How the worker's claim on one task ended. */
export type Ending =
  /** `unchecked`: it was completed by force or by another program, not by the worker. */
  | { kind: "completed"; task: Task; durationMs: number; unchecked: boolean }
  | { kind: "failed"; task: Task; failure: TaskFailure }
  /** The task is on hold for an answer or an approval. */
  | { kind: "question" | "review"; task: Task }
  | { kind: "released"; task: Task; reason: string }
  | { kind: "lost"; task: Task };
