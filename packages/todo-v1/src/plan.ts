import { isUnfinished, type Todo } from "./todo.js";

/** The input of `TaskPlan`. */
export interface Plan {
  tasks: { key: string; subject: string; activeForm?: string; blockedBy: string[] }[];
}

/**
 * The work that remains on a checklist, as a plan for the task list. A checklist is worked from the
 * top, so each task waits for the one before it, unless `inOrder` is false.
 */
export function todosToPlan(
  todos: readonly Todo[],
  { inOrder = true }: { inOrder?: boolean } = {},
): Plan {
  const keyAt = (position: number): string => `todo-${position + 1}`;
  return {
    tasks: todos.filter(isUnfinished).map(({ content, activeForm }, position) => ({
      key: keyAt(position),
      subject: content,
      ...(activeForm && { activeForm }),
      blockedBy: inOrder && position > 0 ? [keyAt(position - 1)] : [],
    })),
  };
}
