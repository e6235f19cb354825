import type { Task } from "@tasks/core";
import type { AgentProgress } from "@tasks/runtime";
import type { TaskFailure } from "./summary.js";

/** The parts of an attempt, in order. */
export type Step = "prepare" | "execute" | "merge" | "check";

/** What the worker reports as it goes. Texts are the users' own: make them safe before printing. */
export type WorkEvent =
  /** Always the first. `total` is how many tasks it expects to take. */
  | { kind: "started"; list: string; total: number; concurrency: number; branch?: string }
  | { kind: "notice"; message: string }
  /** Nothing is ready. `on` holds the tasks that other living processes are at work on. */
  | { kind: "waiting"; on: Task[] }
  | { kind: "attempt"; task: Task; attempt: number }
  | { kind: "step"; task: Task; step: Step; run?: string }
  | { kind: "progress"; task: Task; progress: AgentProgress }
  | { kind: "retrying"; task: Task; failure: TaskFailure }
  | Ending;

/** How the worker's turn at one task ended. */
export type Ending =
  /** `unchecked`: it was completed by force or by another program, not by the worker. */
  | { kind: "completed"; task: Task; durationMs: number; unchecked: boolean }
  | { kind: "failed"; task: Task; failure: TaskFailure }
  | { kind: "released"; task: Task; reason: string }
  | { kind: "lost"; task: Task };
