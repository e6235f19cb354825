import { createFileStore, TaskError, type TaskStore } from "@tasks/core";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test } from "vitest";
import { independent, setting } from "./setting.js";

test("an interruption stops the runs and releases their tasks", async () => {
  const { work, list, runtime, task } = await setting(independent(3));
  const interruption = new AbortController();
  const working = work("sleep 60", { concurrency: 2, signal: interruption.signal });
  await expect.poll(async () => (await task(2)).claim?.keptBy).toBeDefined();
  interruption.abort();
  expect(await working).toMatchObject({ failed: [], stopped: { reason: "interrupted" } });
  expect(await runtime.list()).toEqual([]);
  expect(await list.counts()).toMatchObject({ ready: 3 });
});

test("a worker that loses its claim stops the run and leaves the task alone", async () => {
  const { work, open, runtime, task, hasSeen } = await setting(independent(1));
  const working = work("sleep 60");
  await expect.poll(async () => (await task(1)).attempts).toHaveLength(1);
  const alice = await open({ agent: "alice", oneShot: true });
  await alice.update(1, { status: "in_progress", owner: "alice" });
  expect(await working).toMatchObject({ completed: [], failed: [] });
  expect(hasSeen("lost")).toBe(true);
  expect(await runtime.list({ all: true })).toMatchObject([{ status: "killed" }]);
  expect(await task(1)).toMatchObject({ status: "in_progress", owner: "alice", notes: [] });
});

test("when a second worker gets a released task, the first one's run is ended before it", async () => {
  const { work, open, task } = await setting(independent(1));
  const first = work("echo $$ > pid; exec sleep 60");
  await expect.poll(async () => (await task(1)).attempts).toHaveLength(1);
  const other = await open();
  await other.release(1);
  const second = await work('! kill -0 "$(cat pid)"', { list: other, retries: 0 });
  expect(second.completed).toEqual(["1"]);
  expect((await first).failed).toEqual([]);
});

test("a task that is always taken away is not run for ever", async () => {
  const { work, task, open } = await setting(independent(1));
  const alice = await open({ agent: "alice" });
  const summary = await work(async ({ id }, { signal }) => {
    await alice.release(id);
    await new Promise((resolve) => signal.addEventListener("abort", resolve));
  });
  expect(summary.failed).toEqual(["1"]);
  expect((await task(1)).hold).toContain("3 times");
});

/** A real store behind a connection that the test can cut. */
function severable(lapseMs?: number) {
  const files = createFileStore({ folder: scratchFolder() });
  onTestFinished(() => files.close());
  const line = { isCut: false, refusals: 0 };
  const refuse = () => {
    line.refusals++;
    return Promise.reject(new TaskError("storage_failed", "The store is unreachable."));
  };
  const [read, change] = [files.read.bind(files), files.change.bind(files)];
  const store = Object.assign(files, {
    lapseMs,
    read: (look) => (line.isCut ? refuse() : read(look)),
    change: (decide, options) => (line.isCut ? refuse() : change(decide, options)),
  } satisfies Partial<TaskStore>);
  return { store, line };
}

test("a worker that is cut off from its store stops the run and says why", async () => {
  const { store, line } = severable(2000);
  const { work, runtime, task } = await setting(independent(1), { store });
  const working = work("sleep 60");
  await expect.poll(async () => (await task(1)).attempts).toHaveLength(1);
  line.isCut = true;
  expect((await working).stopped).toEqual({
    reason: "error",
    message: "The store is unreachable.",
  });
  expect(await runtime.list({ all: true })).toMatchObject([{ status: "killed" }]);
});

test("a command starts only once the task records its process", async () => {
  const { store, line } = severable();
  const { work, read, task } = await setting(independent(1), { store });
  const working = work("touch started", {
    onEvent: ({ kind }) => {
      line.isCut ||= kind === "step";
    },
  });
  await expect.poll(() => line.refusals).toBeGreaterThan(3);
  expect(read("started")).toBeUndefined();
  line.isCut = false;
  expect((await working).completed).toEqual(["1"]);
  expect((await task(1)).attempts).toHaveLength(1);
});

test("a short outage costs nothing", async () => {
  const { store, line } = severable();
  const { work, task } = await setting(independent(1), { store });
  const working = work(() => {
    line.isCut = true;
    return "Done";
  });
  await expect.poll(() => line.refusals).toBeGreaterThan(1);
  line.isCut = false;
  expect(await working).toMatchObject({ completed: ["1"], stopped: undefined });
  expect(await task(1)).toMatchObject({ result: "Done", notes: [] });
});
