import { inspect } from "node:util";
import { startProxy } from "@tasks/test-support/faulty-proxy";
import { expect, test } from "vitest";
import { listNamesIn, openPostgresStore, storeFor } from "../src/index.js";
import { migrations } from "../src/migrations/migrate.js";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off", wal_writer_delay: "10s" });

async function expectFailure(url: string, code: string, mention: string) {
  const error = await openPostgresStore({ url, list: "any" }).catch((thrown) => thrown);
  expect(error).toMatchObject({ code, message: expect.stringContaining(mention) });
  expect(inspect(error, { depth: null, showHidden: true })).not.toMatch(/hunter|horse/);
}

test("eight stores that start at once on an empty database make one schema", async () => {
  const database = fixture.server.createDatabase();
  const url = fixture.server.url(database);
  const lists = await Promise.all([..."abcdefgh"].map((agent) => fixture.join(agent, { url })));
  await Promise.all(lists.map((list) => list.create({ subject: "Mine" })));
  expect((await lists[0]?.list())?.total).toBe(8);
  expect(fixture.server.sql("select count(*) from tasks.migrations", database)).toBe(
    String(migrations.length),
  );
});

test("a newer schema is refused", async () => {
  const database = fixture.server.createDatabase();
  await listNamesIn(fixture.server.url(database));
  fixture.server.sql("insert into tasks.migrations values (99)", database);
  await expectFailure(fixture.server.url(database), "newer_format", "version 99");
});

test("a failure to connect names the cause and never the password", async () => {
  const { server } = fixture;
  const host = `127.0.0.1:${server.port}`;
  await expectFailure(`postgres://tasks:hunter2@${host}/postgres`, "storage_failed", "password");
  await expectFailure(`postgres://tasks@${host}/?password=hunter2`, "storage_failed", "password");
  await expectFailure(server.url("absent"), "storage_failed", '"absent" does not exist');

  const proxy = await startProxy(server.port);
  proxy.cut();
  const silent = `${server.url("postgres", proxy.port)}?connect_timeout=0.2`;
  await expectFailure(silent, "storage_failed", "does not answer");

  await server.stop();
  await expectFailure(server.url(), "storage_failed", `${host}/postgres: nothing is listening`);
  await server.start();
});

test("a malformed URL is refused without being repeated", async () => {
  const host = `127.0.0.1:${fixture.server.port}`;
  for (const url of [
    `postgres://tasks:hunter/2@${host}/postgres`,
    `postgres://tasks:a@hunter?2@${host}/postgres`,
    `postgres://127.0.0.1:hunter2`,
    `postgres://tasks@${host}/postgres&password=hunter2`,
    `mysql://tasks:hunter2@${host}/postgres`,
    `host=127.0.0.1 password=hunter2`,
  ]) {
    await expectFailure(url, "invalid_input", "The database URL");
  }
});

test("a call gives up on a database that stays away, and a later one works", async () => {
  const list = await fixture.join("alice", { reconnectMs: 200 });
  await fixture.server.stop();
  await expect(list.create({ subject: "Never" })).rejects.toMatchObject({
    code: "storage_failed",
    message: expect.not.stringContaining("may have been made"),
  });
  await fixture.server.start();
  expect(await list.create({ subject: "Now" })).toMatchObject({ id: "1" });
});

test("the settings choose the store, and a bad variable is named", async () => {
  expect(await storeFor({ list: "any" })).toBeUndefined();
  const settings = { list: "any", databaseUrl: fixture.server.url() };
  await expect(storeFor(settings, { TASKS_LAPSE_SECONDS: "soon" })).rejects.toThrow(
    "TASKS_LAPSE_SECONDS must be",
  );
});

test("lists in one database are apart, and reading one does not create it", async () => {
  const url = fixture.server.url(fixture.server.createDatabase());
  for (const list of ["测试", "it's", "设计"]) {
    const handle = await fixture.join("alice", { url, list });
    expect(await handle.create({ subject: list })).toMatchObject({ id: "1" });
  }
  const unwritten = await fixture.join("alice", { url, list: "unwritten" });
  expect((await unwritten.list()).total).toBe(0);
  expect(await listNamesIn(url)).toEqual(["it's", "测试", "设计"]);
});

test("a user who may only read can read", async () => {
  await (await fixture.join("alice")).create({ subject: "Visible" });
  fixture.server.sql(`create user reader password 'reading' in role pg_read_all_data;
    truncate tasks.uptime`);
  const url = `postgres://reader:reading@127.0.0.1:${fixture.server.port}/postgres`;
  const list = await fixture.join("reader", { url });
  expect((await list.list()).total).toBe(1);
  await expect(list.note(1, "No")).rejects.toThrow("permission denied");
});

test("racing changes are all kept on a server whose default isolation is stricter", async () => {
  const database = fixture.server.createDatabase();
  fixture.server.sql(
    `alter database ${database} set default_transaction_isolation = 'repeatable read'`,
  );
  const url = fixture.server.url(database);
  const lists = await Promise.all([..."abcd"].map((agent) => fixture.join(agent, { url })));
  const created = await Promise.all(lists.map((list) => list.create({ subject: "Mine" })));
  expect(created.map(({ id }) => id).sort()).toEqual(["1", "2", "3", "4"]);
});

test("closing lets a change that is under way finish", async () => {
  const list = await fixture.join("alice");
  const creation = list.create({ subject: "Last words" });
  await list.close();
  expect(await creation).toMatchObject({ id: "1" });
});

test("a change survives a crash on a server that by default does not wait for its log", async () => {
  const database = fixture.server.createDatabase();
  const url = fixture.server.url(database);
  await listNamesIn(url);
  fixture.server.sql(`alter database ${database} set synchronous_commit = off`);
  const list = await fixture.join("alice", { url });
  await list.create({ subject: "Kept" });
  await list.note(1, "Kept too");
  await fixture.server.kill();
  await fixture.server.start();
  expect((await list.get(1))?.notes).toHaveLength(1);
});
