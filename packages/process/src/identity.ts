import { hostname } from "node:os";
import { system } from "./system.js";

/**
 * Names one process for all time: `pid.startTime.pidNamespace.bootId@host`.
 * It is a plain string, safe to store and to compare.
 */
export type ProcessId = string;

/** `unknown` means that the process is on another machine or in another container. */
export type Liveness = "alive" | "dead" | "unknown";

interface Place {
  pidNamespace: string;
  bootId: string;
  host: string;
}

const processIdPattern = /^(\d+)\.(\d+)\.(\w+)\.(\w+)@(.*)$/;

let place: Place | undefined;
let self: ProcessId | undefined;

function here(): Place {
  place ??= { pidNamespace: system.pidNamespace(), bootId: system.bootId(), host: hostname() };
  return place;
}

/** The id of the process that now has this pid, or undefined when none does. */
export function identifyProcess(pid: number): ProcessId | undefined {
  const startTime = system.startTime(pid);
  if (startTime === undefined) return undefined;
  const { pidNamespace, bootId, host } = here();
  return `${pid}.${startTime}.${pidNamespace}.${bootId}@${host}`;
}

/** The id of this process. */
export function currentProcess(): ProcessId {
  // A sandbox may mount a /proc that does not show us. Others then find our liveness unknown.
  self ??= identifyProcess(process.pid) ?? `${process.pid}@${hostname()}`;
  return self;
}

/** The pid inside an id. Signal it only after `livenessOf` has said `alive`. */
export function pidOf(id: ProcessId): number {
  return Number.parseInt(id, 10);
}

/** Whether the process still runs. A zombie is dead, a stopped process is alive. */
export function livenessOf(id: ProcessId): Liveness {
  if (id === currentProcess()) return "alive";
  const [, pid, startTime, pidNamespace, bootId, host] = id.match(processIdPattern) ?? [];
  if (pid === undefined) return "unknown";
  if (bootId !== here().bootId) return host === here().host ? "dead" : "unknown";
  if (pidNamespace !== here().pidNamespace) return "unknown";
  return system.startTime(Number(pid)) === startTime ? "alive" : "dead";
}
