import { chooseRows, type Snapshot, singleLine, type Task, type TaskId } from "@tasks/core";
import { describeJob } from "../tasks/job.js";
import { describeBlockers, formatOwner, formatTitle, joinFacts } from "../tasks/rows.js";
import { formatStageName, formatUnfinishedCounts } from "../tasks/stages.js";
import { onQuitKey } from "../terminal/keys.js";
import { print, warn } from "../terminal/output.js";
import { Screen } from "../terminal/screen.js";
import { renderFrame } from "./render.js";

export interface ViewOptions {
  title: string;
  rows?: number;
  quit: () => void;
  /** At most `height` lines to show below the tasks. */
  footer?: (width: number, height: number) => string[];
}

export interface View {
  update: () => void;
  close: () => void;
}

/** The list on the whole terminal. Its last frame stays behind when the view is closed. */
export function createTerminalView(
  getSnapshot: () => Snapshot,
  { title, rows, quit, footer }: ViewOptions,
): View {
  const screen = new Screen(
    (moment) => {
      if (!getSnapshot().loaded) return [];
      const below = footer?.(moment.width, Math.floor(moment.height * 0.4)) ?? [];
      const height = moment.height - below.length;
      return [...renderFrame(getSnapshot(), { title, rows, ...moment, height }), ...below];
    },
    { fullScreen: true },
  );
  const releaseKeys = onQuitKey(quit);
  return {
    update: () => screen.paint(),
    close: () => {
      releaseKeys();
      screen.close();
    },
  };
}

/** For piped output: the current tasks, then a line for each change. */
export function createPlainView(
  getSnapshot: () => Snapshot,
  { title, rows = 50 }: ViewOptions,
): View {
  let last: Map<TaskId, Task> | undefined;
  let lastProgress = "";
  const update = (): void => {
    const { tasks, counts, warnings } = getSnapshot();
    const current = new Map(tasks.map((task) => [task.id, task]));
    const lines = last ? formatTaskChanges(last, current) : formatInitialTasks(tasks, rows);
    const done = `${singleLine(title)}: ${counts.completed}/${counts.total} done`;
    const progress = joinFacts([done, ...formatUnfinishedCounts(counts)]);
    for (const warning of warnings) warn(warning);
    print(progress === lastProgress ? lines : [...lines, progress]);
    [last, lastProgress] = [current, progress];
  };
  return { update, close: () => {} };
}

function formatInitialTasks(tasks: readonly Task[], rows: number): string[] {
  const { shown, overflow } = chooseRows(tasks, { rows });
  return [...shown.map(formatTask), ...(overflow ? [overflow] : [])];
}

function formatTaskChanges(last: Map<TaskId, Task>, current: Map<TaskId, Task>): string[] {
  const changed = [...current.values()].filter((task) => {
    const before = last.get(task.id);
    return !before || (before !== task && formatTask(before) !== formatTask(task));
  });
  const removed = [...last.keys()].filter((id) => !current.has(id));
  return [...changed.map(formatTask), ...removed.map((id) => `#${id} [removed]`)];
}

function formatTask(task: Task): string {
  const { id, stage, subject, activeForm } = task;
  return joinFacts([
    formatTitle({ id, subject: `[${formatStageName(stage)}] ${subject}` }),
    stage === "in_progress" && activeForm && singleLine(activeForm),
    formatOwner(task),
    ...describeJob(task),
    ...describeBlockers(task),
  ]);
}
