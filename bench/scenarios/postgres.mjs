import { fork } from "node:child_process";
import { once } from "node:events";
import { openTaskList } from "@tasks/core";
import { openPostgresStore } from "@tasks/postgres";
import { summarize, timeInTurn, timeOnce } from "../frame/measure.mjs";
import { scratchHome } from "../frame/scratch.mjs";
import { workload } from "../frame/workload.mjs";
import { missingPostgres, PostgresServer } from "./postgres/server.mjs";

export const title = "the PostgreSQL store, on a server of its own on loopback";

const independent = (size) =>
  workload(size, { completed: 0 }).map(({ blockedBy, ...task }) => task);

/** Lists on which a claim that searched would search far. */
const shapes = {
  graph: { tasksOf: workload },
  "wide list": { tasksOf: independent },
  "chain, last id first": {
    tasksOf: (size) =>
      independent(size).map((task) => ({
        ...task,
        blockedBy: task.key < size ? [task.key + 1] : [],
      })),
  },
  "rare label": {
    label: "review",
    tasksOf: (size) =>
      independent(size).map((task) => ({
        ...task,
        labels: task.key > size - 300 ? ["review"] : [],
      })),
  },
};

export async function run({ quick, report }) {
  if (missingPostgres()) return console.log(`Skipped: ${missingPostgres()}.`);
  const server = await PostgresServer.create();
  try {
    for (const workers of quick ? [2] : [1, 2, 10])
      await throughput(server, workers, quick, report);
    for (const name of Object.keys(shapes)) await claimTime(server, name, quick, report);
  } finally {
    await server.remove();
  }
}

function openList(url, list) {
  return openTaskList({ ...scratchHome().options, store: () => openPostgresStore({ url, list }) });
}

async function claimTime(server, shape, quick, report) {
  const { tasksOf, label } = shapes[shape];
  const sizes = quick ? [20, 100] : [1000, 100_000];
  const sides = [];
  for (const size of sizes) {
    // A database each, so that the small list is not in the large one's tables.
    const list = await openList(server.url(server.createDatabase()), "claimed");
    await list.import(tasksOf(size));
    sides.push({ list });
  }
  const stepsOf = (side, name) => ({
    [name]: async () => {
      side.task = await side.list.claim({ label });
    },
    [`${name} completion`]: () => side.list.complete(side.task.id),
  });
  const { small, large } = await timeInTurn(
    { ...stepsOf(sides[0], "small"), ...stepsOf(sides[1], "large") },
    { rounds: quick ? 2 : 250, warmUp: quick ? 0 : 30 },
  );
  const [few, many] = sizes.map((size) => size.toLocaleString("en"));
  const what = `claim, ${many} tasks, ${shape}`;
  report({ what, ours: large, against: `${few} tasks`, baseline: small, atMost: 2 });
  for (const { list } of sides) await list.close();
}

async function throughput(server, count, quick, report) {
  // Enough for each process to reach its steady pace in the first round.
  const size = quick ? 20 : 2000 + 1000 * count;
  const database = server.createDatabase();
  const url = server.url(database);
  const list = await openList(url, "drained");
  server.sql(
    `create table jobs (
      id bigserial primary key, subject text, description text, owner text, status text default 'pending'
    );
    create index on jobs (id) where status = 'pending'`,
    database,
  );
  const fill = {
    ours: () => list.import(independent(size)),
    bare: () =>
      server.sql(
        `insert into jobs (subject, description)
        select 'Task number ' || n, repeat('x', 200) from generate_series(1, ${size}) n`,
        database,
      ),
  };

  const { env } = scratchHome();
  const workers = Array.from({ length: count }, (_, at) =>
    fork(new URL("postgres/worker.mjs", import.meta.url), [url, `worker-${at}`], { env }),
  );
  const answers = () => Promise.all(workers.map(async (each) => (await once(each, "message"))[0]));
  await answers();
  const rates = { ours: [], bare: [] };
  // The first round only warms up.
  for (let round = 0; round < (quick ? 2 : 4); round++) {
    for (const name of ["ours", "bare"]) {
      await fill[name]();
      server.sql("vacuum analyze", database);
      let taken;
      const milliseconds = await timeOnce(async () => {
        for (const worker of workers) worker.send(name);
        taken = (await answers()).flat();
      });
      if (taken.length !== size || new Set(taken).size !== size) {
        throw new Error(`${taken.length} claims were made on ${size} tasks.`);
      }
      if (round > 0) rates[name].push((size / milliseconds) * 1000);
    }
  }
  for (const worker of workers) worker.disconnect();
  await Promise.all([list.close(), ...workers.map((worker) => once(worker, "exit"))]);
  const what = `claim and complete, ${count} ${count === 1 ? "process" : "processes"}`;
  const result = { what, unit: "tasks/s", ours: summarize(rates.ours) };
  report({ ...result, atLeast: 400 });
  report({ ...result, against: "a bare SKIP LOCKED queue", baseline: summarize(rates.bare) });
}
