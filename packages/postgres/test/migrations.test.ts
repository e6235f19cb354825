import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import postgres from "postgres";
import { expect, test } from "vitest";
import { migrations } from "../src/migrations/migrate.js";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off" });
const readFixture = (name: string) =>
  readFileSync(new URL(`fixtures/${name}`, import.meta.url), "utf8");

test("a migration never changes: add a new one, and its hash here", () => {
  expect(migrations.map((sql) => createHash("sha256").update(sql).digest("hex"))).toEqual([
    "1e0af9c174301079c5f4eb3934cd1363e00ba58b3a39d4f7597115319750cc63",
    "59adf65f98bf41300bc690e0edaa7ed4b247077c87829366d4997d4e8f813a04",
    "6ac405d8825487b2a3813d021d385c59a15749522d3a9388403f183703a3ca68",
  ]);
});

/** The rows were written by release 0.1.0. Never regenerate them. */
async function createSchema1(): Promise<string> {
  const database = fixture.server.createDatabase();
  const sql = postgres(fixture.server.url(database), { max: 1 });
  await sql.unsafe(`create schema tasks;
    create table tasks.migrations (version integer primary key);
    ${migrations[0]}
    ${readFixture("schema-1-data.sql")}`);
  await sql.end();
  return database;
}

test("a list in schema 1 opens whole", async () => {
  const { backup, tasks } = JSON.parse(readFixture("schema-1-expected.jsonl"));
  const url = fixture.server.url(await createSchema1());
  const list = await fixture.join("bob", { url, list: "demo" });
  expect(await list.dump()).toEqual(backup);
  expect((await list.list()).tasks).toMatchObject(tasks);
  expect(await list.inbox()).toMatchObject([{ type: "assigned", taskId: "4" }]);
  expect(await list.claim({ label: "api" })).toMatchObject({ subject: "Review" });
  expect((await list.create({ subject: "Next" })).id).toBe("8");
});

test("a user who may not migrate is told who can", async () => {
  const database = await createSchema1();
  fixture.server.sql("create user reader password 'reading' in role pg_read_all_data");
  const url = `postgres://reader:reading@127.0.0.1:${fixture.server.port}/${database}`;
  await expect(fixture.join("reader", { url })).rejects.toThrow("the user that owns the schema");
});
