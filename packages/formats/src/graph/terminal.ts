import { type Stage, stageMarks, type Task } from "@tasks/core";
import { inWaitingOrder, outlineOf, type Waits } from "../order.js";
import { oneLine } from "../text.js";
import { drawLanes, groupsOf } from "./lanes.js";
import { stages } from "./stages.js";

/** Colours a piece of the drawing: a stage's mark, the chain's star, or the lines and asides. */
export type Paint = (role: Stage | "chain" | "faint", text: string) => string;

const mostIds = 8;

export function* terminalLines(
  tasks: readonly Task[],
  chain: Set<Task>,
  paint: Paint,
): Generator<string> {
  if (tasks.length === 0) return yield "No tasks.";
  const waits = linesOf(tasks);
  for (const group of groupsOf(inWaitingOrder(waits), waits)) {
    const rows = drawLanes(group, waits) ?? [];
    const width = rows.reduce((most, row) => Math.max(most, row.left.length + row.right.length), 0);
    for (const [position, task] of group.entries()) {
      const { left = "", right = " " } = rows[position] ?? {};
      const lanes = paint("faint", right.padEnd(width - left.length));
      const mark = paint(task.stage, stageMarks[task.stage]);
      yield `${paint("faint", left)}${mark}${lanes}${describe(task, chain, paint)}`;
    }
    yield "";
  }

  yield Object.entries(stages)
    .filter(([stage]) => tasks.some((task) => task.stage === stage))
    .map(([stage, { name }]) => `${paint(stage as Stage, stageMarks[stage as Stage])} ${name}`)
    .join("  ");
  if (chain.size > 0) {
    const path = abridged([...chain].map(({ id }) => id)).join(" → ");
    yield `${paint("chain", "★")} longest remaining chain, ${chain.size} tasks: ${path}`;
  }
}

/** A task hangs below its blockers, and below its parent unless a sibling already leads there. */
function linesOf(tasks: readonly Task[]): Waits {
  const byId = new Map(tasks.map((task) => [task.id, task]));
  return new Map(
    outlineOf(tasks).map(({ task }) => {
      const blockers = task.blockedBy.flatMap((id) => byId.get(id) ?? []);
      const parent = byId.get(task.parent ?? "");
      const hangsFromParent = parent && !blockers.some((blocker) => blocker.parent === parent.id);
      return [task, hangsFromParent ? [parent, ...blockers] : blockers];
    }),
  );
}

function describe(task: Task, chain: Set<Task>, paint: Paint): string {
  const after = abridged(task.openBlockers).join(", ");
  return [
    `#${task.id}`,
    chain.has(task) && paint("chain", "★"),
    oneLine(task.subject, 70),
    task.owner && `(${oneLine(task.owner, 30)})`,
    after && paint("faint", `[after ${after}]`),
    task.parent && paint("faint", `[part of #${task.parent}]`),
  ]
    .filter(Boolean)
    .join(" ");
}

function abridged(ids: string[]): string[] {
  const names = ids.map((id) => `#${id}`);
  if (names.length <= mostIds) return names;
  return [
    ...names.slice(0, mostIds - 3),
    `… ${names.length - mostIds + 1} more`,
    ...names.slice(-2),
  ];
}
