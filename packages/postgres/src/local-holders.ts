import { currentProcess, isThisMachine, livenessOf } from "@tasks/process";
import type { Queryable } from "./connection/database.js";
import { monotonicMs } from "./time.js";

/** How old the last check may be, for a claim that has other tasks to choose from. */
const freshForMs = 500;

/** What follows the pid and start time in a process id: its container and boot, and its host. */
function locate(process: string): string[] {
  return process.replace(/^\d+\.\d+/, "").split("@");
}

/** Whether the holder ran on this machine, in this container, and its process has exited. */
export function seemsDeadHere(holder: string): boolean {
  const process = holder.slice(holder.indexOf("/") + 1);
  const [boot, host = ""] = locate(process);
  return (
    boot === locate(currentProcess())[0] && isThisMachine(host) && livenessOf(process) === "dead"
  );
}

/**
 * Finds the holders that died on this machine, long before the database sees them expire. Clones of
 * a virtual machine all look like one machine, so the holder's connection must have ended too.
 */
export class LocalHolders {
  dead: string[] = [];

  readonly #list: string;
  #checkedAt = -Infinity;

  constructor(list: string) {
    this.#list = list;
  }

  get isStale(): boolean {
    return monotonicMs() - this.#checkedAt > freshForMs;
  }

  /** Returns whether another holder has died since the last check. */
  async check({ run }: Queryable): Promise<boolean> {
    const disconnected = await run(
      (sql) => sql<{ name: string }[]>`
        select name from tasks.holders
        where list = ${this.#list} and expires_at - lapse > pg_postmaster_start_time()
          and backend not in (select pid from pg_stat_get_activity(null))`,
    );
    const known = new Set(this.dead);
    this.dead = disconnected.map(({ name }) => name).filter(seemsDeadHere);
    this.#checkedAt = monotonicMs();
    return this.dead.some((name) => !known.has(name));
  }
}
