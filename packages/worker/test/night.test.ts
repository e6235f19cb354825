import { readdirSync, statSync } from "node:fs";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { seeded } from "./random.js";
import { repository } from "./setting.js";
import { fixture, isExhaustive, runWorker } from "./worker-process.js";

const size = isExhaustive ? 200 : 40;

test(`after a night of limits, outages, hangs, conflicts, red checks and kills, ${size} tasks are accounted for`, async () => {
  const { chance, int } = seeded(1);
  const plan = Array.from({ length: size }, (_, at) => ({
    key: `k${at}`,
    subject: `Task ${at + 1}`,
    blockedBy: at > 0 && chance(0.4) ? [`k${int(0, at - 1)}`] : [],
  }));
  const { dir, cwd, list, landed, git } = await repository(plan);
  const env = { NIGHT: scratchFolder(), EPOCH: String(Date.now()) };
  const options = {
    dir,
    cwd,
    agent: [process.execPath, fixture("night-agent.mjs")],
    concurrency: 4,
    check: "test ! -e red",
    idleTimeoutMs: 5000,
  };
  let kills = 0;
  let run = await runWorker(options, env);
  for (; run.wasKilled; kills++) run = await runWorker(options, env);
  expect([run.stderr, run.summary?.stopped]).toEqual(["", undefined]);
  expect(kills).toBeGreaterThan(0);

  const { tasks } = await list.list();
  const completed = tasks.filter(({ status }) => status === "completed").map(({ id }) => id);
  const held = tasks.filter(({ attention }) => attention === "failed");
  expect(tasks.filter(({ stage }) => !["completed", "on_hold", "blocked"].includes(stage))).toEqual(
    [],
  );
  expect(completed.length).toBeGreaterThan(size * 0.7);
  expect(held.length).toBeGreaterThan(0);
  for (const { hold } of held)
    expect(hold).toMatch(/I cannot do this|The check failed|Server error|Usage limit/);
  expect(landed().sort()).toEqual([...completed.map((id) => `${id}.txt`), "shared.txt"].sort());
  expect(git("rev-list", "--count", "--first-parent", "main..tasks/demo")).toBe(
    String(completed.length),
  );

  const served = readdirSync(env.NIGHT).reduce(
    (sum, session) => sum + statSync(`${env.NIGHT}/${session}`).size,
    0,
  );
  expect(tasks.reduce((sum, { usage }) => sum + (usage?.inputTokens ?? 0), 0)).toBe(100 * served);
}, 900_000);
