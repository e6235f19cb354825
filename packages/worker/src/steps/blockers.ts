import type { QueueEvent } from "../job/events.js";
import { describeMissingBlockers } from "../landing/task-presence.js";
import type { StepContext } from "./context.js";

/** The event that keeps a task from starting or landing on a commit without its blockers' work. */
export async function checkBlockers(
  { claim, repository, ignoreMissingCommits }: StepContext,
  commit: string,
): Promise<Extract<QueueEvent, { kind: "blockers_missing" }> | undefined> {
  if (ignoreMissingCommits) return undefined;
  const reason = await describeMissingBlockers(
    claim.list,
    repository,
    claim.task,
    commit,
    claim.signal,
  );
  return reason === undefined ? undefined : { kind: "blockers_missing", reason };
}
