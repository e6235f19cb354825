import {
  compareIds,
  statuses,
  TaskError,
  type TaskList,
  type TaskPage,
  toTaskId,
} from "@tasks/core";
import * as z from "zod/mini";
import { byteLength, countFitting, sliceBytes, toSafeLine } from "../text.js";
import type { Tool } from "../tool.js";
import { defineListTool } from "./define-list-tool.js";
import * as field from "./fields.js";
import { maxPageBytes, renderTaskDetails, renderTaskLine } from "./render.js";

const { describeField } = field;

const getInput = z.strictObject({
  taskId: field.taskId,
  offset: describeField(field.count, "Continues a reply that was cut"),
});

/** `TaskGet` alone, for a host that only reads. */
export function taskGetTool(list: TaskList): Tool {
  return defineListTool({
    name: "TaskGet",
    description:
      "Read one task in full: description, dependencies, metadata, notes and its blockers' results.",
    isReadOnly: true,
    inputSchema: getInput,
    async run({ taskId, offset = 0 }) {
      const task = await list.get(taskId);
      if (!task) {
        const details = { taskId: toTaskId(taskId) };
        throw new TaskError("task_not_found", `Task #${details.taskId} not found.`, { details });
      }
      const whole = [
        `Task #${task.id}: ${toSafeLine(task.subject)}`,
        ...renderTaskDetails(task),
      ].join("\n");
      if (offset === 0 && byteLength(whole) <= maxPageBytes) return whole;
      const page = sliceBytes(whole.slice(offset), maxPageBytes);
      const end = offset + page.length;
      const opening = offset === 0 ? "" : `Task #${task.id}, continued: `;
      const rest = `\nCut at ${end} of ${whole.length} characters. For the rest, call TaskGet with offset ${end}.`;
      return opening + (page || "there is no more.") + (end < whole.length ? rest : "");
    },
  });
}

/** More lines than this never fit in a result. */
const maxRows = 1000;

export const listInput = z.strictObject({
  ready: describeField(field.flag, "Only tasks that anyone can start now"),
  status: z.optional(z.enum(statuses)),
  owner: field.text,
  label: field.text,
  parent: z.optional(field.taskId),
  plan: z.optional(field.taskId),
  search: field.text,
  archived: field.flag,
  offset: field.count,
  limit: field.count,
});

/** `TaskList` alone, for a host that only reads. */
export function taskListTool(list: TaskList): Tool {
  return defineListTool({
    name: "TaskList",
    description:
      "List tasks with status, owner and open blockers, 50 a page, unfinished ones on the first pages. Look here before you add tasks. Take tasks in id order, unless one has a higher priority.",
    isReadOnly: true,
    inputSchema: listInput,
    async run({ limit = 50, offset = 0, ...filters }) {
      const paging = { offset, limit: Math.min(limit, maxRows), unfinishedFirst: true };
      const page = await list.list({ ...filters, ...paging });
      const lines = renderTaskPage(page, offset, Boolean(filters.ready));
      if (page.warnings.length > 0) {
        lines.push("Part of this list is damaged. The command `tasks doctor` says what and where.");
      }
      return lines.join("\n");
    },
  });
}

function renderTaskPage(
  { tasks, total }: TaskPage,
  offset: number,
  isByPriority: boolean,
): string[] {
  if (total === 0) return ["No tasks found"];
  const lines = tasks.map(renderTaskLine);
  const count = countFitting(lines, maxPageBytes);
  if (count === total) {
    return isByPriority ? lines : tasks.sort((a, b) => compareIds(a.id, b.id)).map(renderTaskLine);
  }
  const from = offset > 0 ? `, from offset ${offset}` : "";
  const next = offset + count;
  const rest = next < total ? ` For more, call TaskList with offset ${next}, or filter.` : "";
  return [...lines.slice(0, count), `Showing ${count} of ${total}${from}.${rest}`];
}
