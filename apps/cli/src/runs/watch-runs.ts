import { singleLine } from "@tasks/core";
import type { LiveRuns, TaskState } from "@tasks/runtime";
import { style } from "../terminal/style.js";
import { formatRunStatus, renderRunTable } from "./run-table.js";

const showEndedForMs = 30_000;

/** At most `height` lines to put under the tasks: unfinished runs, then those that just ended. */
export function renderRuns(live: LiveRuns, width: number, height: number): string[] {
  const getEndTime = ({ endTime = Number.MAX_VALUE }: TaskState): number => endTime;
  const runs = live
    .getSnapshot()
    .runs.filter((run) => Date.now() - getEndTime(run) <= showEndedForMs)
    .sort((first, second) => getEndTime(second) - getEndTime(first));
  if (runs.length === 0 || height < 3) return [];
  const count = Math.min(runs.length, height - 2);
  const heading = count < runs.length ? `Runs (${count} of ${runs.length})` : "Runs";
  return ["", style.bold(heading), ...renderRunTable(runs.slice(0, count), width)];
}

/** Reports a line for each run that appears or changes its status. Returns a function that stops. */
export function reportRunChanges(live: LiveRuns, report: (line: string) => void): () => void {
  let previous = new Map<string, TaskState>();
  return live.subscribe(() => {
    const { runs } = live.getSnapshot();
    for (const run of runs) {
      const before = previous.get(run.id);
      if (before === run || (before && formatRunStatus(before) === formatRunStatus(run))) continue;
      report(`${formatRunStatus(run)} · ${singleLine(run.description)}`);
    }
    previous = new Map(runs.map((run) => [run.id, run]));
  });
}
