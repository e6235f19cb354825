import { mayBeRunningHere } from "@tasks/process";
import type { ClaimContext } from "../rules/claims.js";
import type { StoreReader } from "./contract.js";

/** The claim context according to a reader. */
export function getClaimContext(reader: StoreReader): ClaimContext {
  return {
    now: reader.now,
    isGone: (holder) => reader.isGone(holder),
    isRunningHere: mayBeRunningHere,
  };
}
