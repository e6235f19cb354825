import { listNames, type Settings, type TaskStore } from "@tasks/core";

// The Postgres package is imported on demand, so that commands on files do not load it.

/** The store that the settings ask for, or undefined for the files. */
export async function openStore(settings: Settings): Promise<TaskStore | undefined> {
  return settings.databaseUrl ? (await import("@tasks/postgres")).storeFor(settings) : undefined;
}

export async function getListNames({ dir, databaseUrl }: Settings): Promise<string[]> {
  if (databaseUrl) return (await import("@tasks/postgres")).listNamesIn(databaseUrl);
  return listNames(dir).sort();
}
