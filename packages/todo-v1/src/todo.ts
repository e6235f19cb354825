import * as z from "zod/mini";
import { toDotPath } from "zod/v4/core";

const todoSchema = z.object(
  {
    content: z
      .string("must be text")
      .check(z.refine((content) => content.trim() !== "", "may not be blank"))
      .check(z.describe('What to do: "Run the tests"')),
    status: z.enum(["pending", "in_progress", "completed"], {
      error: "must be pending, in_progress or completed",
    }),
    activeForm: z
      .optional(z.string("must be text"))
      .check(z.describe('Shown while in progress: "Running the tests"')),
  },
  "must be an object",
);

/** The input of `TodoWrite`. */
export const todoWriteSchema = z.object({
  todos: z
    .array(todoSchema, "must be a list")
    .check(z.describe("The whole list. An item left out is dropped")),
});

/** One item of a checklist. */
export type Todo = z.infer<typeof todoSchema>;

/** Why a list was refused. */
export type TodoErrorCode = "invalid_input" | "too_many_todos" | "too_many_in_progress";

/** A list that breaks a rule. The stored list is unchanged. */
export class TodoError extends Error {
  override readonly name = "TodoError";

  constructor(
    readonly code: TodoErrorCode,
    message: string,
  ) {
    super(message);
  }
}

export function parseTodos(todos: unknown, maxItems: number): Todo[] {
  if (Array.isArray(todos) && todos.length > maxItems) {
    throw new TodoError(
      "too_many_todos",
      `The list has ${todos.length} items, and at most ${maxItems} are allowed. Merge small steps, or leave out completed ones.`,
    );
  }
  const parsed = z.safeParse(todoWriteSchema, { todos });
  if (!parsed.success) {
    const problems = parsed.error.issues.map(
      ({ path, message }) => `${toDotPath(path)} ${message}.`,
    );
    throw new TodoError("invalid_input", problems.join(" "));
  }
  const started = parsed.data.todos.filter((todo) => todo.status === "in_progress").length;
  if (started > 1) {
    throw new TodoError(
      "too_many_in_progress",
      `${started} items are in_progress, and only one may be. Set the others to pending.`,
    );
  }
  return parsed.data.todos;
}

export function isUnfinished(item: { status: string }): boolean {
  return item.status !== "completed";
}
