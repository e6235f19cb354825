import { expect, test } from "vitest";
import type { PlannedTask } from "../model/inputs.js";
import { expectRefusal, getIds, type Harness, seed } from "./harness.js";

export function graphBehaviour(start: Harness): void {
  test("an edge shows on both ends, whichever end adds or removes it", async () => {
    const { list } = await start();
    await seed(list, "A", "B");
    await list.create({ subject: "C", blockedBy: [1, "#1"] });
    await list.update(1, { addBlocks: [2] });
    await list.update(3, { addBlockedBy: [2] });
    const edges = async (): Promise<string[]> =>
      (await list.list()).tasks.map(({ blockedBy, blocks }) => `${blockedBy}>${blocks}`);
    expect(await edges()).toEqual([">2,3", "1>3", "1,2>"]);
    expect((await list.update(1, { removeBlocks: [2] })).unblocked).toEqual(["2"]);
    await list.update(3, { removeBlockedBy: [1] });
    expect(await edges()).toEqual([">", ">3", "2>"]);
    expect((await list.delete(2)).unblocked).toEqual(["3"]);
    expect(await edges()).toEqual([">", ">"]);
  });

  test("an edge to nothing, to itself or around a cycle is refused", async () => {
    const { list } = await start();
    await list.plan([
      { key: "a", subject: "A" },
      { key: "b", subject: "B", blockedBy: ["a"] },
      { subject: "C", blockedBy: ["b"] },
    ]);
    await expectRefusal(list.update(1, { addBlockedBy: [9] }), "task_not_found", "#9");
    await expectRefusal(list.update(1, { addBlocks: [1] }), "cycle");
    await expectRefusal(list.update(1, { addBlockedBy: [3] }), "cycle", "#1 → #3 → #2 → #1");
    await expectRefusal(list.update(3, { addBlocks: [1] }), "cycle", "#3 → #2 → #1 → #3");
    await expectRefusal(list.create({ subject: "D", blockedBy: [3], blocks: [1] }), "cycle");
    const ring = [
      { key: "x", subject: "X", blockedBy: ["y"] },
      { key: "y", subject: "Y", blockedBy: ["x"] },
    ];
    await expectRefusal(list.plan(ring), "cycle", '"x" → "y" → "x"');
    expect((await list.list()).total).toBe(3);
  });

  test("a cycle is found at the far end of a long chain, part of it archived", async () => {
    const { list } = await start();
    const link = (key: number): PlannedTask => ({
      key: `k${key}`,
      subject: "x",
      blockedBy: key ? [`k${key - 1}`] : [],
    });
    await list.plan(Array.from({ length: 150 }, (_, key) => link(key)));
    for (const id of [20, 21, 22]) await list.complete(id, { force: true });
    await list.archive();
    await expectRefusal(list.update(1, { addBlockedBy: [150] }), "cycle", "#1 → #150");
  });

  test("an open blocker stops a claim, a start and a completion, short of force", async () => {
    const { list } = await start();
    await seed(list, "A", "B");
    await list.create({ subject: "C", blockedBy: [1, 2] });
    await expectRefusal(list.claim(3), "blocked", "#1, #2");
    await expectRefusal(list.update(3, { status: "in_progress" }), "blocked", "#1, #2");
    await expectRefusal(list.complete(3), "blocked", "#1, #2");
    expect((await list.complete(3, { force: true })).task.status).toBe("completed");
  });

  test("a completed blocker stays an edge, through the archive, and blocks again if reopened", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    await list.create({ subject: "B", blockedBy: [1] });
    await list.complete(1, { result: "three tables" });
    await list.archive();
    const bob = await join("bob");
    expect((await bob.ready()).tasks).toMatchObject([{ blockedBy: ["1"], openBlockers: [] }]);
    expect((await bob.get(2))?.blockerResults).toEqual([
      { id: "1", subject: "A", result: "three tables" },
    ]);
    expect((await bob.get(1))?.blocks).toEqual(["2"]);
    await list.restore(1);
    await list.update(1, { status: "pending" });
    expect(getIds(await bob.ready())).toEqual(["1"]);
    await list.reset();
    await list.restore(2);
    expect((await (await join("carol")).list()).tasks).toMatchObject([{ openBlockers: ["1"] }]);
    expect(await bob.claim()).toBeUndefined();
  });

  test("ready means pending, unblocked, not held and unowned, by priority and then id", async () => {
    const { list } = await start();
    await list.plan([
      { key: "first", subject: "plain" },
      { subject: "blocked", priority: 0, blockedBy: ["first"] },
      { subject: "held", priority: 0, hold: "later" },
      { subject: "owned", priority: 0, owner: "bob" },
      { subject: "urgent", priority: 1 },
      { subject: "plain too" },
    ]);
    expect(getIds(await list.ready())).toEqual(["5", "1", "6"]);
    expect(await list.counts()).toMatchObject({
      ready: 3,
      blocked: 1,
      on_hold: 1,
      assigned: 1,
      total: 6,
    });
    await expectRefusal(list.claim(3), "blocked", "later");
    await list.update(3, { hold: "" });
    await list.update(4, { owner: "" });
    expect(getIds(await list.ready())).toEqual(["3", "4", "5", "1", "6"]);
  });

  test("completing a task reports what became ready, and its taker gets the context", async () => {
    const { list, join } = await start();
    await seed(list, "A", "B");
    await list.plan([
      { subject: "needs both", blockedBy: [1, 2] },
      { subject: "needs A", blockedBy: [1] },
    ]);
    await list.note(3, "mind the index");
    expect((await list.complete(1, { result: "one" })).unblocked).toEqual(["4"]);
    expect((await list.complete(2, { result: "two" })).unblocked).toEqual(["3"]);
    expect(await (await join("bob")).claim()).toMatchObject({
      id: "3",
      notes: [{ text: "mind the index", author: "alice" }],
      blockerResults: [{ result: "one" }, { result: "two" }],
    });
  });

  test("a parent waits for its subtasks, but can be started by name", async () => {
    const { list } = await start();
    await seed(list, "Parent");
    await list.create({ subject: "Child", parent: 1 });
    expect(getIds(await list.ready())).toEqual(["2"]);
    await expectRefusal(list.complete(1), "blocked", "#2");
    expect(await list.claim(1)).toMatchObject({ status: "in_progress", openSubtasks: ["2"] });
    await list.release(1);
    expect((await list.complete(2)).unblocked).toEqual(["1"]);
    await list.delete(1);
    expect(await list.get(2)).not.toHaveProperty("parent");
  });

  test("a subtask waits while an ancestor is blocked or on hold", async () => {
    const { list } = await start();
    await list.plan([
      { key: "gate", subject: "Gate" },
      { key: "top", subject: "Top", blockedBy: ["gate"] },
      { key: "middle", subject: "Middle", parent: "top" },
      { subject: "Leaf", parent: "middle" },
    ]);
    expect(getIds(await list.ready())).toEqual(["1"]);
    await expectRefusal(list.claim(4), "blocked", "#2");
    expect((await list.complete(1)).unblocked).toEqual(["4"]);
    await list.update(2, { hold: "paused" });
    expect(await list.claim()).toBeUndefined();
    await list.update(4, { parent: "" });
    expect((await list.claim())?.id).toBe("4");
  });

  test("an edge that would deadlock a parent and its subtask is a cycle", async () => {
    const { list } = await start();
    await list.plan([
      { key: "parent", subject: "Parent" },
      { subject: "Child", parent: "parent" },
      { subject: "Sibling", parent: "parent" },
      { subject: "After", blockedBy: ["parent"] },
    ]);
    await expectRefusal(list.update(2, { addBlockedBy: [1] }), "cycle", "#2 → #1 → #2");
    await expectRefusal(list.update(1, { addBlockedBy: [2] }), "cycle", "#1 → #2 → #1");
    await expectRefusal(list.update(2, { addBlockedBy: [4] }), "cycle", "#2 → #4 → #1 → #2");
    await expectRefusal(list.update(1, { parent: 2 }), "cycle");
    await expectRefusal(list.create({ subject: "Late", parent: 1, blockedBy: [4] }), "cycle");
    expect((await list.update(3, { addBlockedBy: [2] })).changed).toEqual(["blockedBy"]);
  });
}
