import type { Stage } from "@tasks/core";

/** Each stage's display name, and its fill colour in diagrams. */
export const stages: Record<Stage, { name: string; fill: string }> = {
  ready: { name: "ready", fill: "#dbeafe" },
  assigned: { name: "assigned", fill: "#e0e7ff" },
  blocked: { name: "blocked", fill: "#f3f4f6" },
  on_hold: { name: "on hold", fill: "#fae8ff" },
  in_progress: { name: "in progress", fill: "#fef08a" },
  abandoned: { name: "abandoned", fill: "#fecaca" },
  completed: { name: "completed", fill: "#bbf7d0" },
};
