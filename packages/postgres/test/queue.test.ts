import type { TaskChanges, TaskList } from "@tasks/core";
import { expect, onTestFinished, test } from "vitest";
import { openPostgresStore } from "../src/index.js";
import { Fixture } from "./server.js";

const fixture = new Fixture({ fsync: "off", autovacuum: "off" });

function randomChange(random: (below: number) => number, size: number): TaskChanges {
  const other = 1 + random(size);
  const changes: TaskChanges[] = [
    { status: "completed", force: true },
    { status: "completed", force: true },
    { status: "pending", owner: "", force: true },
    { hold: random(3) ? "" : "Wait" },
    { owner: random(2) ? "" : "someone" },
    { metadata: { _internal: random(4) ? null : true } },
    { addBlockedBy: [other] },
    { removeBlockedBy: [other] },
    { parent: random(4) ? String(other) : "" },
    { labels: random(2) ? ["odd"] : [], priority: random(3) as 0 | 1 | 2 },
  ];
  return changes[random(changes.length)] as TaskChanges;
}

// The list would pass over a task that the queue wrongly offers, so only this test can see one.
test.for([1, 2, 3])(
  "the SQL index equals the readiness rules after racing changes (seed %i)",
  async (seed) => {
    let state = seed;
    const random = (below: number) => {
      state = (state * 48_271) % 2_147_483_647;
      return state % below;
    };
    const size = 14;
    const lists = await Promise.all([..."abcd"].map((agent) => fixture.join(agent)));
    const [list] = lists as [TaskList];
    const sql = fixture.connect();
    await list.plan(Array.from({ length: size }, (_, at) => ({ subject: `Task ${at + 1}` })));

    for (let round = 0; round < 60; round++) {
      await Promise.all(
        lists.map((each) =>
          each
            .update(1 + random(size), randomChange(random, size))
            .catch((error) => expect(error.code).toBe("cycle")),
        ),
      );
      if (round % 20 === 19) {
        await list.archive();
        for (let id = 1; id <= size; id++) await list.restore(id);
      }
      const queued = await sql`
      select id from tasks.tasks
      where list = ${fixture.list} and owner = '' and pending and workable and not blocked
      order by priority, id`;
      const labelled = await sql`
      select id from tasks.label_queue where list = ${fixture.list} order by priority, id`;
      const getIds = (tasks: readonly { id?: string }[]) => tasks.map(({ id }) => id);
      expect(getIds(queued)).toEqual(getIds((await list.ready()).tasks));
      const assigned = await sql`
      select id from tasks.tasks
      where list = ${fixture.list} and owner <> '' and pending and workable and not blocked
      order by id`;
      expect(getIds(assigned)).toEqual(getIds((await list.list({ stage: "assigned" })).tasks));
      expect(getIds(labelled)).toEqual(getIds((await list.ready({ label: "odd" })).tasks));
    }
  },
);

test("two agents that finish a task's last two blockers at once free it", async () => {
  const [alice, bob] = [await fixture.join("alice"), await fixture.join("bob")];
  for (let round = 0; round < 30; round++) {
    const [a, b, last] = await alice.plan([
      { key: "a", subject: "A" },
      { key: "b", subject: "B" },
      { subject: "Last", blockedBy: ["a", "b"] },
    ]);
    await Promise.all([alice.complete(a?.id ?? ""), bob.complete(b?.id ?? "")]);
    expect((await alice.claim())?.id).toBe(last?.id);
  }
});

test("a ready task is not missed because its row is locked", async () => {
  const store = await openPostgresStore({ url: fixture.server.url(), list: fixture.list });
  onTestFinished(() => store.close());
  await (await fixture.join("alice")).plan([{ subject: "One" }, { subject: "Two" }]);
  const candidate = () =>
    store.read((reader) => reader.candidate({ agent: "a", except: new Set() }));
  await fixture.connect().begin(async (sql) => {
    await sql`select from tasks.tasks where list = ${fixture.list} and id = 1 for update`;
    expect(await candidate()).toBe("2");
    await sql`select from tasks.tasks where list = ${fixture.list} and id = 2 for update`;
    expect(await candidate()).toBe("1");
  });
});

test("a listing sees a commit that began before a later one and ended after it", async () => {
  const [alice, bob] = [await fixture.join("alice"), await fixture.join("bob")];
  await alice.plan([{ subject: "Slow" }, { subject: "Quick" }]);
  const subjects = async () => (await bob.list()).tasks.map(({ subject }) => subject);
  await subjects();
  await fixture.connect().begin(async (sql) => {
    await sql`
      update tasks.tasks set body = replace(body, 'Slow', 'Late')
      where list = ${fixture.list} and id = 1`;
    await sql`insert into tasks.history (list, id, version) values (${fixture.list}, 1, 1)`;
    await alice.update(2, { subject: "Early" });
    expect(await subjects()).toEqual(["Slow", "Early"]);
  });
  expect(await subjects()).toEqual(["Late", "Early"]);
});

const size = 2000;
const shapes = {
  "a wide list": () => ({}),
  "a chain": (key: number) => ({ blockedBy: key < size ? [key + 1] : [] }),
  "a rare label": (key: number) => ({ labels: key > size - 20 ? ["rare"] : [] }),
};

test.for(Object.entries(shapes))(
  "claims read few rows of %s, even by plans made while it was small",
  async ([name, shape]) => {
    const database = fixture.server.createDatabase();
    const list = await fixture.join("alice", { url: fixture.server.url(database) });
    const label = name.includes("label") ? "rare" : undefined;
    await list.create({ subject: "First", labels: ["rare"] });
    fixture.server.sql("vacuum analyze", database);
    await list.complete((await list.claim({ label }))?.id ?? "");
    await list.create({ subject: "Held", hold: "For now" });

    await list.plan(
      Array.from({ length: size }, (_, at) => ({ key: at + 1, subject: "Task", ...shape(at + 1) })),
    );
    for (let done = 0; done < 20; done++)
      await list.complete((await list.claim({ label }))?.id ?? "");
    await list.close();

    // A connection reports what it has read when it ends.
    const ask = (query: string) => Number(fixture.server.sql(query, database));
    await expect
      .poll(() => ask("select n_tup_ins from pg_stat_user_tables where relname = 'history'"))
      .toBe(size + 44);
    const blocksRead = ask(`
      select sum(heap_blks_hit + idx_blks_hit) from pg_statio_user_tables`);
    const rowsRead = ask(`
      select (select sum(seq_tup_read) from pg_stat_user_tables)
        + (select sum(idx_tup_read) from pg_stat_user_indexes)`);
    // The plan itself reads each task and link a few times. A search by each claim would be 20 more.
    expect(rowsRead).toBeLessThan(size * 10);
    expect(blocksRead).toBeLessThan(size * 80);
  },
);
