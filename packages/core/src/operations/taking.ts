import { changesBetween } from "../model/history.js";
import type { Claim, TaskWithContext } from "../model/task.js";
import { showWithContext } from "../rules/presentation.js";
import { isBlocked } from "../rules/readiness.js";
import { started } from "../rules/transitions.js";
import type { Start } from "../store/contract.js";
import { giveBack, isOwnClaim } from "./holding.js";
import type { Session } from "./session.js";

/** A store that picked wrongly may well pick the same task again, so it is not asked for a while. */
const distrustMs = 60_000;

/**
 * Claims by the store's short cut, which picks a ready task and starts it in one step. That works
 * because a claim is the same for every ready task. Undefined when it gave the caller nothing.
 */
export async function takeReady(
  session: Session,
  claim: Claim,
): Promise<TaskWithContext | undefined> {
  // A lease's end depends on the time, which is the store's to tell.
  if (!claim.holder || claim.expiresAt || performance.now() < session.takesReadyFrom) {
    return undefined;
  }
  const taken = await session.takeReady(startOf(session.caller.agent, claim), async (draft, id) => {
    await draft.loadAround([id]);
    const [task] = draft.readable([id]);
    // Anything may have happened to it while a lost reply was being made up for.
    if (!isOwnClaim(draft, task)) return undefined;
    return { shown: showWithContext(task, draft, draft), isWrong: isBlocked(task, draft) };
  });
  if (!taken?.isWrong) return taken?.shown;
  session.takesReadyFrom = performance.now() + distrustMs;
  await giveBack(session, taken.shown.id);
  return undefined;
}

function startOf(agent: string, claim: Claim): Start {
  const fields = started(agent, claim, undefined);
  const changes = changesBetween({ status: "pending" }, fields);
  return { fields, entry: { agent, action: "claimed", changes } };
}
