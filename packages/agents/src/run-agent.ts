import { EventEmitter, once } from "node:events";
import { describeError, type PipedProcess } from "@tasks/process/child";
import type { AgentReport, AgentRequest } from "./agent.js";
import { noProgress } from "./agent-run.js";
import type { AgentHost } from "./host.js";
import { startAgent } from "./start-agent.js";

/**
 * Runs one turn to its end, or until `host.signal` aborts, and then signals the agent's process.
 * A failure of any kind is in the report's `error`.
 */
export async function runAgent(spec: AgentRequest, host: AgentHost): Promise<AgentReport> {
  const { signal } = host;
  let report: AgentReport = { progress: noProgress };
  let child: PipedProcess | undefined;
  let stop = (): void => {};
  try {
    signal?.throwIfAborted();
    const { ended, cancel } = await startAgent(spec, {
      ...host,
      async spawn(program, args, options) {
        const spawned = host.spawn(program, args, options);
        // Node reports a missing program as an event, on the next tick.
        if (spawned instanceof EventEmitter) await once(spawned, "spawn");
        child = await spawned;
        return child;
      },
      onChange(changes) {
        report = { ...report, ...changes };
        host.onChange?.(changes);
      },
    });
    stop = () => void Promise.resolve(cancel?.()).finally(() => child?.kill());
    if (signal?.aborted) stop();
    signal?.addEventListener("abort", stop);
    const outcome = await ended;
    return { ...report, ...outcome, ...(signal?.aborted && { error: "It was stopped" }) };
  } catch (error) {
    return { ...report, error: describeError(error) };
  } finally {
    signal?.removeEventListener("abort", stop);
    child?.kill();
  }
}
