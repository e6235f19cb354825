import { type Settings, TaskError, type TaskStore } from "@tasks/core";

// The client and the store are imported on first use, so a program that uses files pays nothing.

export interface PostgresStoreOptions {
  /** Such as `postgres://user:password@host/database`. */
  url: string;
  list: string;
  /** How long claims outlast a process that has died or lost its connection. Default 30,000, at least 1,000. */
  lapseMs?: number;
  /** How long a call waits for a database that is unreachable. Default 60,000. */
  reconnectMs?: number;
}

/** Connects to one list, creating or migrating the schema if need be. */
export async function openPostgresStore(options: PostgresStoreOptions): Promise<TaskStore> {
  const { list, lapseMs = 30_000, reconnectMs = 60_000 } = options;
  assertThat(typeof options.url === "string", "url must be a database URL");
  assertThat(
    typeof list === "string" && /^[^\p{Cc}\p{Cs}]{1,200}$/u.test(list),
    "list must be a name",
  );
  assertThat(lapseMs >= 1000 && lapseMs <= 86_400_000, "lapseMs must be from 1,000 to 86,400,000");
  assertThat(reconnectMs >= 0, "reconnectMs must not be negative");
  const { connect } = await import("./connection/connect.js");
  const { PostgresStore } = await import("./postgres-store.js");
  return new PostgresStore(await connect(options.url.trim(), reconnectMs), list, lapseMs);
}

/**
 * The store that the settings ask for: a database if they have its URL, else undefined for files.
 * Pass it to `openTaskList` as `store`.
 */
export async function storeFor(
  { databaseUrl: url, list }: Pick<Settings, "databaseUrl" | "list">,
  env: Record<string, string | undefined> = process.env,
): Promise<TaskStore | undefined> {
  if (!url) return undefined;
  const readSeconds = (name: string, min: number): number | undefined => {
    if (!env[name]) return undefined;
    const seconds = Number(env[name].replace(/s\s*$/, ""));
    const isValid = seconds >= min && seconds <= 86_400;
    assertThat(isValid, `${name} must be a number of seconds from ${min} to 86400`);
    return seconds * 1000;
  };
  return openPostgresStore({
    url,
    list,
    lapseMs: readSeconds("TASKS_LAPSE_SECONDS", 1),
    reconnectMs: readSeconds("TASKS_RECONNECT_SECONDS", 0),
  });
}

/** The names of the lists in a database, in order. */
export async function listNamesIn(url: string): Promise<string[]> {
  const { connect } = await import("./connection/connect.js");
  const database = await connect(url.trim(), 0);
  try {
    const lists = await database.run((sql) => sql`select name from tasks.lists order by name`);
    return lists.map(({ name }) => name);
  } finally {
    await database.close();
  }
}

function assertThat(isValid: boolean, requirement: string): void {
  if (!isValid) throw new TaskError("invalid_input", `${requirement}.`);
}
