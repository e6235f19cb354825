import type { Settings, TaskStore } from "@tasks/core";

/** The store that the settings ask for, or undefined for the files. */
export async function openStore(_settings: Settings): Promise<TaskStore | undefined> {
  return undefined;
}
