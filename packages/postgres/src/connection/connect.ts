import { migrate } from "../migrations/migrate.js";
import { Database, type DatabaseOptions } from "./database.js";
import { NoTlsError } from "./errors.js";
import { chooseTls } from "./tls.js";
import { withTls } from "./url.js";

/** Longer than the wait for a lock, which is the longest that a small statement takes. */
const replyTimeoutMs = 20_000;

/** Connects and migrates. It does not retry, so that a wrong URL fails immediately. */
export async function connect(url: string, reconnectMs: number): Promise<Database> {
  try {
    return await open(url, reconnectMs);
  } catch (error) {
    // libpq also drops TLS after a certificate that it cannot verify. That would send the list in the clear.
    if (!(error instanceof NoTlsError && chooseTls(url).isOptional)) throw error;
    return open(withTls(url, "disable"), reconnectMs);
  }
}

async function open(url: string, reconnectMs: number): Promise<Database> {
  const options: DatabaseOptions = { url, reconnectMs, replyTimeoutMs };
  let database = new Database(options);
  try {
    const [session] = await database.run((sql) => sql`show default_transaction_isolation`);
    // After waiting for a lock, a commit must see the other writer's rows, which needs this level.
    // It is set only when it is not the default, because poolers refuse the setting.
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
