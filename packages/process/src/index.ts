export {
  currentProcess,
  getMachineId,
  identifyProcess,
  isThisMachine,
  livenessOf,
  mayBeRunningHere,
  pidOf,
} from "./identity.js";
export type { Liveness, ProcessId } from "./process-table.js";
