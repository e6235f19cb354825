import { type Liveness, type ProcessId, ProcessTable } from "./process-table.js";
import { getSystem } from "./system.js";

let table: ProcessTable | undefined;

function getTable(): ProcessTable {
  table ??= new ProcessTable(getSystem());
  return table;
}

/** The id of the process that now has this pid, or undefined when none does. */
export function identifyProcess(pid: number): ProcessId | undefined {
  return getTable().identify(pid);
}

/** The id of this process. */
export function currentProcess(): ProcessId {
  return getTable().self;
}

/** The pid inside an id. Signal it only after `livenessOf` has said `alive`. */
export function pidOf(id: ProcessId): number {
  return Number.parseInt(id, 10);
}

/** Whether the process still runs. A zombie is dead, and a stopped process is alive. */
export function livenessOf(id: ProcessId): Liveness {
  const state = getTable().check(id);
  return state === "unconfirmed" ? "unknown" : state;
}

/** True if the process is alive, or if its pid is in use here and a sandbox hides the rest. */
export function mayBeRunningHere(id: ProcessId): boolean {
  return ["alive", "unconfirmed"].includes(getTable().check(id));
}

/** A name for this machine that does not change with the network. Check it with `isThisMachine`. */
export function getMachineId(): string {
  return getTable().machineId;
}

/** Takes a machine id, a host name, or what follows the `@` in a process id. */
export function isThisMachine(machine: string): boolean {
  return getTable().isThisMachine(machine);
}
