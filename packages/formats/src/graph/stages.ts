import type { Stage } from "@tasks/core";

/** How each stage is drawn. */
export const stages: Record<Stage, { name: string; mark: string; fill: string }> = {
  ready: { name: "ready", mark: "○", fill: "#dbeafe" },
  assigned: { name: "assigned", mark: "◎", fill: "#e0e7ff" },
  blocked: { name: "blocked", mark: "◌", fill: "#f3f4f6" },
  on_hold: { name: "on hold", mark: "‖", fill: "#fae8ff" },
  in_progress: { name: "in progress", mark: "●", fill: "#fef08a" },
  abandoned: { name: "abandoned", mark: "!", fill: "#fecaca" },
  completed: { name: "completed", mark: "✓", fill: "#bbf7d0" },
};
