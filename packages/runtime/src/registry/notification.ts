import { clip, lastLines, plainText } from "@tasks/process/child";
import { describeStatus } from "../base/describe-status.js";
import type { RunNotification } from "../base/runtime.js";
import type { TaskState } from "../base/state.js";
import { escapeXml } from "../base/text.js";

/** How much of the end of a shell's output is read for its notification. */
export const notificationTailBytes = 1000;

/** Counts XML escapes too, so that a host with a size limit never has to cut the element. */
const maxSummaryBytes = 3000;

export function createNotification(run: TaskState, tail: string): RunNotification {
  const detail = run.type === "local_bash" ? lastLines(tail, 10) : clip(run.result ?? "", 2000);
  let summary = `"${run.description}" ${describeStatus(run)}\n${plainText(detail)}`.trimEnd();
  while (Buffer.byteLength(escapeXml(summary)) > maxSummaryBytes) {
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
