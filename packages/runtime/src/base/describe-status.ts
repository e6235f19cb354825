import type { TaskState } from "./state.js";

/** A run's status in one line, with the cause if it failed. */
export function describeStatus(run: TaskState): string {
  const exit = run.type === "local_bash" && run.status === "completed" ? " (exit code 0)" : "";
  const status = run.pausedAt === undefined ? `${run.status}${exit}` : "paused";
  return [
    run.error ? `${status}: ${run.error}` : status,
    run.type === "remote_agent" && run.status === "running" && run.remoteState,
    run.type === "local_agent" && run.deniedTools && `was refused ${run.deniedTools.join(", ")}`,
    run.type === "local_bash" &&
      run.possibleGapAt !== undefined &&
      `its host was killed, so up to 64 KB of output may be missing at byte ${run.possibleGapAt}`,
    run.endedChildren && `ended ${run.endedChildren} left-over process(es)`,
    run.survivors && `could not kill pid ${run.survivors.join(", ")}`,
    run.untraceable && `could not tell whether pid ${run.untraceable.join(", ")} is part of it`,
  ]
    .filter(Boolean)
    .join("; ");
}
