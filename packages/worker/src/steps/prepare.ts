import { prepareCheckout } from "../checks/prepare.js";
import type { JobEvent } from "../job/events.js";
import { findWorkspace, type StepContext } from "./context.js";

export async function prepare(context: StepContext): Promise<JobEvent> {
  const { claim, slot, isolation } = context;
  const workspace = findWorkspace(context);
  if (isolation && !workspace) return { kind: "workspace_lost" };
  const failure = await prepareCheckout(context, workspace, {
    tasks: [claim],
    slot,
    signal: claim.signal,
  });
  claim.signal.throwIfAborted();
  return failure ? { kind: "failed", failure } : { kind: "prepared" };
}
