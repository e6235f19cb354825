import type { WorkEvent } from "./events.js";
import type { CheckedOptions } from "./options.js";
import type { Workspaces } from "./workspace/workspace.js";

/** What all the tasks of one call of `work` share. */
export interface Shift {
  options: CheckedOptions;
  workspaces: Workspaces;
  emit(event: WorkEvent): void;
  tokens: number;
  keptBranches: string[];
}
