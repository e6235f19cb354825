import { hostname } from "node:os";
import { isPidInUse, type System } from "./system.js";

/**
 * A string that identifies one process for all time: `pid.startTime.pidNamespace.bootId@host`.
 * Where a sandbox hides the start time or the boot, it is only `pid.pidNamespace@host` or `pid@host`.
 * On a Mac, `host` is `name+machineId`.
 */
export type ProcessId = string;

/** `unknown` means that the process is on another machine, in another container, or hidden. */
export type Liveness = "alive" | "dead" | "unknown";

interface Machine {
  pidNamespace?: string;
  bootId?: string;
  host: string;
}

/** Identifies and checks processes, as far as one system allows. */
export class ProcessTable {
  readonly #system: System;
  readonly #machine: Machine;
  readonly #name: string;
  readonly #machineId: string | undefined;
  #self?: ProcessId;

  constructor(system: System, name: string = hostname()) {
    this.#system = system;
    this.#name = name;
    this.#machineId = system.readMachineId?.();
    this.#machine = {
      pidNamespace: system.readPidNamespace(),
      bootId: system.readBootId(),
      host: this.#machineId ? `${name}+${this.#machineId}` : name,
    };
  }

  get machineId(): string {
    return this.#machineId ?? this.#name;
  }

  /** Takes a machine id, a host name, or the `host` of a process id. */
  isThisMachine(machine: string): boolean {
    const [name, id] = machine.split("+");
    if (id && this.#machineId) return id === this.#machineId;
    return name === this.#name || name === this.#machineId;
  }

  get self(): ProcessId {
    this.#self ??= this.identify(process.pid) ?? `${process.pid}@${this.#machine.host}`;
    return this.#self;
  }

  identify(pid: number): ProcessId | undefined {
    const startTime = this.#system.readStartTime(pid);
    if (startTime === null) return undefined;
    const { pidNamespace, bootId, host } = this.#machine;
    if (startTime && pidNamespace && bootId)
      return `${pid}.${startTime}.${pidNamespace}.${bootId}@${host}`;
    return pidNamespace ? `${pid}.${pidNamespace}@${host}` : `${pid}@${host}`;
  }

  /** `unconfirmed` means that the pid is in use here, but perhaps by a later process. */
  check(id: ProcessId): Liveness | "unconfirmed" {
    if (id === this.self) return "alive";
    const other = parseProcessId(id);
    const here = this.#machine;
    if (!other) return "unknown";
    const canCompareBoots = other.bootId !== undefined && here.bootId !== undefined;
    if (canCompareBoots && other.bootId !== here.bootId)
      return this.isThisMachine(other.host) ? "dead" : "unknown";
    if (other.pidNamespace !== here.pidNamespace) return "unknown";
    if (!canCompareBoots) {
      if (!this.isThisMachine(other.host)) return "unknown";
      return isPidInUse(other.pid) ? "unconfirmed" : "dead";
    }
    const startTime = this.#system.readStartTime(other.pid);
    if (startTime === undefined) return "unconfirmed";
    return startTime === other.startTime ? "alive" : "dead";
  }
}

function parseProcessId(
  id: ProcessId,
): (Machine & { pid: number; startTime?: string }) | undefined {
  const match = /^(\d+)\.(\d+)\.(\w+)\.(\w+)@(.*)$/.exec(id) ?? /^(\d+)()\.(\w+)()@(.*)$/.exec(id);
  if (!match) return undefined;
  const [, pid, startTime, pidNamespace, bootId, host = ""] = match;
  return { pid: Number(pid), startTime, pidNamespace, bootId: bootId || undefined, host };
}
