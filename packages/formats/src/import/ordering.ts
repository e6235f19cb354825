import { sortByDependencies } from "../graph/schedule.js";
import { groupBy } from "../group-by.js";
import type { SourceTask } from "./source.js";

/** Linking every task of one group to every task of the next is quadratic past this size. */
const maxFullyLinked = 16;

/**
 * Makes each group of tasks wait for the group before it, and the first group wait for `previous`.
 * Returns what a following group would have to wait for.
 */
export function linkGroups(groups: SourceTask[][], previous: SourceTask[] = []): SourceTask[] {
  let blockers = previous;
  for (const tasks of groups) {
    const group = tasks.filter(({ isOptional }) => !isOptional);
    if (group.length === 0) continue;
    const waiting = group.filter(canWait);
    if (waiting.length === 0) {
      // This group waits for nothing, so the next must itself wait for earlier unfinished work.
      linkAll(group, blockers.slice(-maxFullyLinked));
      blockers = [...blockers.filter(isUnfinished), ...group];
    } else if (blockers.length > maxFullyLinked && group.length > maxFullyLinked) {
      // One task waits for them all, and the rest wait for it: slightly stricter, but linear.
      linkAll(waiting.slice(0, 1), blockers);
      linkAll(waiting.slice(1), waiting.slice(0, 1));
      blockers = group;
    } else {
      linkAll(group, blockers);
      blockers = group;
    }
  }
  return blockers;
}

/** Makes each task wait for the sibling before it, except where a stated edge says the opposite. */
export function linkSiblings(tasks: SourceTask[]): void {
  for (const siblings of groupBy(sortByDependencies(tasks), ({ parent }) => parent).values()) {
    linkGroups(siblings.map((task) => [task]));
  }
}

function linkAll(tasks: SourceTask[], blockers: SourceTask[]): void {
  for (const task of tasks) for (const { id } of blockers) task.blockedBy.push(id);
}

function isUnfinished({ status, listStatus }: SourceTask): boolean {
  return status !== "completed" && listStatus !== "completed";
}

/** A task that is under way in the list gets no new blockers. */
function canWait(task: SourceTask): boolean {
  return isUnfinished(task) && task.listStatus !== "in_progress";
}
