import { expect, test } from "vitest";
import { diamond, independent, setting } from "./setting.js";

test("a failure leaves a note that the next attempt sees", async () => {
  const { work, task } = await setting(independent(1));
  const summary = await work('grep -q "disk is full" || { echo "disk is full" >&2; exit 3; }');
  const { notes, attempts } = await task(1);
  expect(summary).toMatchObject({ completed: ["1"], failed: [] });
  expect(attempts).toHaveLength(2);
  expect(notes.map(({ text }) => text)).toEqual([
    `Attempt 1 failed (run ${attempts?.[0]?.run}): Exit code 3\ndisk is full`,
  ]);
});

test("a task out of tries goes on hold, its dependents wait and other branches go on", async () => {
  const { work, task } = await setting(diamond);
  const summary = await work('echo no; test "$TASK_SUBJECT" != Left', { retries: 2 });
  expect(summary).toMatchObject({ completed: ["1", "3"], failed: ["2"], remaining: ["4"] });
  expect(summary.failures).toMatchObject([{ attempts: 3, cause: "Exit code 1", output: "no" }]);
  expect(await task(2)).toMatchObject({ status: "pending", hold: "Failed: Exit code 1" });
  expect((await task(2)).owner).toBeUndefined();

  expect((await work("true")).completed).toEqual([]);
  expect((await work("true", { unhold: [2] })).completed).toEqual(["2", "4"]);
});

test("only a passing check completes a task, even one that the agent completed", async () => {
  const { work, open, task } = await setting(independent(1));
  const deferred: unknown[] = [];
  const summary = await work(
    async ({ id }, { list, attempt }) => {
      const agent = await open({ agent: list.agent });
      deferred.push((await agent.complete(id, { result: "Recorded" })).deferred);
      return `Chatter ${attempt}`;
    },
    { check: 'echo "1 test failed"; test "$TASK_ATTEMPT" = 2' },
  );
  expect(deferred).toEqual([true, true]);
  expect(summary).toMatchObject({ completed: ["1"], unchecked: [] });
  expect((await task(1)).result).toBe("Recorded");
  expect((await task(1)).notes[0]?.text).toMatch(/The check failed.*\n1 test failed/);
});

test.for(["true", "false"])("a forced completion is unchecked (check: %s)", async (check) => {
  const { work, open } = await setting(independent(1));
  const other = await open({ agent: "alice" });
  const summary = await work(({ id }) => other.complete(id, { force: true }), { check });
  expect(summary).toMatchObject({ completed: ["1"], unchecked: ["1"], failed: [] });
});

test("a time-out fails the attempt", async () => {
  const { work } = await setting(independent(1));
  const slow = await work("sleep 60", { timeoutMs: 50, retries: 0 });
  expect(slow.failures[0]?.cause).toContain("Timed out");
});

test("a hook that blocks the completion fails the attempt with its reason", async () => {
  let calls = 0;
  const TaskCompleted = () =>
    calls++ === 0 ? ({ decision: "block", reason: "No changelog entry" } as const) : undefined;
  const { work, task } = await setting(independent(1), { hooks: { TaskCompleted } });
  expect((await work("true")).completed).toEqual(["1"]);
  expect((await task(1)).notes[0]?.text).toContain("No changelog entry");
});

test("an agent that puts its task on hold has not done it, and is not asked again", async () => {
  const { work, task } = await setting(independent(1));
  const summary = await work(({ id }, { list }) => list.update(id, { hold: "Needs a key" }));
  expect(summary.failures).toMatchObject([{ attempts: 1, cause: expect.stringMatching(/a key/) }]);
  expect(await task(1)).toMatchObject({ status: "pending", hold: "Needs a key" });
});

test("a run that somebody stops is not started again", async () => {
  const { work, runtime } = await setting(independent(1));
  const working = work("sleep 60");
  await expect.poll(async () => (await runtime.list())[0]?.status).toBe("running");
  await runtime.stopTask((await runtime.list())[0]?.id ?? "");
  expect((await working).failures).toMatchObject([{ attempts: 1, cause: "Its run was stopped" }]);
});

test.for([1, 4])("failures that are not the tasks' stop the worker (%i at once)", async (jobs) => {
  const { work, list } = await setting(independent(30));
  const command = 'echo "Not logged in: request $RANDOM for $TASK_SUBJECT"; exit 1';
  const summary = await work(command, { concurrency: jobs });
  expect(summary.stopped?.reason).toBe("failing");
  expect(summary.failed.length).toBeLessThan(3 + jobs);
  expect(await list.counts()).toMatchObject({ ready: 30 });
});

test("tasks that fail each in its own way, or with keepGoing, do not stop it", async () => {
  const { work } = await setting(independent(4));
  const causes = ["", "syntax", "types", "imports", "style"];
  const varied = await work(({ id }) => Promise.reject(new Error(causes[Number(id)])));
  const alike = await work("false", { keepGoing: true, unhold: [1, 2, 3, 4] });
  for (const summary of [varied, alike]) {
    expect(summary).toMatchObject({ failed: ["1", "2", "3", "4"], stopped: undefined });
  }
});

test("first attempts that all fail alike do not stop it if their retries pass", async () => {
  const { work } = await setting(independent(6));
  const summary = await work('test "$TASK_ATTEMPT" = 2', { concurrency: 4 });
  expect(summary.completed).toHaveLength(6);
});
