import type { RunRow } from "../../protocol.js";

export const statusNames: Record<RunRow["status"], string> = {
  pending: "Pending",
  running: "Running",
  paused: "Paused",
  completed: "Completed",
  failed: "Failed",
  killed: "Stopped",
};
