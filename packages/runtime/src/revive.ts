// An entry of its own, for programs that would rather not load the runtime at every start.
export { reviveSupervisor } from "./supervisor/on-duty.js";
