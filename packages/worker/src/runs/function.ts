import type { AgentState } from "@tasks/runtime";
import type { FunctionExecutor } from "../executor.js";
import { type RunContext, type RunRequest, type RunTask, runStep } from "./run-step.js";

/** Calls a function as a run, so that it can be listed and stopped like any other. */
export async function runFunction(
  context: RunContext,
  executor: FunctionExecutor,
  prompt: string,
  request: RunRequest & { tasks: [RunTask] },
): Promise<AgentState> {
  const [owner] = request.tasks;
  const { task, attempt } = owner;
  // A handle of its own: the claim's handle could complete the task past the check.
  const list = owner.list.as(owner.list.agent, { asAgent: true });
  async function* messages({ cwd, signal }: { cwd: string; signal: AbortSignal }) {
    const value = await executor(task, { attempt, cwd, list, prompt, signal });
    yield { type: "result", result: typeof value === "string" ? value : JSON.stringify(value) };
  }
  const spec = { type: "local_agent", prompt, agent: { protocol: "stream", messages } } as const;
  return runStep(context, spec, request).finally(() => list.close());
}
