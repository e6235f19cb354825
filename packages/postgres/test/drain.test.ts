import { fork } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { expect, onTestFinished, test } from "vitest";
import { Fixture } from "./server.js";

// `npm run soak` runs this at full size.
const workerCount = Number(process.env.DRAIN_WORKERS ?? 4);
const size = Number(process.env.DRAIN_TASKS ?? 300);

// What a killed server has written survives in the system's cache, so the short run spares the disk.
const fixture = new Fixture({ fsync: process.env.DRAIN_TASKS ? "on" : "off" });

test(`${workerCount} workers drain ${size} tasks while the database is killed twice`, {
  timeout: 60_000 + size * 60,
}, async () => {
  const list = await fixture.join("planner");
  const planned = await list.plan(
    Array.from({ length: size }, (_, at) => ({
      key: `task ${at}`,
      subject: `Task ${at}`,
      blockedBy: at % 3 === 2 ? [`task ${at >> 1}`, `task ${at - 1}`] : [],
      metadata: { followUp: at % 10 === 0 },
    })),
  );
  const followUps = planned.filter(({ metadata }) => metadata?.followUp);
  const total = size + followUps.length;

  const acknowledged: Record<string, string[]> = {
    ready: [],
    claimed: [],
    created: [],
    completed: [],
  };
  const failures: unknown[] = [];
  const workers = Array.from({ length: workerCount }, (_, at) => {
    const agent = `worker-${at}`;
    const worker = fork(fileURLToPath(new URL("drain-worker.mjs", import.meta.url)), {
      execArgv: [],
      env: {
        HOME: process.env.HOME,
        TASKS_DATABASE_URL: fixture.server.url(),
        TASKS_LIST: fixture.list,
        TASKS_AGENT: agent,
      },
    });
    onTestFinished(() => void worker.kill("SIGKILL"));
    worker.on("message", ({ action, id }: { action: string; id?: string }) =>
      acknowledged[action]?.push(`${id} ${agent}`),
    );
    worker.on("exit", (code) => failures.push(`${agent} ended with ${code}`));
    return worker;
  });
  const until = async (action: string, count: number) => {
    const isOver = () => failures.length > 0 || (acknowledged[action]?.length ?? 0) >= count;
    await expect.poll(isOver, { timeout: 600_000, interval: 5 }).toBe(true);
    expect(failures).toEqual([]);
  };

  await until("ready", workerCount);
  for (const worker of workers) worker.send("go");
  for (const share of [0.2, 0.5]) {
    await until("completed", total * share);
    await fixture.server.kill();
    expect(acknowledged.completed?.length).toBeLessThan(total);
    await fixture.server.start();
  }
  await until("completed", total);
  const exits = Promise.all(workers.map((worker) => once(worker, "exit")));
  for (const worker of workers) worker.disconnect();
  expect(await exits).toEqual(workers.map(() => [0, null]));

  const { tasks } = await list.list();
  expect(
    tasks
      .slice(size)
      .map(({ subject }) => subject)
      .sort(),
  ).toEqual(followUps.map(({ id }) => `After ${id}`).sort());
  const finished = tasks.map(({ id, result }) => `${id} ${result}`).sort();
  const { entries } = await list.history();
  for (const action of ["claimed", "completed", "created"]) {
    const recorded = entries
      .filter((entry) => entry.action === action && entry.agent !== "planner")
      .map(({ taskId, agent }) => `${taskId} ${agent}`)
      .sort();
    expect(recorded).toEqual(acknowledged[action]?.sort());
    if (action !== "created") expect(recorded).toEqual(finished);
  }

  const placeOf = new Map(entries.map(({ action, taskId }, at) => [`${action} ${taskId}`, at]));
  const startedEarly = tasks.filter(({ id, blockedBy }) =>
    blockedBy.some(
      (blocker) =>
        Number(placeOf.get(`completed ${blocker}`)) > Number(placeOf.get(`claimed ${id}`)),
    ),
  );
  expect(startedEarly).toEqual([]);
});
