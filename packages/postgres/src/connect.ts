import { Database, type DatabaseOptions } from "./database.js";
import { migrate } from "./schema/migrations.js";

/** Longer than the wait for a lock, which is the longest that a small statement takes. */
const silenceMs = 20_000;

/** Connects and migrates. It tries only once: a wrong URL should fail at once, not in a minute. */
export async function connect(url: string, reconnectMs: number): Promise<Database> {
  const options: DatabaseOptions = { url, reconnectMs, silenceMs };
  let database = new Database(options);
  try {
    const [session] = await database.run((sql) => sql`show default_transaction_isolation`);
    // A commit must see what it waited for. Set only when needed, since poolers refuse the setting.
    if (session?.default_transaction_isolation !== "read committed") {
      await database.close();
      const connection = { default_transaction_isolation: "read committed" } as const;
      database = new Database({ ...options, client: { connection } });
    }
    await migrate(database);
    return database;
  } catch (error) {
    await database.close();
    throw error;
  }
}
