import type { TaskList } from "@tasks/core";
import type { Tool } from "../tool.js";
import { taskClaimTool } from "./claiming.js";
import { taskCreateTool, taskPlanTool } from "./creating.js";
import { taskGetTool, taskListTool } from "./reading.js";
import { taskUpdateTool } from "./updating.js";
import { OwnWork } from "./verification.js";

export interface TaskToolOptions {
  /** Ask for an independent verifier when the last of three or more tasks is completed. */
  verificationNudge?: boolean;
  /** The longest that `TaskClaim` waits. Default 50,000, since MCP clients give up at 60 s. */
  longestWaitMs?: number;
}

/** The six list tools, acting as the agent whose handle `list` is. */
export function createTaskTools(list: TaskList, options: TaskToolOptions = {}): Tool[] {
  const ownWork = options.verificationNudge ? new OwnWork(list) : undefined;
  return [
    taskCreateTool(list, ownWork),
    taskPlanTool(list, ownWork),
    taskGetTool(list),
    taskListTool(list),
    taskUpdateTool(list, ownWork),
    taskClaimTool(list, options.longestWaitMs ?? 50_000, ownWork),
  ];
}
