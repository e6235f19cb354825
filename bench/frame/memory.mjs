import { existsSync, readFileSync } from "node:fs";

/** The most that a process has held, in megabytes. Undefined where there is no /proc. */
export function peakMegabytes(processId = "self") {
  const file = `/proc/${processId}/status`;
  if (!existsSync(file)) return undefined;
  return Number(readFileSync(file, "utf8").match(/^VmHWM:\s+(\d+)/m)[1]) / 1024;
}

/** The same for the largest of a process and its descendants, which leaves out a launcher. */
export function largestPeakMegabytes(processId) {
  const file = `/proc/${processId}/task/${processId}/children`;
  if (!existsSync(file)) return peakMegabytes(processId);
  const children = readFileSync(file, "utf8").match(/\d+/g) ?? [];
  return Math.max(peakMegabytes(processId), ...children.map(largestPeakMegabytes));
}
