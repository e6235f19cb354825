// Calls to Claude Code's own list tools, as steps of a script.
import type { Step } from "@tasks/test-support/claude-code";

export function create(subject: string): Step {
  return { name: "TaskCreate", input: { subject, description: "From the client" } };
}

export function update(taskId: string, changes: object): Step {
  return { name: "TaskUpdate", input: { taskId, ...changes } };
}

export function get(taskId: string): Step {
  return { name: "TaskGet", input: { taskId } };
}

export const listAll: Step = { name: "TaskList", input: {} };
