import type { RunOutput, Runtime, TaskState } from "@tasks/runtime";
import * as z from "zod/mini";
import * as field from "../list/fields.js";
import { byteLength, maxResultBytes, toSafeLine, toSafeText } from "../text.js";
import { defineTool, type Tool } from "../tool.js";
import { explainNotFound, milliseconds, runId } from "./fields.js";
import type { RuntimeSource } from "./runtime-source.js";

const maxListedRuns = 30;

/** `TaskOutput` alone, for a host that only reads. */
export function taskOutputTool(open: RuntimeSource, maxWaitMs = 50_000): Tool {
  return defineTool({
    name: "TaskOutput",
    description:
      "Read the status and newest output of a background run (an id such as b3kf9x2ma, not a task on the list). With no task_id, list the runs.",
    isReadOnly: true,
    inputSchema: z.strictObject({
      task_id: runId,
      block: field.describeField(field.flag, "Wait for the run to end. Default true"),
      timeout: field.describeField(
        milliseconds,
        "Milliseconds to wait. Default 30000. The run continues",
      ),
      offset: field.describeField(field.count, "Read from this byte"),
    }),
    async run({ task_id: id, block = true, timeout = 30_000, offset }, { signal }) {
      const runtime = await open();
      if (!id) return listRuns(runtime);
      const waiting = { wait: block, timeoutMs: Math.min(timeout, maxWaitMs), signal };
      let maxBytes = 12_000;
      let page = await runtime.read(id, { ...waiting, offset, maxBytes }).catch(explainNotFound);
      // Escapes and indents make text longer than its bytes, and truncating would break the offsets.
      for (;;) {
        const text = await renderOutputPage(page, offset ?? 0);
        if (byteLength(text) <= maxResultBytes) return text;
        maxBytes /= 2;
        page = await runtime.read(id, { ...waiting, timeoutMs: 0, offset, maxBytes });
      }
    },
  });
}

export async function runLine(run: TaskState, bytes = 1000): Promise<string> {
  const { describeStatus } = await import("@tasks/runtime");
  return `${run.id} [${toSafeLine(describeStatus(run), bytes)}] ${toSafeLine(run.description, 200)}`;
}

async function listRuns(runtime: Runtime): Promise<string> {
  const runs = await runtime.list({ all: true, last: maxListedRuns });
  if (runs.length === 0) return "No runs found";
  const hasEnded = (run: TaskState): number => Number(run.endTime !== undefined);
  const shown = runs
    .reverse()
    .sort((first, second) => hasEnded(first) - hasEnded(second))
    .slice(0, maxListedRuns);
  const lines = await Promise.all(shown.map((run) => runLine(run, 200)));
  const total = runtime.ids().length;
  if (shown.length < total) {
    lines.push(
      `${shown.length} of ${total} runs, unfinished and newest first. The command "tasks ps --all" lists all.`,
    );
  }
  return lines.join("\n");
}

async function renderOutputPage(page: RunOutput, wanted: number): Promise<string> {
  const { plainText } = await import("@tasks/runtime");
  const { run, retrievalStatus, output, offset, nextOffset, droppedBytes } = page;
  const total = Math.max(run.outputOffset, nextOffset);
  const progress = run.type === "local_agent" && run.progress;
  const hasMore = nextOffset < total || retrievalStatus !== "success";
  return [
    `Run ${await runLine(run)}`,
    `Retrieval: ${retrievalStatus}`,
    progress && `Progress: ${progress.toolUseCount} tool uses, ${progress.tokenCount} tokens`,
    progress && run.worktree && `Branch: ${run.worktree.branch}`,
    droppedBytes > wanted && `The first ${droppedBytes} bytes were dropped to stay under the cap.`,
    offset > Math.max(droppedBytes, wanted + 3) &&
      `For earlier output use offset ${droppedBytes}, or search ${toSafeLine(run.outputFile, 1000)}`,
    hasMore && `For what follows use offset ${nextOffset}.`,
    output === ""
      ? "No output"
      : `Output, bytes ${offset} to ${nextOffset} of ${total}:\n  ${toSafeText(plainText(output).replace(/\n$/, ""))}`,
  ]
    .filter(Boolean)
    .join("\n");
}
