import type { Task, TaskId } from "@tasks/core";

export interface Delivery<Outcome> {
  result: string;
  signal: AbortSignal;
  onMerge(): void;
  /** Judges the files as they will be once delivered, and throws to refuse them. */
  verify(): Promise<void>;
  /** Completes the task, once later tasks can see the work. A `Rejection` takes the work back. */
  complete(): Promise<Outcome>;
}

/** Where one attempt works. */
export interface Workspace {
  readonly cwd: string;
  readonly isIsolated: boolean;
  /** The task's result, if a worker that has since died got as far as merging this. */
  readonly mergedResult?: string;
  /** Makes the work visible to later tasks, if it passes. */
  deliver<Outcome>(delivery: Delivery<Outcome>): Promise<Outcome>;
  /**
   * Clears up and never throws. A branch that is kept for its unmerged work is added to
   * `keptBranches`. Gives a sentence on where the work is, if there is any.
   */
  close(keptBranches: string[]): Promise<string | undefined>;
}

export interface Workspaces {
  /** The integration branch. */
  readonly branch?: string;
  open(task: Task): Promise<Workspace>;
  /** Takes over the workspace that a dead worker had for a task. */
  inherit(id: TaskId): Promise<Workspace | undefined>;
  /** Closes what dead workers left of tasks that nobody will claim again. */
  clearAfterDeadWorkers(keptBranches: string[]): Promise<void>;
  hasWorkToMerge(): Promise<boolean>;
}

/** Every attempt works in one folder, so there is nothing to merge or to clear up. */
export function sharedFolder(cwd: string): Workspaces {
  const workspace: Workspace = {
    cwd,
    isIsolated: false,
    deliver: ({ verify, complete }) => verify().then(complete),
    close: async () => undefined,
  };
  return {
    open: async () => workspace,
    inherit: async () => undefined,
    clearAfterDeadWorkers: async () => {},
    hasWorkToMerge: async () => false,
  };
}
