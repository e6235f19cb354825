import { limits } from "@tasks/core";
import { ImportError } from "./import-error.js";

/** The most that one import can hold. */
const importLimits = {
  MB: limits.importBytes / 2 ** 20,
  lines: 5_000_000,
  tasks: limits.workingTasks,
  headings: 500_000,
  dependencies: 1_000_000,
};

export function assertWithinLimit(
  unit: keyof typeof importLimits,
  count: number,
  locate: () => string,
): void {
  if (count <= importLimits[unit]) return;
  const cause = `an import holds at most ${importLimits[unit].toLocaleString("en")} ${unit}`;
  throw new ImportError(locate(), cause, "limit_exceeded");
}
