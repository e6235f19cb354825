import { renderTodo, renderTodos } from "./render.js";
import { createTodoStore, type TodoChange, type TodoStore } from "./store.js";
import { type Todo, TodoError, type TodoErrorCode, todoWriteSchema } from "./todo.js";
import { verificationNudge } from "./verification.js";

/** Settings of `createTodoWriteTool`. */
export interface TodoWriteOptions {
  /** Default: a new store. */
  store?: TodoStore;
  /** Ask for an independent verifier when the last item is completed. Default: false. */
  verificationNudge?: boolean;
}

/** Who is calling. Each agent, or else each session, has its own list. */
export interface TodoCaller {
  /** Given for a subagent only. */
  agentId?: string;
  sessionId?: string;
}

/** `text` is for the model. A refusal changes nothing. */
export type TodoWriteResult =
  | ({ text: string; isError: false } & TodoChange)
  | { text: string; isError: true; code: TodoErrorCode };

/** A tool definition that any agent loop can mount. */
export interface TodoWriteTool {
  name: "TodoWrite";
  description: string;
  inputSchema: typeof todoWriteSchema;
  /** Validates `input` itself, so it can be given the model's raw arguments. */
  handler(input: unknown, caller?: TodoCaller): Promise<TodoWriteResult>;
}

const description = [
  "Keep a checklist for work of three or more steps; skip it for trivial work.",
  "Each call replaces the whole list, so send every item each time.",
  "Set an item to in_progress before you work on it, one item at a time.",
  "Set it to completed at once, and only when it is really done.",
].join(" ");

/** Makes the `TodoWrite` tool. */
export function createTodoWriteTool(options: TodoWriteOptions = {}): TodoWriteTool {
  const { store = createTodoStore() } = options;
  return {
    name: "TodoWrite",
    description,
    inputSchema: todoWriteSchema,
    async handler(input, { agentId, sessionId } = {}) {
      try {
        const { todos } = Object(input) as { todos: Todo[] };
        const change = store.write(todos, agentId ?? sessionId);
        const nudge = options.verificationNudge ? getNudge(change, agentId) : undefined;
        const text = [describeChange(change), nudge ?? []].flat().join("\n\n");
        return { text, isError: false, ...change };
      } catch (error) {
        if (!(error instanceof TodoError)) throw error;
        return { text: `${error.message} The list is unchanged.`, isError: true, code: error.code };
      }
    },
  };
}

function describeChange({ newTodos, dropped }: TodoChange): string {
  const list = `Todos have been modified successfully.\n${renderTodos(newTodos)}`;
  if (dropped.length === 0) return list;
  const warning = "This call dropped unfinished items. If they still apply, send them again:";
  return [list, "", warning, ...dropped.map(renderTodo)].join("\n");
}

function getNudge({ newTodos }: TodoChange, agentId: string | undefined): string | undefined {
  const items = newTodos.map(({ content, status }) => ({ subject: content, status }));
  return verificationNudge(items, { isSubagent: agentId !== undefined });
}
