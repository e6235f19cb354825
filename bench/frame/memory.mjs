import { existsSync, readFileSync } from "node:fs";

/** A process's peak resident memory, in megabytes. Undefined where there is no /proc. */
export function peakMegabytes(processId = "self") {
  const file = `/proc/${processId}/status`;
  if (!existsSync(file)) return undefined;
  return Number(readFileSync(file, "utf8").match(/^VmHWM:\s+(\d+)/m)[1]) / 1024;
}

/** The largest peak among a process and its descendants, so that a small launcher is not counted. */
export function largestPeakMegabytes(processId) {
  const file = `/proc/${processId}/task/${processId}/children`;
  if (!existsSync(file)) return peakMegabytes(processId);
  const children = readFileSync(file, "utf8").match(/\d+/g) ?? [];
  return Math.max(peakMegabytes(processId), ...children.map(largestPeakMegabytes));
}
