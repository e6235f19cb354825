import { livenessOf } from "@tasks/process";
import type { Present } from "../rules/claims.js";
import type { StoreReader } from "./contract.js";

export function isRunningHere(process: string): boolean {
  return livenessOf(process) === "alive";
}

/** What the rules judge claims by, as a reader has it now. */
export function presentOf(reader: StoreReader): Present {
  return { now: reader.now, isGone: (holder) => reader.isGone(holder), isRunningHere };
}
