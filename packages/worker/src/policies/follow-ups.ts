import type { TaskId, TaskList } from "@tasks/core";

/** Tasks that change nothing and only add more tasks would spend all night. */
export const maxEmptyTasks = 25;

const maxHistoryEntries = 10_000;

/** Watches for a series of such tasks. */
export class FollowUpWatch {
  /** The latest completed tasks in a row that changed nothing, and are not known to have added none. */
  #series: TaskId[] = [];

  /** Whether this completed task makes the series too long. */
  async record(list: TaskList, id: TaskId, isUnchanged: boolean): Promise<boolean> {
    this.#series = isUnchanged ? [...this.#series, id] : [];
    // Reading the history takes time, so it is read only when it could decide.
    if (this.#series.length < maxEmptyTasks) return false;
    const series = this.#series;
    const creators = await findCreators(list);
    const last = series.findLast((each) => !creators.has(each));
    this.#series = this.#series.slice(this.#series.indexOf(last ?? "") + 1);
    return last === undefined;
  }
}

/** The tasks that added others. A run acts under the name that claimed its task. */
async function findCreators(list: TaskList): Promise<Set<TaskId>> {
  const { entries } = await list.history({ limit: maxHistoryEntries });
  const claims = new Map<string, TaskId>();
  const creators = new Set<TaskId>();
  for (const { action, agent, taskId } of entries) {
    if (action === "claimed") claims.set(agent, taskId);
    if (action === "completed" && claims.get(agent) === taskId) claims.delete(agent);
    const creator = action === "created" && claims.get(agent);
    if (creator) creators.add(creator);
  }
  return creators;
}
