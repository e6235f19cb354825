import type { Task, TaskId, TaskList } from "@tasks/core";
import { verificationNudge } from "@tasks/todo-v1";
import type { ToolCall } from "../tool.js";

/** The tasks that one agent created or worked on since it last finished them all. */
export class WorkTracker {
  readonly #list: TaskList;
  readonly #tasks = new Map<TaskId, Pick<Task, "subject" | "status">>();

  constructor(list: TaskList) {
    this.#list = list;
  }

  add({ id, subject, status }: Task): void {
    this.#tasks.set(id, { subject, status });
  }

  /** Asks for a verifier, if the task just completed was the last. */
  async nudge({ isSubagent }: ToolCall): Promise<string | undefined> {
    // A project's list also holds other sessions' work, which is not this agent's to verify.
    if (this.#list.settings.source === "session") {
      return verificationNudge((await this.#list.list()).tasks, { isSubagent });
    }
    for (const [id, { status }] of this.#tasks) {
      if (status === "completed") continue;
      const task = await this.#list.get(id).catch(() => undefined);
      if (!task || (task.archived && task.status !== "completed")) this.#tasks.delete(id);
      else if (task.status === "completed") this.add(task);
      else return undefined;
    }
    const nudge = verificationNudge([...this.#tasks.values()], { isSubagent });
    if (this.#tasks.size >= 3) this.#tasks.clear();
    return nudge;
  }
}
