import { singleLine, type Task, type TaskId, type TaskList } from "@tasks/core";
import type { AgentProgress } from "@tasks/runtime";
import type { Step, WorkEvent } from "@tasks/worker";
import { getSpinnerFrame, renderHeader } from "../live/render.js";
import { formatTitle, joinFacts } from "../tasks/rows.js";
import { formatDuration, formatNumber } from "../terminal/format.js";
import { table, truncate } from "../terminal/layout.js";
import { print, warn } from "../terminal/output.js";
import { type Moment, Screen } from "../terminal/screen.js";
import { isTerminal, style } from "../terminal/style.js";
import { formatEvent, formatUntil, stepNames } from "./event-lines.js";

export interface ProgressView {
  show: (event: WorkEvent) => void;
  close: () => void;
}

interface Activity {
  task: Task;
  attempt: number;
  since: number;
  step?: Step;
  progress?: AgentProgress;
}

export function createProgressView(list: TaskList, asJson: boolean): ProgressView {
  if (!asJson && isTerminal()) return createLiveView(list);
  return {
    show(event) {
      if (event.kind === "notice") warn(event.message);
      else if (!asJson) print(formatEvent(event) ?? []);
    },
    close() {},
  };
}

/** What has ended scrolls by above a frame of what is at work. */
function createLiveView(list: TaskList): ProgressView {
  const activities = new Map<TaskId, Activity>();
  const live = list.live();
  const unsubscribe = live.subscribe(() => {});
  let waiting: string | undefined;
  let pausedUntil = 0;

  const screen = new Screen((moment) => {
    const { loaded, counts } = live.getSnapshot();
    if (moment.still || !loaded || (activities.size === 0 && !waiting)) return [];
    const { width, height } = moment;
    const header = ["", ...(counts.total > 0 ? renderHeader("", counts, width) : [])];
    const shown = [...activities.values()].slice(0, Math.max(1, height - header.length));
    const rows = shown.map((activity) => formatRow(activity, moment));
    if (pausedUntil > moment.now)
      header.push(style.yellow(`Paused until ${formatUntil(pausedUntil)}`));
    const body = waiting ? [style.dim(waiting)] : table(rows, { width, flexible: 0, keep: 0.5 });
    return [...header, ...body].map((line) => truncate(line, width));
  });

  function show(event: WorkEvent): void {
    const activity = "task" in event ? activities.get(event.task.id) : undefined;
    switch (event.kind) {
      case "notice":
        screen.log(`${style.yellow("warning:")} ${singleLine(event.message)}`);
        return;
      case "waiting":
        waiting = formatEvent(event);
        return;
      case "attempt":
        waiting = undefined;
        activities.set(event.task.id, { ...event, since: Date.now() });
        return;
      case "step":
        if (activity) activity.step = event.step;
        else if (event.step === "plan") screen.log(formatEvent(event) ?? []);
        return;
      case "progress":
        if (activity) activity.progress = event.progress;
        return;
      default:
        if (event.kind === "paused") pausedUntil = event.until;
        if ("task" in event) activities.delete(event.task.id);
        screen.log(formatEvent(event) ?? []);
    }
  }

  return {
    show,
    close() {
      unsubscribe();
      screen.close();
    },
  };
}

function formatRow({ task, attempt, since, step, progress }: Activity, { now }: Moment): string[] {
  const doing = progress?.recentActivities.at(-1)?.description ?? progress?.summary;
  return [
    `${style.cyan(getSpinnerFrame(now))} ${formatTitle(task)}`,
    style.dim(formatDuration(now - since)),
    joinFacts([
      attempt > 1 && style.yellow(`attempt ${attempt}`),
      step === "execute" && doing ? singleLine(doing) : stepNames[step ?? "prepare"],
      Boolean(progress?.tokenCount) &&
        style.dim(`${formatNumber(progress?.tokenCount ?? 0)} tokens`),
    ]),
  ];
}
