import { TaskError } from "@tasks/core";
import type { Database, Queryable, Statement } from "../connection/database.js";
import { initialSchema } from "./001-initial-schema.js";
import { oneClaimPath } from "./002-one-claim-path.js";
import { indexedBlockerLookup } from "./003-indexed-blocker-lookup.js";

/** The schema's version is the number of these that have run. Add to the end, and never edit one. */
export const migrations: readonly string[] = [initialSchema, oneClaimPath, indexedBlockerLookup];

const lockMigrations: Statement = (sql) => sql`select pg_advisory_xact_lock(1952543595::bigint)`;

/** Creates the schema or brings it up to date. Any number of processes may do so at once. */
export async function migrate(database: Database): Promise<void> {
  // Checked first, because even `create ... if not exists` needs the privilege to create.
  const version = await readVersion(database, database.address);
  if (version === migrations.length) return;
  try {
    await database.transaction(lockMigrations, (transaction) =>
      runMissingMigrations(transaction, database.address),
    );
  } catch (error) {
    if (version === 0 || !(error instanceof TaskError) || error.code !== "storage_failed")
      throw error;
    const remedy = `Its schema needs an upgrade from version ${version}. Connect once as the user that owns the schema.`;
    throw new TaskError("storage_failed", `${error.message} ${remedy}`);
  }
}

async function runMissingMigrations(transaction: Queryable, address: string): Promise<void> {
  const { run } = transaction;
  const current = await readVersion(transaction, address);
  if (current === 0) {
    const [schema] = await run((sql) => sql`select from pg_namespace where nspname = 'tasks'`);
    if (!schema) await run((sql) => sql`create schema tasks`);
    await run((sql) => sql`create table tasks.migrations (version integer primary key)`);
  }
  for (const [index, migration] of migrations.entries()) {
    if (index < current) continue;
    await run((sql) => sql.unsafe(migration));
    await run((sql) => sql`insert into tasks.migrations values (${index + 1})`);
  }
}

async function readVersion({ run }: Queryable, address: string): Promise<number> {
  const [table] = await run(
    (sql) => sql`select from pg_tables where schemaname = 'tasks' and tablename = 'migrations'`,
  );
  if (!table) return 0;
  const [newest] = await run((sql) => sql`select max(version) as version from tasks.migrations`);
  const version: number = newest?.version ?? 0;
  if (version <= migrations.length) return version;
  throw new TaskError(
    "newer_format",
    `The database at ${address} has schema version ${version}, and this program ` +
      `knows only ${migrations.length}. Upgrade this program.`,
  );
}
