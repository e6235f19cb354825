import { readFileSync, writeFileSync } from "node:fs";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { chooseRows, createFileStore } from "../src/index.js";
import { scratchList } from "./support/programs.js";

async function follow(list) {
  const live = list.live();
  onTestFinished(live.subscribe(() => {}));
  await expect.poll(() => live.getSnapshot().loaded).toBe(true);
  return live;
}

/** Lets a test skip the waiting. File events and the store's own turns stay real. */
function fakeTime() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  return async (milliseconds) => {
    for (let passed = 0; passed < milliseconds; passed += 50) {
      await vi.advanceTimersByTimeAsync(50);
      for (let turn = 0; turn < 8; turn++) await new Promise(setImmediate);
    }
  };
}

describe("with the other two detectors off", () => {
  const editOutside = (_, file) =>
    writeFileSync(file("1.json"), readFileSync(file("1.json"), "utf8").replace("Before", "After"));
  test.each([
    ["signal", (list) => list.update(1, { subject: "After" }), "After"],
    ["watch", editOutside, "After"],
    ["poll", editOutside, "After"],
    ["none", editOutside, "Before"],
  ])("%s", async (detector, change, expected) => {
    const { dir, file } = await scratchList();
    const detectors = { signal: false, watch: false, poll: false, [detector]: true };
    const store = createFileStore({ folder: file(""), detectors });
    onTestFinished(() => store.close());
    const { list } = await scratchList({ dir, store });
    await list.create({ subject: "Before" });
    const pass = fakeTime();
    const live = list.live();
    live.subscribe(() => {});
    await pass(200);
    expect(live.getSnapshot().tasks[0].subject).toBe("Before");
    await change(list, file);
    await pass(5000);
    expect(live.getSnapshot().tasks[0].subject).toBe(expected);
  });
});

test("a view of a list that does not exist yet sees its first task", async () => {
  const { list, dir } = await scratchList();
  const live = await follow(list);
  await (await scratchList({ dir, oneShot: true })).list.create({ subject: "First" });
  await expect.poll(() => live.getSnapshot().counts.ready, { timeout: 4000 }).toBe(1);
});

test("handles share one view, which keeps unchanged tasks as the same objects", async () => {
  const { list, dir, file } = await scratchList();
  await list.plan([
    { key: "a", subject: "A" },
    { subject: "B", blockedBy: ["a"] },
    { subject: "C" },
  ]);
  const other = (await scratchList({ dir })).list;
  const [live, twin] = [await follow(list), await follow(other)];
  const first = live.getSnapshot();
  expect(twin.getSnapshot()).toBe(first);
  await other.close();
  writeFileSync(file("3.json"), readFileSync(file("3.json")));
  await list.complete(1);
  await expect
    .poll(() => live.getSnapshot().tasks.map(({ stage }) => stage))
    .toEqual(["completed", "ready", "ready"]);
  expect(live.getSnapshot().tasks[2]).toBe(first.tasks[2]);
});

test.each([
  ["a lasting list stays", {}, 1],
  ["a session's list is archived", { list: undefined, sessionId: "s1" }, 0],
])("five seconds after all is completed the view folds, and %s", async (_, options, left) => {
  const { list } = await scratchList(options);
  await list.create({ subject: "A" });
  await list.complete(1);
  const pass = fakeTime();
  const live = list.live();
  live.subscribe(() => {});
  await pass(3000);
  await list.update(1, { status: "pending" });
  await pass(3000);
  await list.complete(1);
  await pass(4500);
  expect(live.getSnapshot().folded).toBe(false);
  await pass(1000);
  expect(live.getSnapshot().folded).toBe(true);
  expect((await list.list()).total).toBe(left);
  expect((await list.get(1)).status).toBe("completed");
  await list.create({ subject: "B" });
  await pass(200);
  expect(live.getSnapshot().folded).toBe(false);
});

test("when space is short, recent, running and free tasks come first", async () => {
  const { list } = await scratchList();
  const ago = (seconds) => new Date(Date.now() - seconds * 1000).toISOString();
  await list.import([
    { subject: "old", status: "completed", completedAt: ago(3600) },
    { subject: "blocked", blockedBy: ["free"] },
    { key: "free", subject: "free" },
    { subject: "running", status: "in_progress" },
    { subject: "recent", status: "completed", completedAt: ago(1) },
  ]);
  const { tasks } = await list.list();
  const subjects = ({ shown }) => shown.map(({ subject }) => subject).join();
  expect(subjects(chooseRows(tasks))).toBe("old,blocked,free,running,recent");
  expect(subjects(chooseRows(tasks, { rows: 4 }))).toBe("recent,running,free,blocked");
  expect(chooseRows(tasks, { rows: 1 }).overflow).toBe("… +1 in progress, 2 pending, 1 completed");
});

test("a subscriber is not called while nothing changes", async () => {
  const { list: writer, dir } = await scratchList({ oneShot: true });
  await writer.plan([{ subject: "A" }, { subject: "B" }]);
  const { list } = await scratchList({ dir });
  const pass = fakeTime();
  const listener = vi.fn();
  list.subscribe(listener);
  await pass(13_000);
  expect(listener).not.toHaveBeenCalled();
  await writer.note(1, "Changed");
  await pass(200);
  expect(listener).toHaveBeenCalled();
});

test("only a handle with autoReset archives a finished list", async () => {
  const { list, dir } = await scratchList({ autoReset: false });
  await list.create({ subject: "A" });
  await list.complete(1);
  const pass = fakeTime();
  const resetting = (await scratchList({ dir, autoReset: true })).list;
  resetting.live().subscribe(() => {});
  list.live().subscribe(() => {});
  await resetting.close();
  await pass(6000);
  expect(list.live().getSnapshot()).toMatchObject({ folded: true, counts: { total: 1 } });
});
