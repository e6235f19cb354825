import { activeMs, describeStatus, isFinal, type TaskState } from "@tasks/runtime";
import type { RunRow } from "../protocol.js";

export function toRunRow(run: TaskState): RunRow {
  const progress = "progress" in run ? run.progress : undefined;
  const to = run.endTime ?? run.pausedAt;
  return {
    id: run.id,
    type: run.type,
    status: run.pausedAt === undefined ? run.status : "paused",
    outcome: describeStatus(run),
    description: run.description,
    command: "command" in run ? run.command : undefined,
    cwd: run.cwd,
    starter: run.starter,
    startTime: run.startTime,
    clock: { from: (to ?? 0) - activeMs(run, 0), to },
    hasEnded: isFinal(run.status),
    progress: progress && {
      tools: progress.toolUseCount,
      tokens: progress.tokenCount,
      activity: progress.summary ?? progress.recentActivities.at(-1)?.description,
    },
  };
}
