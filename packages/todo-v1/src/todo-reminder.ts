import type { ConversationMessage } from "./conversation.js";
import { isReminderDue, type ReminderMessage, reminderMessage } from "./reminder.js";
import { renderTodos } from "./render.js";
import type { Todo } from "./todo.js";

const heading = "You have not updated your todo list for a while.";
const advice =
  "If the work has several steps, bring the list up to date with TodoWrite. Do not mention this reminder to the user.";

/** A reminder of the list after `rounds` assistant turns without `TodoWrite`, repeated every `rounds` turns. */
export function todoReminder(
  messages: readonly ConversationMessage[],
  todos: readonly Todo[],
  { rounds = 3 }: { rounds?: number } = {},
): ReminderMessage | undefined {
  const rule = {
    heading,
    tools: ["TodoWrite"],
    turnsSinceUse: rounds,
    turnsBetweenReminders: rounds,
  };
  if (!isReminderDue(messages, rule)) return undefined;
  return reminderMessage(rule, `${advice}\n\n${renderTodos(todos)}`);
}
