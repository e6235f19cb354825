import { isUnfinished, parseTodos, type Todo } from "./todo.js";

/** Settings of `createTodoStore`. */
export interface TodoStoreOptions {
  /** The most items that a list may hold. Default: 20. */
  maxItems?: number;
}

/** What one write did. */
export interface TodoChange {
  oldTodos: readonly Todo[];
  /** The list as written, even when the store then emptied it because all is completed. */
  newTodos: readonly Todo[];
  /** Unfinished items of the old list that the new one no longer has. */
  dropped: readonly Todo[];
}

/** Checklists in memory, one for each `key`: an agent's id, or else its session's. */
export interface TodoStore {
  get(key?: string): readonly Todo[];
  /** Replaces the whole list, or throws a `TodoError`. */
  write(todos: readonly Todo[], key?: string): TodoChange;
}

/** Makes an empty store. */
export function createTodoStore({ maxItems = 20 }: TodoStoreOptions = {}): TodoStore {
  const lists = new Map<string | undefined, readonly Todo[]>();
  const get = (key?: string): readonly Todo[] => lists.get(key) ?? [];
  return {
    get,
    write(todos, key) {
      const newTodos = parseTodos(todos, maxItems);
      const oldTodos = get(key);
      if (newTodos.some(isUnfinished)) lists.set(key, newTodos);
      else lists.delete(key);
      return { oldTodos, newTodos, dropped: findDroppedItems(oldTodos, newTodos) };
    },
  };
}

/** Items have no ids, so they are matched by content, each at most once. */
function findDroppedItems(oldTodos: readonly Todo[], newTodos: readonly Todo[]): Todo[] {
  const unmatched = newTodos.map((todo) => todo.content.trim());
  return oldTodos.filter(isUnfinished).filter((todo) => {
    const position = unmatched.indexOf(todo.content.trim());
    if (position >= 0) unmatched.splice(position, 1);
    return position < 0;
  });
}
