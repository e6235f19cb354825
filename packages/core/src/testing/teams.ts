import { expect, test } from "vitest";
import { expectRefusal, getIds, type Harness, pollOptions, seed } from "./harness.js";

export function teamBehaviour(start: Harness): void {
  test("releasing an agent frees its unfinished tasks only", async () => {
    const { list, join } = await start();
    await list.plan(["done", "started", "assigned"].map((subject) => ({ subject, owner: "bob" })));
    await list.create({ subject: "another's", owner: "carol" });
    const bob = await join("bob");
    await bob.complete(1);
    await bob.claim(2);
    expect(getIds({ tasks: await list.releaseAll("bob") })).toEqual(["2", "3"]);
    expect(getIds(await list.ready())).toEqual(["2", "3"]);
    expect((await list.get(1))?.owner).toBe("bob");
  });

  test("a waiting claim returns when another connection frees a task", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    await list.create({ subject: "B", blockedBy: [1] });
    await list.claim();
    const waiting = (await join("bob")).claim({ wait: true });
    await list.complete(1);
    expect(await waiting).toMatchObject({ id: "2", owner: "bob" });
  });

  test("a wait ends empty-handed on its time-out, its signal, or a close", async () => {
    const { list } = await start();
    expect(await list.claim({ wait: 30 })).toBeUndefined();
    expect(await list.claim({ wait: true, signal: AbortSignal.timeout(30) })).toBeUndefined();
    const waiting = list.claim({ wait: true });
    await list.get(1);
    await list.close();
    expect(await waiting).toBeUndefined();
    await expectRefusal(list.get(1), "closed");
  });

  test("a new owner is told once, and nobody is told of their own doing", async () => {
    const { list, join } = await start();
    await list.plan([{ subject: "A", description: "details" }, { subject: "B" }]);
    await list.update(1, { owner: "../bob" });
    await list.claim(2);
    const readers = [await join("../bob"), await join("../bob")];
    expect((await Promise.all(readers.map((reader) => reader.inbox()))).flat()).toEqual([
      {
        type: "assigned",
        to: "../bob",
        from: "alice",
        at: expect.any(String),
        taskId: "1",
        subject: "A",
        description: "details",
      },
    ]);
    expect(await list.inbox()).toEqual([]);
  });

  test("messages past a limit stay unread", async () => {
    const { list, join } = await start();
    await list.plan(["A", "B", "C"].map((subject) => ({ subject, owner: "bob" })));
    const bob = await join("bob");
    expect(await bob.inbox({ limit: 2 })).toMatchObject([{ taskId: "1" }, { taskId: "2" }]);
    expect(await bob.inbox()).toMatchObject([{ taskId: "3" }]);
  });

  test("an owner is told when its task is unblocked", async () => {
    const { list, join } = await start();
    const bob = await join("bob");
    await seed(list, "A", "B");
    await bob.create({ subject: "C", owner: "bob", blockedBy: [1, 2] });
    await list.complete(1);
    expect(await bob.inbox()).toEqual([]);
    await list.complete(2);
    expect(await bob.inbox()).toMatchObject([{ type: "unblocked", taskId: "3", from: "alice" }]);
  });

  test("a task assigned to a generated name rests on that name's process", async () => {
    const { list } = await start();
    await list.as("agent-x", { generatedName: true }).create({ subject: "A" });
    await list.create({ subject: "B", owner: "bob" });
    const { task } = await list.update(1, { owner: "agent-x" });
    expect(task).toMatchObject({ stage: "assigned", claim: { holder: expect.any(String) } });
    expect(await list.get(2)).not.toHaveProperty("claim");
  });

  test("subscribers hear of another connection's change, even beside one that throws", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const live = list.live();
    live.subscribe(() => {
      throw new Error("a faulty listener");
    });
    const seen: (string | undefined)[] = [];
    live.subscribe(() => seen.push(live.getSnapshot().tasks[0]?.stage));
    await expect.poll(() => seen, pollOptions).toEqual(["ready"]);
    await (await join("bob")).claim({ leaseMs: 1000 });
    await expect.poll(() => seen.at(-1), pollOptions).toBe("abandoned");
    expect(live.getSnapshot()).toBe(live.getSnapshot());
  });
}
