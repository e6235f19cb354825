import type { TaskState } from "@tasks/runtime";
import { type Executor, isAgent } from "./executor.js";

/** Claude Code's tools, and ACP's kind of tool. */
const editingTools = new Set(["Edit", "MultiEdit", "NotebookEdit", "Write", "edit"]);
/** Claude Code's flags that bear on what it may do, unlike `--model`. */
const permissionFlag = /^--(?:[\w-]*permission|(?:dis)?allowed-?tools|settings)/i;

export function refusalsOf(run: TaskState): string[] {
  return (run.type === "local_agent" && run.deniedTools) || [];
}

/**
 * Whether the agent was refused an edit because nobody said what it may do. It would say so
 * politely and exit with success, having done nothing, on this task and on every other.
 */
export function lacksPermission(executor: Executor, run: TaskState): boolean {
  if (!isAgent(executor) || !refusalsOf(run).some((tool) => editingTools.has(tool))) return false;
  const { agent } = executor;
  if (agent.protocol === "acp") return !agent.allow?.length;
  return agent.protocol === "claude" && !agent.args?.some((word) => permissionFlag.test(word));
}
