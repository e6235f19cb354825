import type { ImportedTask, Task } from "@tasks/core";
import { saveRecord } from "../github/record.js";
import { type FollowContext, getLabels, type PlanState, readPlanState } from "./context.js";

/** A subtask for something that happened on GitHub. Its import id names that, so it is added only once. */
export type Repair = ImportedTask & { importId: string };

const maxRounds = 5;

/** An owner keeps a new task from every worker until it has its question. */
const reservedFor = "github";

const question = `The pull request has had ${maxRounds} rounds of repairs, and needs another. Answer to go on, or close the pull request.`;

export function findRepair({ tasks }: PlanState, importId: string | undefined): Task | undefined {
  return importId ? tasks.find(({ metadata }) => metadata?.importId === importId) : undefined;
}

export function isHandled({ record }: PlanState, importId: string): boolean {
  return record.handled?.includes(importId) === true;
}

/** Adds the repairs as one round, which reopens the plan. After too many rounds, they wait for an answer. */
export async function addRepairs(
  context: FollowContext,
  state: PlanState,
  found: Repair[],
): Promise<void> {
  const { list, notice, worker } = context;
  const { plan, record } = state;
  const { handled = [], rounds = 0, askedIn } = record;
  const repairs = found.filter(({ importId }) => !isHandled(state, importId));
  const first = repairs[0]?.importId;
  if (!first || findRepair(state, askedIn)?.holdKind === "question") return;

  const mustAsk = rounds >= maxRounds;
  await list.import([
    { key: "plan", sameAs: plan.id, subject: plan.subject },
    ...repairs.map((repair, at) => ({
      ...{ ...repair, key: `repair ${at}`, parent: "plan", labels: getLabels(context) },
      ...(mustAsk && (at === 0 ? { owner: reservedFor } : { blockedBy: ["repair 0"] })),
    })),
  ]);
  const after = (await readPlanState(context, plan.id)) ?? state;
  for (const { importId, subject } of repairs.filter((each) => !findRepair(state, each.importId)))
    notice(`Added #${findRepair(after, importId)?.id} to the plan #${plan.id}: ${subject}`);
  const asking = findRepair(after, first);
  if (asking?.owner === reservedFor) {
    if (!asking.hold) await list.ask(asking.id, question);
    const { task } = await list.update(asking.id, { owner: "" });
    worker.shared.emit({ kind: "question", task });
  }
  await saveRecord(list, plan.id, {
    handled: [...handled, ...repairs.map(({ importId }) => importId)],
    ...(mustAsk ? { rounds: 1, askedIn: first } : { rounds: rounds + 1 }),
  });
}
