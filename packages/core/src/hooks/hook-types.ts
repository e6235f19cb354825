import type { Task } from "../model/task.js";
import type { HookEvent } from "./hook-commands.js";

/** What a hook is given. The fields are those of Claude Code's task hooks, and the whole task. */
export interface HookInput {
  session_id: string;
  cwd: string;
  hook_event_name: HookEvent;
  task_id: string;
  task_subject: string;
  task_description: string;
  teammate_name: string;
  team_name?: string;
  task: Task;
}

// biome-ignore lint/suspicious/noConfusingVoidType: a hook that lets the change pass returns nothing
export type HookVerdict = { decision: "block"; reason?: string } | undefined | void;

/** Blocks by returning a decision. An exception is reported and does not block. */
export type HookFunction = (
  input: HookInput,
  signal: AbortSignal,
) => HookVerdict | Promise<HookVerdict>;

export type HookFunctions = Partial<Record<HookEvent, HookFunction | HookFunction[]>>;

type Variables = Record<string, string | undefined>;

/** Turns a hook's command into the one to start, such as the same command in a sandbox. */
export type HookWrapper = (launch: { argv: string[]; cwd: string; env: Variables }) => {
  argv: string[];
  env: Variables;
};
