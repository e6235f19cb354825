export { type ConversationMessage, isToolName } from "./conversation.js";
export { chooseTaskVersion, type GateOptions } from "./gate.js";
export { type Plan, todosToPlan } from "./plan.js";
export {
  isReminderDue,
  type ReminderMessage,
  type ReminderRule,
  reminderMessage,
} from "./reminder.js";
export { renderTodos } from "./render.js";
export {
  createTodoStore,
  type TodoChange,
  type TodoStore,
  type TodoStoreOptions,
} from "./store.js";
export { type Todo, TodoError, type TodoErrorCode } from "./todo.js";
export { todoReminder } from "./todo-reminder.js";
export {
  createTodoWriteTool,
  type TodoCaller,
  type TodoWriteOptions,
  type TodoWriteResult,
  type TodoWriteTool,
} from "./tool.js";
export { verificationNudge } from "./verification.js";
