import { compareIds, type Task } from "@tasks/core";
import {
  type ConversationMessage,
  isReminderDue,
  isToolName,
  type ReminderMessage,
  reminderMessage,
} from "@tasks/todo-v1";
import { writingToolNames } from "./names.js";
import { toSafeLine } from "./text.js";

export interface ReminderOptions {
  /**
   * The names of all the tools that the model has. Default: the task tools. There is no reminder
   * without `TaskUpdate`, or with `SendUserMessage`.
   */
  offeredTools?: readonly string[];
  /** Assistant turns with no task created or updated before a reminder is due. Default 10. */
  turnsSinceUse?: number;
  /** Assistant turns between two reminders. Default 10. */
  turnsBetweenReminders?: number;
  /** The most tasks listed. Default 20. */
  limit?: number;
  /** How many tasks the list has, when only a page of them is given. */
  total?: number;
}

type ListedTask = Pick<Task, "id" | "status" | "subject">;

const heading = "You have not updated the task list for a while.";
const advice =
  "If your work has several steps, record them with TaskCreate and keep their status true with TaskUpdate. If it does not, carry on. Do not mention this reminder to the user.";

/** Whether `taskReminder` would give a reminder, for a host that reads the list only then. */
export function isTaskReminderDue(
  messages: readonly ConversationMessage[],
  options: ReminderOptions = {},
): boolean {
  const {
    offeredTools = writingToolNames,
    turnsSinceUse = 10,
    turnsBetweenReminders = 10,
  } = options;
  const offers = (tool: string): boolean => offeredTools.some((name) => isToolName(name, tool));
  if (!offers("TaskUpdate") || offers("SendUserMessage")) return false;
  const rule = { heading, tools: writingToolNames, turnsSinceUse, turnsBetweenReminders };
  return isReminderDue(messages, rule);
}

/** A message for the end of a conversation in which the model has stopped using the list. */
export function taskReminder(
  messages: readonly ConversationMessage[],
  tasks: readonly ListedTask[],
  options: ReminderOptions = {},
): ReminderMessage | undefined {
  if (!isTaskReminderDue(messages, options)) return undefined;
  const { limit = 20, total = tasks.length } = options;
  const lines = tasks
    .toSorted((a, b) => ranks[a.status] - ranks[b.status] || compareIds(a.id, b.id))
    .slice(0, limit)
    .map(({ id, status, subject }) => `#${id}. [${status}] ${toSafeLine(subject, 200)}`);
  if (total > lines.length) lines.push(`… and ${total - lines.length} more, which TaskList shows`);
  return reminderMessage({ heading }, [advice, ...lines].join("\n"));
}

const ranks = { in_progress: 0, pending: 1, completed: 2 };
