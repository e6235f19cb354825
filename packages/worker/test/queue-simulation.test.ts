import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { expect, test } from "vitest";
import { MergeQueue, type QueueBackend } from "../src/merge-queue/merge-queue.js";
import { seeded } from "./random.js";

/** A commit is the list of the tasks that it holds, in the order in which they were merged. */
const tasksIn = (commit: string): number[] => commit.split(",").filter(Boolean).map(Number);

interface Traits {
  isBad: boolean;
  breaksWith?: number;
  conflictsWith?: number;
}

/** Workers with a queue each on one branch, in virtual time. */
async function simulate(seed: number, totals: Record<string, number>) {
  const { chance, int, next } = seeded(seed);
  const count = int(2, 12);
  const other = (probability: number) => (chance(probability) ? int(0, count - 1) : undefined);
  const tasks = Array.from(
    { length: count },
    (): Traits => ({ isBad: chance(0.12), breaksWith: other(0.15), conflictsWith: other(0.15) }),
  );
  const clashes = (id: number, others: number[], trait: "breaksWith" | "conflictsWith") =>
    others.some(
      (each) => each !== id && (tasks[id]?.[trait] === each || tasks[each]?.[trait] === id),
    );
  const isBroken = (ids: number[]) =>
    ids.some((id) => tasks[id]?.isBad || clashes(id, ids, "breaksWith"));
  const [needsPort, flakeRate, checkJobs, batch] = [
    chance(0.2),
    chance(0.3) ? 0.2 : 0,
    int(1, 6),
    chance(0.5) ? int(2, 8) : 1,
  ];

  let now = 0;
  const timers: { at: number; wake(): void }[] = [];
  const sleep = (time: number) =>
    new Promise<void>((wake) => timers.push({ at: now + time, wake }));
  let tip = "";
  const passed = new Set<string>();
  const flaked = new Set<number>();
  const outcomes = new Map<number, string>();

  function startWorker() {
    const worker = { isDead: false, running: new Set<{ clashed: boolean }>() };
    const pause = async (time: number) => {
      await sleep(time);
      if (worker.isDead) await new Promise(() => {});
    };
    const backend: QueueBackend<number> = {
      getTip: () => pause(next()).then(() => tip),
      async merge(id, onto) {
        await pause(next());
        if (clashes(id, tasksIn(onto), "conflictsWith"))
          return { kind: "conflicted", files: ["a"] };
        return { kind: "merged", commit: `${onto},${id}` };
      },
      async check(ids, commit) {
        const run = { clashed: false };
        worker.running.add(run);
        assert(worker.running.size <= checkJobs, "too many checks run at once");
        assert(ids.length <= batch, "a batch is too large");
        if (needsPort && worker.running.size > 1)
          for (const each of worker.running) each.clashed = true;
        await pause(5 + 10 * next());
        worker.running.delete(run);
        const isFlake = chance(flakeRate);
        if (isFlake && ids.length === 1) flaked.add(ids[0] as number);
        if (run.clashed) totals.clashes++;
        if (isFlake || run.clashed || isBroken(tasksIn(commit)))
          return { kind: "check", cause: "Red" };
        passed.add(commit);
        return undefined;
      },
      beforeLand: () => pause(next()).then(() => undefined),
      async advance(from, to) {
        await pause(next());
        if (tip !== from) return false;
        assert(passed.has(to), "the branch moves to a commit that has not passed");
        tip = to;
        return pause(next()).then(() => true);
      },
    };
    return Object.assign(worker, {
      queue: new MergeQueue(backend, checkJobs, batch),
      tasks: new Set<number>(),
    });
  }

  const errors: unknown[] = [];
  const workers = Array.from({ length: chance(0.3) ? 2 : 1 }, startWorker);
  async function submit(id: number, at: number) {
    const worker = workers[at] as (typeof workers)[number];
    // As a worker does for a task that it takes over.
    if (tasksIn(tip).includes(id)) return void outcomes.set(id, "landed");
    worker.tasks.add(id);
    const withdrawal = new AbortController();
    if (chance(0.1)) void sleep(20 * next()).then(() => withdrawal.abort());
    const submission = {
      work: id,
      batchKey: "",
      isDryRun: false,
      signal: withdrawal.signal,
    };
    const { kind } = await worker.queue.submit(submission);
    if (worker.isDead) return;
    worker.tasks.delete(id);
    if (kind === "skipped") return submit(id, at);
    const landed = tasksIn(tip);
    if (kind === "conflicted")
      assert(clashes(id, landed, "conflictsWith"), `#${id} conflicts with nothing that landed`);
    if (kind === "failed" && !isBroken([...landed, id])) {
      // A flake with no other check running cannot be told from a real failure. The task is tried again.
      assert(flaked.delete(id), `#${id} is blamed, and is not the culprit`);
      return submit(id, at);
    }
    outcomes.set(id, kind);
    totals[kind]++;
  }
  const enter = (id: number, at: number) => submit(id, at).catch((error) => errors.push(error));
  for (let id = 0; id < count; id++)
    void sleep(30 * next()).then(() => enter(id, id % workers.length));
  if (chance(0.3)) {
    void sleep(50 * next()).then(() => {
      const [dead] = workers.splice(0, 1, startWorker());
      Object.assign(dead ?? {}, { isDead: true });
      for (const id of dead?.tasks ?? []) void enter(id, 0);
      totals.crashes++;
    });
  }

  for (let steps = 0; timers.length > 0; steps++) {
    assert(steps < 5000, "it never ends");
    const timer = timers.sort((a, b) => b.at - a.at).pop();
    now = timer?.at ?? now;
    timer?.wake();
    await settle();
  }
  if (errors.length > 0) throw errors[0];
  const landed = [...outcomes].flatMap(([id, kind]) => (kind === "landed" ? id : []));
  assert.equal(outcomes.size, count, "a task is stuck in the queue");
  assert.deepEqual(tasksIn(tip).sort(), landed.sort(), "a task has landed twice, or not at all");
  assert(!isBroken(landed), "the branch is broken");
}

test("only checked commits land, every good task lands once, and only a culprit is blamed", async () => {
  const totals = { landed: 0, failed: 0, conflicted: 0, crashes: 0, clashes: 0 };
  for (let seed = 1; seed <= 3000; seed++) {
    await expect(simulate(seed, totals), `seed ${seed}`).resolves.toBeUndefined();
  }
  expect(Math.min(...Object.values(totals))).toBeGreaterThan(500);
});
