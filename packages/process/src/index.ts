export {
  currentProcess,
  identifyProcess,
  type Liveness,
  livenessOf,
  type ProcessId,
  pidOf,
} from "./identity.js";
