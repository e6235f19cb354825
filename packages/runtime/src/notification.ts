import type { TaskState } from "./state.js";
import { clip, escapeXml, lastLines, plainText } from "./text.js";

/** Tells a run's starter, once, that it has ended. */
export interface RunNotification {
  run: TaskState;
  summary: string;
  /** A `<task-notification>` element for a model to read. */
  text: string;
}

/** How much of the end of a shell's output its notification draws on. */
export const notificationTailBytes = 1000;

/** Escapes included, so that a host with little room never has to cut the element. */
const longestSummaryBytes = 3000;

/** One sentence on how a run stands, with the cause if it failed. */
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
  ]
    .filter(Boolean)
    .join("; ");
}

export function notificationOf(run: TaskState, tail: string): RunNotification {
  const detail = run.type === "local_bash" ? lastLines(tail, 10) : clip(run.result ?? "", 2000);
  let summary = `"${run.description}" ${describeStatus(run)}\n${plainText(detail)}`.trimEnd();
  while (Buffer.byteLength(escapeXml(summary)) > longestSummaryBytes) {
    summary = clip(summary, Math.floor(summary.length * 0.9));
  }
  const fields = {
    task_id: run.id,
    tool_use_id: run.toolUseId,
    status: run.status,
    output_file: run.outputFile,
    summary,
  };
  const elements = Object.entries(fields).flatMap(([name, value]) =>
    value === undefined ? [] : `<${name}>${escapeXml(value)}</${name}>`,
  );
  return {
    run,
    summary,
    text: ["<task-notification>", ...elements, "</task-notification>"].join("\n"),
  };
}
