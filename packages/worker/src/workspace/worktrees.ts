import path from "node:path";
import { singleLine, type Task, type TaskId, type TaskList } from "@tasks/core";
import { currentProcess } from "@tasks/process";
import { clip } from "@tasks/runtime";
import type { CheckedOptions } from "../options.js";
import type { IntegrationBranch } from "./integration-branch.js";
import { type Surroundings, TaskWorktree } from "./task-worktree.js";
import { Turns } from "./turns.js";
import type { Workspace, Workspaces } from "./workspace.js";
import { recordsOfDeadWorkers, type WorktreeRecord } from "./worktree-records.js";

/** A git worktree for each attempt, all merging into one integration branch. */
export class Worktrees implements Workspaces {
  readonly branch: string;
  readonly #list: TaskList;
  readonly #folder: string;
  readonly #surroundings: Surroundings;

  constructor(
    { list, runtime }: CheckedOptions,
    integration: IntegrationBranch,
    subfolder: string,
    notify: (message: string) => void,
  ) {
    this.branch = integration.name;
    this.#list = list;
    this.#folder = path.join(runtime.dir, "worktrees");
    const [merges, landings, upkeep] = [new Turns(), new Turns(), new Turns()];
    this.#surroundings = { integration, subfolder, notify, merges, landings, upkeep };
  }

  async open({ id, subject }: Task): Promise<Workspace> {
    const { integration, landings } = this.#surroundings;
    const name = `${id}-${Math.random().toString(36).slice(2, 8)}`;
    return TaskWorktree.create(this.#surroundings, {
      repository: integration.repository,
      path: path.join(this.#folder, `task-${name}`),
      branch: `${this.branch}-${name}`,
      base: await landings.take(() => integration.tip()),
      worker: currentProcess(),
      integration: this.branch,
      taskId: id,
      title: `${clip(singleLine(subject), 200)} (task ${id})`,
    });
  }

  async inherit(id: TaskId): Promise<Workspace | undefined> {
    const record = this.#leftBehind().find(({ taskId }) => taskId === id);
    return record && TaskWorktree.inherit(this.#surroundings, record);
  }

  async clearAfterDeadWorkers(keptBranches: string[]): Promise<void> {
    for (const record of this.#leftBehind()) {
      const task = await this.#list.get(record.taskId);
      if (task && task.status !== "completed" && !task.archived) continue;
      await (await TaskWorktree.inherit(this.#surroundings, record)).close(keptBranches);
    }
  }

  hasWorkToMerge(): Promise<boolean> {
    return this.#surroundings.integration.isAheadOfCheckout();
  }

  #leftBehind(): WorktreeRecord[] {
    return recordsOfDeadWorkers(this.#folder).filter(
      ({ integration }) => integration === this.branch,
    );
  }
}
