import type { Task, TaskList } from "@tasks/core";
import * as z from "zod/mini";
import { countFitting, toSafeLine } from "../text.js";
import type { Tool } from "../tool.js";
import { defineListTool } from "./define-list-tool.js";
import * as field from "./fields.js";
import { maxPageBytes } from "./render.js";
import type { WorkTracker } from "./verification.js";

const { describeField } = field;

export const createInput = z.strictObject({
  subject: describeField(z.string(), 'Imperative: "Fix the login test"'),
  description: describeField(
    field.text,
    "Enough for another agent to act on: what, where, when done",
  ),
  activeForm: describeField(field.text, 'Shown while in progress: "Fixing the login test"'),
  blockedBy: describeField(field.taskIds, "Ids of tasks to complete first"),
  parent: describeField(z.optional(field.taskId), "Makes it a subtask of this id"),
  priority: describeField(field.priority, "0 is highest, default 2"),
  labels: field.texts,
  metadata: field.metadata,
  isPlan: describeField(field.flag, "A goal whose subtasks get a git branch"),
});

export function taskCreateTool(list: TaskList, tracker?: WorkTracker): Tool {
  return defineListTool({
    name: "TaskCreate",
    description:
      "Add a task to the shared list, which outlasts this session. Use the list for work of three or more steps, not for trivial work. For several tasks, use TaskPlan.",
    inputSchema: createInput,
    async run(input) {
      const task = await list.create(input);
      tracker?.add(task);
      return `Task #${task.id} created successfully: ${toSafeLine(task.subject, 2000)}`;
    },
  });
}

const planned = z.strictObject({
  key: z.optional(field.reference),
  subject: z.string(),
  description: field.text,
  activeForm: field.text,
  blockedBy: z.optional(z.array(field.reference)),
  parent: z.optional(field.reference),
  priority: field.priority,
  labels: field.texts,
  metadata: field.metadata,
  isPlan: field.flag,
});

const planInput = z.strictObject({ tasks: z.array(planned).check(z.minLength(1)) });

export function taskPlanTool(list: TaskList, tracker?: WorkTracker): Tool {
  return defineListTool({
    name: "TaskPlan",
    description:
      "Add several tasks and their dependencies at once, all or none. Fields are TaskCreate's, plus a short key of your choice. blockedBy and parent take keys from this call or existing ids.",
    inputSchema: planInput,
    async run(input) {
      const tasks = await list.plan(input.tasks);
      for (const task of tasks) tracker?.add(task);
      const lines = tasks.slice(0, 1000).map(({ id, subject }, position) => {
        const key = input.tasks[position]?.key;
        const named = key === undefined ? "" : ` (${toSafeLine(String(key), 60)})`;
        return `#${id}${named} ${toSafeLine(subject, 80)}`;
      });
      const shown = lines.slice(0, countFitting(lines, maxPageBytes));
      const rest = tasks.slice(shown.length);
      if (rest.length > 0)
        shown.push(`… and ${range(rest)}, in the order given. TaskList shows them.`);
      const created = tasks.length === 1 ? "1 task" : `${tasks.length} tasks`;
      return [`Created ${created}: ${range(tasks)}`, ...shown].join("\n");
    },
  });
}

function range(tasks: Task[]): string {
  return tasks.length === 1 ? `#${tasks[0]?.id}` : `#${tasks[0]?.id} to #${tasks.at(-1)?.id}`;
}
