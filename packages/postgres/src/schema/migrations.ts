import { TaskError } from "@tasks/core";
import type { Database, Line, Statement } from "../database.js";
import { announcing } from "./announcing.js";
import { claiming } from "./claiming.js";
import { committing, locking } from "./committing.js";
import { holders } from "./holders.js";
import { readiness } from "./readiness.js";
import { reading } from "./reading.js";
import { tables } from "./tables.js";
import { taking } from "./taking.js";

/** The schema's version is the number of these that have run. Once released, one never changes. */
const migrations: string[] = [
  [tables, locking, holders, readiness, reading, claiming, committing, taking, announcing].join(""),
];

const migrationLock = 1952543595;

/** Creates the schema or brings it up to date. Any number of processes may do so at once. */
export async function migrate(database: Database): Promise<void> {
  // Asked first, since even `create ... if not exists` needs the right to create.
  const versionOf = async ({ run }: Line): Promise<number> => {
    const [table] = await run(
      (sql) => sql`select from pg_tables where schemaname = 'tasks' and tablename = 'migrations'`,
    );
    if (!table) return 0;
    const [newest] = await run((sql) => sql`select max(version) as version from tasks.migrations`);
    const version: number = newest?.version ?? 0;
    if (version <= migrations.length) return version;
    throw new TaskError(
      "newer_format",
      `The database at ${database.address} has schema version ${version}, and this program ` +
        `knows only ${migrations.length}. Upgrade this program.`,
    );
  };
  if ((await versionOf(database)) === migrations.length) return;

  const lock: Statement = (sql) => sql`select pg_advisory_xact_lock(${migrationLock}::bigint)`;
  await database.transaction(lock, async (line) => {
    const { run } = line;
    const current = await versionOf(line);
    if (current === 0) {
      const [schema] = await run((sql) => sql`select from pg_namespace where nspname = 'tasks'`);
      if (!schema) await run((sql) => sql`create schema tasks`);
      await run((sql) => sql`create table tasks.migrations (version integer primary key)`);
    }
    for (const [done, migration] of migrations.entries()) {
      if (done < current) continue;
      await run((sql) => sql.unsafe(migration));
      await run((sql) => sql`insert into tasks.migrations values (${done + 1})`);
    }
  });
}
