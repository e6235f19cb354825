import { createWorker } from "./create-worker.js";
import type { WorkOptions } from "./options.js";
import type { WorkSummary } from "./summary.js";

/**
 * Works through a list: claims each task as it becomes ready, executes, checks and completes it.
 * It throws only before any task is claimed. Whatever goes wrong later is in the summary.
 */
export async function work(options: WorkOptions): Promise<WorkSummary> {
  return createWorker(options).start();
}
