import type { Counts, Stage, Status } from "@tasks/core";
import { type Colour, style } from "../terminal/style.js";
import { formatNumber } from "../terminal/wording.js";

/** In the order in which counts are given. Each mark is one column wide. */
export const stages: Record<Stage, { mark: string; colour: Colour }> = {
  in_progress: { mark: "●", colour: "cyan" },
  abandoned: { mark: "!", colour: "red" },
  ready: { mark: "○", colour: "blue" },
  assigned: { mark: "◎", colour: "blue" },
  blocked: { mark: "◌", colour: "dim" },
  on_hold: { mark: "‖", colour: "yellow" },
  completed: { mark: "✓", colour: "green" },
};

export function nameOfStage(stage: Stage | Status): string {
  return stage.replace("_", " ");
}

export function inStageColour(stage: Stage, text: string): string {
  return style[stages[stage].colour](text);
}

/** `● in progress`. */
export function stageLabel(stage: Stage): string {
  return inStageColour(stage, `${stages[stage].mark} ${nameOfStage(stage)}`);
}

/** `2 in progress`, `3 ready` and so on, for each unfinished stage that has a task. */
export function unfinishedCounts(counts: Counts): string[] {
  return (Object.keys(stages) as Stage[])
    .filter((stage) => stage !== "completed" && counts[stage] > 0)
    .map((stage) => inStageColour(stage, `${formatNumber(counts[stage])} ${nameOfStage(stage)}`));
}
