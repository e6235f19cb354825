export {
  currentProcess,
  identifyProcess,
  livenessOf,
  mayBeRunningHere,
  pidOf,
} from "./identity.js";
export type { Liveness, ProcessId } from "./process-table.js";
