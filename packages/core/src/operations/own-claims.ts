import { hostname } from "node:os";
import type { TaskId } from "../model/ids.js";
import type { RunLink } from "../model/inputs.js";
import type { StoredTask } from "../model/task.js";
import { notOwnerError, wasStartedBy } from "../rules/claims.js";
import { toIsoTime } from "../time.js";
import type { Draft } from "./draft.js";
import type { Session } from "./session.js";

function isOwnClaim(draft: Draft, task: StoredTask | undefined): task is StoredTask {
  return task?.status === "in_progress" && !task.archived && wasStartedBy(task, draft.caller);
}

export function holdsTask(session: Session, id: TaskId): Promise<boolean> {
  return session.read(async (draft) => {
    await draft.load([id]);
    return isOwnClaim(draft, draft.readable([id])[0]);
  });
}

/** Restarts the lease of each of this handle's claims. */
export async function renewClaims(session: Session): Promise<void> {
  for (const [id, claim] of [...session.claimed]) {
    const leaseMs = session.identity.leaseMs ?? claim.leaseMs;
    if (leaseMs === undefined) continue;
    const buildClaim = await session.prepareClaim(leaseMs);
    await session.change("task", async (draft) => {
      await draft.load([id]);
      const [task] = draft.readable([id]);
      if (isOwnClaim(draft, task))
        draft.edit(id).claim = { ...task.claim, ...buildClaim(draft.now) };
    });
  }
}

export function linkRun(session: Session, id: TaskId, link: RunLink): Promise<void> {
  return session.change("task", async (draft) => {
    await draft.load([id]);
    const found = draft.requireWorking(id);
    if (!wasStartedBy(found, draft.caller)) throw notOwnerError(found, draft.caller);
    recordRun(draft, draft.edit(id), link);
  });
}

export function recordRun(draft: Draft, task: StoredTask, { process, ...link }: RunLink): void {
  const { run } = link;
  task.claim = { ...task.claim, keptBy: process };
  if (task.attempts?.some((attempt) => attempt.run === run)) return;
  task.claim.report = undefined;
  task.attempts = [
    ...(task.attempts ?? []),
    { ...link, machine: hostname(), at: toIsoTime(draft.now) },
  ];
  draft.record("updated", task, { changes: { run: { to: run } } });
}
