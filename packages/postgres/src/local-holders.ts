import { currentProcess, livenessOf } from "@tasks/process";
import type { Line } from "./database.js";

/** How old the answer may be for a claim that has other tasks to choose from. */
const freshForMs = 500;

/** What follows the pid and start time in a process id: its container, boot and host. */
function placeOf(process: string): string {
  return process.replace(/^\d+\.\d+/, "");
}

/** Whether the holder's name places it beside this process, where no such process is left. */
export function seemsDeadHere(holder: string): boolean {
  const process = holder.slice(holder.indexOf("/") + 1);
  return placeOf(process) === placeOf(currentProcess()) && livenessOf(process) === "dead";
}

/**
 * Finds the holders that died on this machine, long before the database sees them lapse. Clones of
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
    return performance.now() - this.#checkedAt > freshForMs;
  }

  /** Says whether another has died since the last check. */
  async check({ run }: Line): Promise<boolean> {
    const disconnected = await run(
      (sql) => sql<{ name: string }[]>`
        select name from tasks.holders
        where list = ${this.#list} and expires_at - lapse > pg_postmaster_start_time()
          and backend not in (select pid from pg_stat_get_activity(null))`,
    );
    const known = new Set(this.dead);
    this.dead = disconnected.map(({ name }) => name).filter(seemsDeadHere);
    this.#checkedAt = performance.now();
    return this.dead.some((name) => !known.has(name));
  }
}
