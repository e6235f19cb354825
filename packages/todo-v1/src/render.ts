import { isUnfinished, type Todo } from "./todo.js";

const marks = { pending: "[ ]", in_progress: "[>]", completed: "[x]" };
const maxLineLength = 300;

/** The list as text: a line for each item, then the count of completed ones. */
export function renderTodos(todos: readonly Todo[]): string {
  if (todos.length === 0) return "No todos.";
  const completed = todos.length - todos.filter(isUnfinished).length;
  return [...todos.map(renderTodo), `(${completed}/${todos.length} completed)`].join("\n");
}

export function renderTodo({ status, content }: Todo): string {
  // On one line and without control characters, content can neither forge an item nor move a cursor.
  const line = content.replace(/[\p{Cc}\s]+/gu, " ").trim();
  const start = [...line.slice(0, 2 * maxLineLength)].slice(0, maxLineLength).join("");
  return `${marks[status]} ${start}${start === line ? "" : "…"}`;
}
