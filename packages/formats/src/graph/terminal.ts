import { type Stage, stageMarks, type Task } from "@tasks/core";
import { toOneLine } from "../text.js";
import { drawLanes, groupConnected } from "./lanes.js";
import { stages } from "./stages.js";
import { type Dependencies, sortTopologically } from "./traversal.js";
import { flattenTree } from "./tree.js";

/**
 * Colours a piece of the drawing: a stage's mark, the chain's star, or the lines and annotations.
 */
export type Paint = (role: Stage | "chain" | "faint", text: string) => string;

const maxIds = 8;

export function* drawText(
  tasks: readonly Task[],
  chain: Set<Task>,
  paint: Paint,
  idPrefix: string,
): Generator<string> {
  if (tasks.length === 0) return yield "No tasks.";
  const dependencies = findDrawnEdges(tasks);
  for (const group of groupConnected(sortTopologically(dependencies), dependencies)) {
    const rows = drawLanes(group, dependencies) ?? [];
    const width = rows.reduce((max, row) => Math.max(max, row.left.length + row.right.length), 0);
    for (const [position, task] of group.entries()) {
      const { left = "", right = " " } = rows[position] ?? {};
      const lanes = paint("faint", right.padEnd(width - left.length));
      const mark = paint(task.stage, stageMarks[task.stage]);
      yield `${paint("faint", left)}${mark}${lanes}${describe(task, chain, paint, idPrefix)}`;
    }
    yield "";
  }

  yield Object.entries(stages)
    .filter(([stage]) => tasks.some((task) => task.stage === stage))
    .map(([stage, { name }]) => `${paint(stage as Stage, stageMarks[stage as Stage])} ${name}`)
    .join("  ");
  if (chain.size > 0) {
    const path = abbreviateIds(
      [...chain].map(({ id }) => id),
      idPrefix,
    ).join(" → ");
    yield `${paint("chain", "★")} longest remaining chain, ${chain.size} tasks: ${path}`;
  }
}

/** A task gets a line from each blocker, and from its parent unless a sibling blocks it. */
function findDrawnEdges(tasks: readonly Task[]): Dependencies {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return new Map(
    flattenTree(tasks).map(({ task }) => {
      const blockers = task.blockedBy.flatMap((id) => byId.get(id) ?? []);
      const parent = byId.get(task.parent ?? "");
      const linksToParent = parent && !blockers.some((blocker) => blocker.parent === parent.id);
      return [task, linksToParent ? [parent, ...blockers] : blockers];
    }),
  );
}

function describe(task: Task, chain: Set<Task>, paint: Paint, idPrefix: string): string {
  const after = abbreviateIds(task.openBlockers, idPrefix).join(", ");
  return [
    idPrefix + task.id,
    chain.has(task) && paint("chain", "★"),
    toOneLine(task.subject, 70),
    task.owner && `(${toOneLine(task.owner, 30)})`,
    after && paint("faint", `[after ${after}]`),
    task.parent && paint("faint", `[part of ${idPrefix}${task.parent}]`),
  ]
    .filter(Boolean)
    .join(" ");
}

function abbreviateIds(ids: string[], prefix: string): string[] {
  const names = ids.map((id) => prefix + id);
  if (names.length <= maxIds) return names;
  return [...names.slice(0, maxIds - 3), `… ${names.length - maxIds + 1} more`, ...names.slice(-2)];
}
