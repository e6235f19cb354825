import { expect, test } from "vitest";
import { expectRefusal, getIds, type Harness } from "./harness.js";

const tasks = [
  { key: "plan", subject: "Thème sombre!", isPlan: true },
  { key: "group", subject: "Colours", parent: "plan" },
  { subject: "Contrast", parent: "group" },
  { subject: "Loose" },
];

export function planBehaviour(start: Harness): void {
  test("a plan has a branch, and every task below it names the plan", async () => {
    const { list, join } = await start();
    await list.plan(tasks);
    const bob = await join("bob");
    expect(await bob.get(1)).toMatchObject({ branch: "tasks/1-theme-sombre", plan: "1" });
    expect((await bob.get(3))?.plan).toBe("1");
    expect(getIds(await bob.list({ plan: 1 }))).toEqual(["1", "2", "3"]);
    expect(getIds(await bob.list({ plan: "" }))).toEqual(["4"]);
    expect(getIds(await bob.list({ isPlan: true }))).toEqual(["1"]);
    expect((await bob.forecast({ plan: 1 })).remaining).toEqual(["1", "2", "3"]);

    const other = (await start()).list;
    await other.create({ subject: "First" });
    await other.load(await list.dump());
    expect(await other.get(2)).toMatchObject({ branch: "tasks/1-theme-sombre", subtasks: ["3"] });
  });

  test("a plan with no subtasks is not ready, and an open subtask reopens a completed one", async () => {
    const { list } = await start();
    await list.create({ subject: "Plan", isPlan: true });
    expect(await list.claim()).toBeUndefined();
    await expectRefusal(list.claim(1), "blocked", "a plan with no tasks");
    await list.create({ subject: "Group", parent: 1 });
    await list.create({ subject: "Loose" });
    const reopenings = [
      () => list.create({ subject: "Deep", parent: 2 }),
      () => list.update(3, { parent: 1 }),
      () => list.update(4, { status: "pending" }),
    ];
    for (const reopen of reopenings) {
      for (const { id } of (await list.list({ plan: 1 })).tasks.reverse()) await list.complete(id);
      await reopen();
      expect(await list.get(1)).toMatchObject({ status: "pending", stage: "blocked" });
    }
  });

  test("a deletion takes no unfinished task out of its plan", async () => {
    const { list } = await start();
    await list.plan(tasks);
    await expectRefusal(list.deleteMany([1, 2]), "invalid_input", "without it: #3.");
    expect((await list.delete(2)).unblocked).toEqual([]);
    expect(await list.get(3)).toMatchObject({ parent: "1", plan: "1" });
    expect(await list.get(1)).toMatchObject({ subtasks: ["3"], stage: "blocked" });
    await list.deleteMany([1, 3]);
    expect(getIds(await list.list())).toEqual(["4"]);
  });

  test("a plan is part of nothing, and begun work does not change plans", async () => {
    const { list } = await start();
    await list.plan(tasks);
    const inner = { subject: "Inner", isPlan: true };
    await expectRefusal(list.create({ ...inner, parent: 2 }), "invalid_input", "A plan cannot");
    await list.create(inner);
    await expectRefusal(list.update(5, { parent: 1 }), "invalid_input", "A plan cannot");

    await list.claim(3);
    await list.saveJob(3, { job: { phase: "queued", attempt: 1 }, status: "pending" });
    await expectRefusal(list.update(2, { parent: 5 }), "invalid_input", "the work of #3 has begun");
    await expectRefusal(list.update(3, { parent: "" }), "invalid_input", "its work has begun");
    expect((await list.update(3, { parent: 1 })).task.plan).toBe("1");
    expect((await list.update(2, { parent: 5 })).task.plan).toBe("5");
  });
}
