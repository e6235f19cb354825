import { existsSync, writeFileSync, writeSync } from "node:fs";
import { peakMegabytes } from "../../frame/memory.mjs";

/** Tells the scenario, on descriptor 3, what this process has used since `start`. */
export function tell(name, start = { wall: 0 }) {
  const { user, system } = process.cpuUsage(start.cpu);
  const wall = performance.now() - start.wall;
  const cost = { name, wall, cpu: (user + system) / 1000, megabytes: peakMegabytes() };
  writeSync(3, `${JSON.stringify(cost)}\n`);
}

export async function metered(name, work) {
  // Starts the peak anew from what the process holds now.
  if (existsSync("/proc/self/clear_refs")) writeFileSync("/proc/self/clear_refs", "5");
  const start = { wall: performance.now(), cpu: process.cpuUsage() };
  const result = await work();
  tell(name, start);
  return result;
}
