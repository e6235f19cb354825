import type { TaskList } from "@tasks/core";
import { mailboxNotices } from "../notices.js";
import type { Tool } from "../tool.js";
import { createToolbox, type Toolbox } from "../toolbox.js";
import { taskAskTool } from "./ask.js";
import { taskClaimTool } from "./claim.js";
import { taskCreateTool, taskPlanTool } from "./create.js";
import { taskGetTool, taskListTool } from "./read.js";
import { taskUpdateTool } from "./update.js";
import { WorkTracker } from "./verification.js";

export interface TaskToolOptions {
  /**
   * Ask for an independent verifier when the last of three or more tasks is completed, unless a
   * subject contains "verif" or the caller is a subagent. On a session's list every task counts. On
   * any other, only those that these tools created or worked on count.
   */
  verificationNudge?: boolean;
  /** The maximum wait of `TaskClaim`. Default 50,000, since MCP clients give up at 60 s. */
  longestWaitMs?: number;
}

/** The list tools, acting as the agent whose handle `list` is. */
export function createTaskTools(list: TaskList, options: TaskToolOptions = {}): Tool[] {
  const tracker = options.verificationNudge ? new WorkTracker(list) : undefined;
  return [
    taskCreateTool(list, tracker),
    taskPlanTool(list, tracker),
    taskGetTool(list),
    taskListTool(list),
    taskUpdateTool(list, tracker),
    taskClaimTool(list, options.longestWaitMs ?? 50_000, tracker),
    taskAskTool(list),
  ];
}

/** The list tools, with the agent's messages appended to their results. */
export function createTaskToolbox(list: TaskList, options?: TaskToolOptions): Toolbox {
  return createToolbox({ tools: createTaskTools(list, options), notices: [mailboxNotices(list)] });
}
