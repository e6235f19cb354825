import type { TaskList } from "@tasks/core";
import { startProxy } from "@tasks/test-support/faulty-proxy";
import { expect, onTestFinished, test } from "vitest";
import { Database } from "../src/connection/database.js";
import { openPostgresStore } from "../src/index.js";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off" });

test("a create whose reply was lost succeeds, once", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice");
  const lost = proxy.loseReplyTo("Only once");
  expect(await list.create({ subject: "Only once" })).toMatchObject({ id: "1" });
  await lost;
  expect((await list.list()).total).toBe(1);
  expect((await list.history()).total).toBe(1);
});

test("a create that arrives after its repeat changes nothing", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice");
  const held = proxy.holdBack("Late");
  await list.create({ subject: "Late" });
  await (await held)();
  expect((await list.list()).total).toBe(1);
  expect((await list.history()).total).toBe(1);
});

test("a note whose reply was lost is found out, though the task has changed again", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice");
  const bob = await fixture.join("bob");
  await list.create({ subject: "Shared" });
  const lost = proxy.loseReplyTo("from alice");
  const noted = list.note(1, "from alice");
  await lost;
  proxy.cut();
  await bob.note(1, "from bob");
  proxy.mend();
  await noted;
  expect((await bob.get(1))?.notes.map(({ text }) => text)).toEqual(["from alice", "from bob"]);
});

test("a note is made once though its repeat arrives while the first is still waiting", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice");
  const bob = await fixture.join("bob");
  await list.plan([
    { key: "a", subject: "Claimed" },
    { subject: "Neighbour", blockedBy: ["a"] },
  ]);
  await list.claim();
  const sql = fixture.connect();
  const waiting = async () => (await sql`select from pg_locks where not granted`).length;

  await sql`begin`;
  await sql`select from tasks.tasks where list = ${fixture.list} and id = 1 for update`;
  const noted = list.note(1, "Once");
  await expect.poll(waiting).toBe(1);
  await bob.note(2, "Changed since the claim");
  proxy.mend();
  await expect.poll(waiting).toBe(2);
  await sql`commit`;
  await noted;
  expect((await bob.get(1))?.notes).toHaveLength(1);
});

test("a claim whose reply was lost gives that task, and takes no second", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice");
  await list.plan([{ subject: "First" }, { subject: "Second" }]);
  const lost = proxy.loseReplyTo("claimed");
  expect(await list.claim()).toMatchObject({ id: "1" });
  await lost;
  expect(await list.counts()).toMatchObject({ in_progress: 1, ready: 1 });
});

test("a claim that arrives after it was given up takes nothing", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice");
  await list.plan([{ subject: "First" }, { subject: "Second" }]);
  const held = proxy.holdBack("claimed");
  expect(await list.claim()).toMatchObject({ id: "1" });
  await (await held)();
  expect(await list.counts()).toMatchObject({ in_progress: 1, ready: 1 });
  expect((await list.history()).entries.map(({ action }) => action)).toEqual([
    "created",
    "created",
    "claimed",
  ]);
});

test("messages whose reply was lost are still delivered, once", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice");
  const bob = await fixture.join("bob");
  await bob.plan([1, 2].map((number) => ({ subject: `For you ${number}`, owner: "alice" })));
  const lost = proxy.loseReplyTo("For you 1");
  expect(await list.inbox()).toMatchObject([{ taskId: "1" }, { taskId: "2" }]);
  await lost;
  expect(await list.inbox()).toEqual([]);
});

test("a change whose fate cannot be learnt in time says so", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice", { reconnectMs: 0 });
  void proxy.loseReplyTo("In doubt");
  await expect(list.create({ subject: "In doubt" })).rejects.toMatchObject({
    code: "storage_failed",
    message: expect.stringContaining("may have been made"),
  });
});

test("a change whose repeat is turned away at the door is in doubt too", async () => {
  const database = fixture.server.createDatabase();
  const proxy = await startProxy(fixture.server.port);
  const list = await fixture.join("alice", { url: fixture.server.url(database, proxy.port) });
  fixture.server.sql(`alter database ${database} allow_connections false`);
  void proxy.loseReplyTo("In doubt");
  await expect(list.create({ subject: "In doubt" })).rejects.toThrow("may have been made");
});

test("a worker cut off past its lease is refused when it returns", async () => {
  const { list: worker, proxy } = await fixture.joinThroughProxy("worker", { lapseMs: 1000 });
  const other = await fixture.join("other");
  await other.create({ subject: "Contested" });
  await worker.claim();
  await worker.note(1, "Half done");

  proxy.cut();
  const lateCompletion = worker.complete(1, { result: "Late" }).catch((error) => error);
  const taken = await other.claim({ wait: 30_000 });
  expect(taken).toMatchObject({ id: "1", notes: [{ text: "Half done" }] });
  proxy.mend();

  expect(await lateCompletion).toMatchObject({ code: "not_owner" });
  expect(await worker.holds(1)).toBe(false);
  expect(await other.get(1)).toMatchObject({ status: "in_progress", owner: "other" });
});

test("a worker that returns before anyone has taken its task keeps it", async () => {
  const { list: worker, proxy } = await fixture.joinThroughProxy("worker", { lapseMs: 1000 });
  const other = await fixture.join("other");
  await other.create({ subject: "Kept" });
  await worker.claim();
  const stage = async () => (await other.get(1))?.stage;
  proxy.cut();
  await expect.poll(stage).toBe("abandoned");
  proxy.mend();
  await expect.poll(stage).toBe("in_progress");
  expect((await worker.complete(1)).task.status).toBe("completed");
});

test("a subscriber catches up on what changed while it was cut off", async () => {
  const { list, proxy } = await fixture.joinThroughProxy("alice");
  const bob = await fixture.join("bob");
  const { subscribe, getSnapshot } = list.live();
  subscribe(() => {});
  const subjects = () => getSnapshot().tasks.map(({ subject }) => subject);
  await bob.create({ subject: "Before" });
  await expect.poll(subjects).toEqual(["Before"]);
  proxy.cut();
  await bob.create({ subject: "During" });
  await bob.delete(1);
  proxy.mend();
  await expect.poll(subjects).toEqual(["During"]);
});

test("each commit is followed by a notification, even when its writer closes at once", async () => {
  const sql = fixture.connect();
  // What a listener finds when it looks on being notified.
  let size = 0;
  await sql.listen("tasks_changed", async () => {
    const rows = await sql`select size from tasks.lists where name = ${fixture.list}`.catch(
      () => [],
    );
    size = rows[0]?.size;
  });
  const [alice, bob] = [await fixture.join("alice"), await fixture.join("bob")];
  for (const list of [alice, bob, alice, bob, alice]) await list.create({ subject: "Burst" });
  await expect.poll(() => size).toBe(5);
  await bob.create({ subject: "Last" });
  await bob.close();
  await expect.poll(() => size).toBe(6);
});

test("a connection that goes silent is given up, and the next statement gets a new one", async () => {
  const proxy = await startProxy(fixture.server.port);
  const url = fixture.server.url("postgres", proxy.port);
  const database = new Database({ url, reconnectMs: 30_000, replyTimeoutMs: 500 });
  onTestFinished(() => database.close());
  await database.query((sql) => sql`select 1`);
  proxy.cut();
  await expect(database.run((sql) => sql`select 1`)).rejects.toThrow("does not answer");
  proxy.mend();
  expect(await database.query((sql) => sql`select 1`)).toHaveLength(1);
});

/** An exclusive change that loses its first race, and calls `meanwhile` during its second run. */
async function loseOneRace(other: TaskList, meanwhile: () => Promise<unknown>) {
  const store = await openPostgresStore({ url: fixture.server.url(), list: fixture.list });
  onTestFinished(() => store.close());
  let runs = 0;
  await store.change(
    async (reader) => {
      await reader.extent();
      if (++runs === 1) await other.create({ subject: "Winner" });
      if (runs === 2) await meanwhile();
      const commit = {
        writes: [],
        deletions: [],
        purges: [],
        resultPurges: [],
        history: [],
        messages: [],
        highestId: 10,
      };
      return { commit, value: undefined };
    },
    { exclusive: true },
  );
  return runs;
}

test("a change that reruns after a lost race holds up no claim or completion", async () => {
  const other = await fixture.join("other");
  const sql = fixture.connect();
  const runs = await loseOneRace(other, async () => {
    await other.complete((await other.claim())?.id ?? "");
    // They did not simply wait for the server to end the rerun's transaction.
    const locks = await sql`
      select from pg_locks where locktype = 'advisory' and mode = 'ExclusiveLock'`;
    expect(locks).toHaveLength(1);
  });
  expect(runs).toBe(2);
});

test("a process that stalls during its rerun holds up creates only briefly", async () => {
  const other = await fixture.join("other");
  expect(await loseOneRace(other, () => other.create({ subject: "Held up" }))).toBe(3);
  expect(await other.create({ subject: "After" })).toMatchObject({ id: "11" });
});
