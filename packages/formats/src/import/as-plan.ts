import { hash, randomUUID } from "node:crypto";
import path from "node:path";
import {
  clip,
  formatIds,
  type ImportedTask,
  type Task,
  type TaskId,
  type TaskList,
} from "@tasks/core";
import { ImportError } from "./import-error.js";
import type { ImportInput } from "./input/read-input.js";
import { findProjectPath } from "./input/read-path.js";
import type { Matching } from "./match-tasks.js";
import type { Source } from "./source.js";

/** What a final review can read. The tasks have the rest of a longer file. */
const maxGoalCharacters = 100_000;

/** A plan's own task is not in the file, so it is left out when the file is compared with the list. */
export function withoutPlans(tasks: Task[]): Task[] {
  return tasks.flatMap((task) => {
    if (task.branch !== undefined) return [];
    return task.parent === task.plan ? { ...task, parent: undefined } : task;
  });
}

/** The entry for the plan that the file's tasks go in: that of an earlier import or, if asked for, a new one. */
export function createPlanEntry(
  source: Source,
  input: ImportInput,
  { matches, createImportId }: Matching,
  isAsked: boolean,
): ImportedTask | undefined {
  const name = ("path" in input ? input.path : input.name) ?? "input";
  const earlier = [...matches.values()];
  const sameAs = earlier.find(({ plan }) => plan !== undefined)?.plan;
  const key = randomUUID();
  if (sameAs !== undefined) return { key, subject: name, sameAs };
  if (!isAsked) return undefined;
  if (earlier.length > 0) {
    const ids = formatIds(earlier.map(({ id }) => id));
    const way = "Add one with tasks add --plan, and move them with tasks update --parent";
    throw new ImportError(name, `its tasks are on the list as ${ids}, in no plan. ${way}`);
  }
  const heading = source.text?.match(/^# +(\S.*)/m)?.[1];
  const planFile = "path" in input ? findProjectPath(input.path) : undefined;
  const [first] = source.tasks;
  return {
    key,
    isPlan: true,
    subject: clip(heading?.trim() ?? path.basename(name), 200),
    description: getGoal(source),
    metadata: { ...(planFile && { planFile }), goalChecksum: getChecksum(getGoal(source)) },
    // Two processes that import one file at once agree on it, and so make one plan.
    importId: first && `plan-of:${createImportId(first)}`,
  };
}

/** The final review would otherwise ask for what the file has dropped. A goal that was edited in the list stays. */
export async function updateGoal(list: TaskList, id: TaskId, source: Source): Promise<void> {
  const plan = await list.get(id);
  const description = getGoal(source);
  if (!plan || plan.archived || plan.description === description) return;
  if (plan.metadata?.goalChecksum !== getChecksum(plan.description)) return;
  const changes = { description, metadata: { goalChecksum: getChecksum(description) } };
  await list.update(id, changes, { expect: { description: plan.description } });
}

function getGoal({ text = "" }: Source): string {
  return clip(text, maxGoalCharacters);
}

function getChecksum(goal: string): string {
  return hash("sha256", goal).slice(0, 16);
}

/** Puts the plan first, and the file's new top-level tasks under it. */
export function addToPlan(tasks: ImportedTask[], plan: ImportedTask | undefined): ImportedTask[] {
  if (!plan) return tasks;
  const keys = new Set(tasks.map(({ key }) => key));
  const isNewAtTop = ({ sameAs, parent }: ImportedTask): boolean =>
    sameAs === undefined && !keys.has(parent);
  return [plan, ...tasks.map((task) => (isNewAtTop(task) ? { ...task, parent: plan.key } : task))];
}
