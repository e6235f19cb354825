import type { Stage } from "../model/task.js";

/** How a terminal shows each stage. Each mark is one column wide. */
export const stageMarks: Record<Stage, string> = {
  in_progress: "●",
  abandoned: "!",
  ready: "○",
  assigned: "◎",
  blocked: "◌",
  on_hold: "‖",
  completed: "✓",
};
