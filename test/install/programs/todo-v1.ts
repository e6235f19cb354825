import { createTodoStore, createTodoWriteTool, type Todo } from "@tasks/todo-v1";

/** Works down a checklist, and gives what the store has in progress at each step. */
export async function tickOff(subjects: string[]): Promise<string[]> {
  const store = createTodoStore();
  const tool = createTodoWriteTool({ store });
  const inProgress: string[] = [];
  for (let step = 0; step <= subjects.length; step++) {
    const todos = subjects.map(
      (content, position): Todo => ({
        content,
        activeForm: `Working on ${content}`,
        status: position < step ? "completed" : position === step ? "in_progress" : "pending",
      }),
    );
    await tool.handler({ todos });
    for (const todo of store.get())
      if (todo.status === "in_progress") inProgress.push(todo.content);
  }
  return inProgress;
}
