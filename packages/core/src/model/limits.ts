import { TaskError } from "../errors.js";

/** Input past these limits is refused with `limit_exceeded`. */
export const limits = {
  subjectCharacters: 2000,
  nameCharacters: 200,
  taskBytes: 1024 * 1024,
  metadataDepth: 32,
  workingTasks: 100_000,
  importBytes: 256 * 1024 * 1024,
} as const;

export function assertListFits(size: number): void {
  if (size <= limits.workingTasks) return;
  throw new TaskError(
    "limit_exceeded",
    `A working list holds at most 100,000 tasks, and this would make ${size}. ` +
      "Archive the completed ones first.",
  );
}
