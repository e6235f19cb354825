import type { AgentState } from "@tasks/runtime";
import type { FunctionExecutor } from "./executor.js";
import { type RunRequest, runStep } from "./runs.js";

/** Calls a function as a run, so that it can be listed and stopped like any other. */
export async function runFunction(
  executor: FunctionExecutor,
  prompt: string,
  request: RunRequest,
): Promise<AgentState> {
  const [{ claim, job }] = request.contexts;
  // A handle of its own: the claim's handle could complete the task past the check.
  const list = claim.list.as(claim.list.agent, { asAgent: true });
  async function* messages({ cwd, signal }: { cwd: string; signal: AbortSignal }) {
    const value = await executor(claim.task, { attempt: job.attempt, cwd, list, prompt, signal });
    yield { type: "result", result: typeof value === "string" ? value : JSON.stringify(value) };
  }
  try {
    return await runStep(
      { type: "local_agent", prompt, agent: { protocol: "stream", messages } },
      request,
    );
  } finally {
    await list.close();
  }
}
