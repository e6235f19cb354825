import type { TaskId } from "@tasks/core";
import type { Answer } from "./answer.js";
import type { Reader } from "./reader.js";
import type { TaskRow } from "./task-rows.js";

const mostTasks = 256;
const mostCharacters = 64 * 1024;

/** The database's time is carried forward on our own clock for no longer than this. */
const keptMs = 10_000;

/**
 * The tasks that this store has just claimed, with their neighbours. A change to one starts from
 * here and saves a round trip. Its commit checks every version, so a stale row only costs a rerun.
 */
export class OwnClaims {
  readonly #kept = new Map<TaskId, { answer: Answer; at: number }>();

  keep(task: TaskRow, { state, rows: seen, recalled }: Reader): void {
    if (!state || recalled.length > 0) return;
    const rows = [...seen.values()].flatMap((row) => (row && row.id !== task.id ? row : []));
    rows.push(task);
    if (rows.reduce((sum, { body }) => sum + body.length, 0) > mostCharacters) return;
    this.#kept.set(task.id, { answer: { state, rows }, at: performance.now() });
    if (this.#kept.size > mostTasks) this.#kept.delete(this.#kept.keys().next().value as TaskId);
  }

  readonly take = (id: TaskId): Answer | undefined => {
    const kept = this.#kept.get(id);
    this.#kept.delete(id);
    return kept && performance.now() - kept.at < keptMs ? kept.answer : undefined;
  };
}
