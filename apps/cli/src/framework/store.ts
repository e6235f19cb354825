import { listNames, type Settings, type TaskStore } from "@tasks/core";

// The database's package is imported on demand, which keeps it out of the quick bundle.

/** The store that the settings ask for, or undefined for the files. */
export async function openStore(settings: Settings): Promise<TaskStore | undefined> {
  return settings.databaseUrl ? (await import("@tasks/postgres")).storeFor(settings) : undefined;
}

export async function namesOfLists({ dir, databaseUrl }: Settings): Promise<string[]> {
  if (databaseUrl) return (await import("@tasks/postgres")).listNamesIn(databaseUrl);
  return listNames(dir).sort();
}
