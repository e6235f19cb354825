import type { BaseSpec } from "@tasks/runtime";
import * as z from "zod/mini";
import * as field from "../list/fields.js";
import { toSafeLine } from "../text.js";
import { defineTool, type Tool } from "../tool.js";
import type { NoticeSource } from "../toolbox.js";
import { explainNotFound, milliseconds, runId } from "./fields.js";
import type { RuntimeSource } from "./runtime-source.js";
import { runLine, taskOutputTool } from "./task-output.js";

export interface RunToolOptions extends Pick<BaseSpec, "cwd" | "baseEnv"> {
  /** Offer `TaskRun`. Its commands run outside any sandbox that the agent's own shell has. */
  allowRun?: boolean;
  /** The maximum wait of `TaskOutput`. Default 50,000, since MCP clients give up at 60 s. */
  longestWaitMs?: number;
}

/** `TaskOutput`, `TaskStop` (alias `KillShell`) and, if allowed, `TaskRun`. */
export function createRunTools(open: RuntimeSource, options: RunToolOptions = {}): Tool[] {
  const tools = [taskOutputTool(open, options.longestWaitMs), taskStopTool(open)];
  return options.allowRun ? [...tools, taskRunTool(open, options)] : tools;
}

/** A notification for each run of the runtime's `starter` that has ended. */
export function runNotices(open: RuntimeSource): NoticeSource {
  return async (maxBytes) => {
    const notifications = await (await open()).takeNotifications({ maxBytes });
    return notifications.map(({ text }) => text);
  };
}

function taskStopTool(open: RuntimeSource): Tool {
  return defineTool({
    name: "TaskStop",
    aliases: ["KillShell"],
    description: "Stop a background run. Returns when every process that it started is dead.",
    inputSchema: z
      .strictObject({ task_id: runId, shell_id: field.describeField(runId, "Same as task_id") })
      .check(
        z.refine((ids) => ids.task_id || ids.shell_id, { path: ["task_id"], error: "is required" }),
      ),
    async run({ task_id, shell_id }) {
      const runtime = await open();
      const { run, taskType, command } = await runtime
        .stopTask(task_id || shell_id || "")
        .catch(explainNotFound);
      return `Stopped run ${await runLine(run)}\nType: ${taskType}\nCommand: ${toSafeLine(command, 1000)}`;
    },
  });
}

function taskRunTool(open: RuntimeSource, { cwd, baseEnv }: RunToolOptions): Tool {
  return defineTool({
    name: "TaskRun",
    description:
      "Start a shell command in the background, in the project's folder, and return its run id at once. It outlives this session. When it ends, a notification follows your next tool result. Read it with TaskOutput and end it with TaskStop.",
    inputSchema: z.strictObject({
      command: z.string(),
      description: field.text,
      timeout: field.describeField(
        milliseconds,
        "Milliseconds after which it is ended. Default: never",
      ),
    }),
    async run({ command, description, timeout }) {
      const runtime = await open();
      const timeoutMs = timeout || undefined;
      const run = await runtime.start({
        type: "local_bash",
        command,
        description,
        timeoutMs,
        cwd,
        baseEnv,
      });
      if (run.status === "failed") {
        throw Object.assign(new Error(`Run ${run.id} could not start: ${run.error}`), {
          code: "start_failed",
        });
      }
      return `Started run ${await runLine(run)}\nOutput file: ${toSafeLine(run.outputFile)}`;
    },
  });
}
