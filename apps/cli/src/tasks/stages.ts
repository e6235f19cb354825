import { type Counts, type Stage, type Status, stageMarks } from "@tasks/core";
import { formatNumber } from "../terminal/format.js";
import { type Colour, style } from "../terminal/style.js";

/** In the order in which counts are given. */
const colours: Record<Stage, Colour> = {
  in_progress: "cyan",
  abandoned: "red",
  ready: "blue",
  assigned: "blue",
  blocked: "dim",
  on_hold: "yellow",
  completed: "green",
};

export function formatStageName(stage: Stage | Status): string {
  return stage.replace("_", " ");
}

export function paintStage(stage: Stage, text: string): string {
  return style[colours[stage]](text);
}

/** `● in progress`. */
export function formatStageLabel(stage: Stage): string {
  return paintStage(stage, `${stageMarks[stage]} ${formatStageName(stage)}`);
}

/** `2 in progress`, `3 ready` and so on, for each unfinished stage that has a task. */
export function formatUnfinishedCounts(counts: Counts): string[] {
  return (Object.keys(colours) as Stage[])
    .filter((stage) => stage !== "completed" && counts[stage] > 0)
    .map((stage) => paintStage(stage, `${formatNumber(counts[stage])} ${formatStageName(stage)}`));
}
