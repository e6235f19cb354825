import { currentProcess } from "@tasks/process";
import { expect, test } from "vitest";
import { expectRefusal, type Harness, pollOptions, seed } from "./harness.js";

export function claimBehaviour(start: Harness): void {
  test("the next task is the caller's own, then the most urgent, by label if asked", async () => {
    const { list } = await start();
    await list.plan([
      { subject: "plain" },
      { subject: "urgent", priority: 0 },
      { subject: "mine", priority: 4, owner: "alice" },
      { subject: "theirs", priority: 0, owner: "bob" },
      { subject: "review", priority: 3, labels: ["review"] },
    ]);
    expect(await list.claim({ label: "review" })).toMatchObject({
      id: "5",
      owner: "alice",
      status: "in_progress",
    });
    expect(await list.claim({ label: "review" })).toBeUndefined();
    const order = [await list.claim(), await list.claim(), await list.claim(), await list.claim()];
    expect(order.map((task) => task?.id)).toEqual(["3", "2", "1", undefined]);
  });

  test("a refused claim says why", async () => {
    const { list, join } = await start();
    await list.plan([{ subject: "A", owner: "Writer" }, { subject: "B" }]);
    await list.complete(2);
    await expectRefusal(list.claim(9), "task_not_found");
    await expectRefusal((await join("Writer-2")).claim(1), "already_claimed", "Writer");
    await expectRefusal(list.claim(2), "already_completed");
  });

  test("the busy check names the task that the agent already owns", async () => {
    const { list } = await start();
    await seed(list, "A", "B");
    await list.claim({ oneAtATime: true });
    await expectRefusal(list.claim({ oneAtATime: true }), "agent_busy", "#1");
    await list.complete(1);
    expect((await list.claim({ id: 2, oneAtATime: true }))?.id).toBe("2");
  });

  test("setting in_progress is a claim, and repeating it changes nothing", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const { task } = await list.update(1, { status: "in_progress" });
    expect(task.owner).toBe("alice");
    expect(await list.update(1, { status: "in_progress" })).toEqual({
      task,
      changed: [],
      unblocked: [],
    });
    for (const name of ["bob", "alice"]) {
      await expectRefusal(
        (await join(name)).update(1, { status: "in_progress" }),
        "already_claimed",
        "alice",
      );
    }
  });

  test("only the owner, or the handle that started a task, changes its status", async () => {
    const { list, join } = await start();
    await seed(list, "A", "B", "C");
    const bob = await join("bob");
    for (const id of [1, 2, 3]) await list.update(id, { status: "in_progress", owner: "helper" });
    await expectRefusal(bob.complete(1), "not_owner", "set owner");
    await expectRefusal(bob.update(1, { status: "pending" }), "not_owner", "set owner");
    await bob.note(1, "anyone can leave a note");
    await list.complete(1);
    await bob.update(2, { status: "completed", owner: "bob" });
    await bob.complete(3, { force: true });
    expect((await list.counts()).completed).toBe(3);
  });

  test("a dead agent's task goes to the next claimer, and its name can then not finish it", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const dead = await join("bob", { dead: true });
    await dead.claim();
    await dead.note(1, "got this far");
    await expect.poll(async () => (await list.get(1))?.stage, pollOptions).toBe("abandoned");
    expect(await list.claim()).toMatchObject({ owner: "alice", notes: [{ text: "got this far" }] });
    await expectRefusal(dead.complete(1), "not_owner", "alice");
    await expectRefusal(dead.release(1), "not_owner");
    await list.complete(1, { result: "mine" });
    await expectRefusal((await join("bob")).complete(1, { result: "late" }), "already_completed");
    expect((await list.get(1))?.result).toBe("mine");
  });

  test("a former holder is refused even when its successor has the same name", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const former = await join("alice", { dead: true });
    await former.claim();
    await expect.poll(async () => (await list.claim())?.id, pollOptions).toBe("1");
    expect([await former.holds(1), await list.holds(1)]).toEqual([false, true]);
    await expectRefusal(former.complete(1), "not_owner");
    await list.complete(1);
    await expectRefusal(former.complete(1), "already_completed");
  });

  test("a former holder may finish until someone else claims", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const former = await join("bob", { dead: true });
    await former.claim();
    expect((await former.complete(1)).task).toMatchObject({ status: "completed", owner: "bob" });
  });

  test("a one-shot claim lasts until it is released, or for its lease", async () => {
    const { list, join } = await start();
    await seed(list, "for good", "for two days", "for a moment");
    const person = await join("bob", { oneShot: true, dead: true });
    await person.claim();
    await person.claim({ leaseMs: 48 * 3_600_000 });
    await person.claim({ leaseMs: 100 });
    expect((await list.claim({ wait: 20_000 }))?.id).toBe("3");
    expect(await list.claim()).toBeUndefined();
  });

  test("renewing extends a lease that was given to one claim", async () => {
    const { list } = await start();
    await seed(list, "A");
    const first = (await list.claim({ leaseMs: 60_000 }))?.claim?.expiresAt ?? "";
    const renewed = async (): Promise<boolean> => {
      await list.renew();
      return ((await list.get(1))?.claim?.expiresAt ?? "") > first;
    };
    await expect.poll(renewed).toBe(true);
  });

  test("renewing extends a handle's leases", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const leased = await join("bob", { leaseMs: 60_000 });
    await leased.claim({ leaseMs: 1 });
    await expect.poll(async () => (await list.get(1))?.abandoned, pollOptions).toBe(true);
    await leased.renew();
    expect(await list.claim()).toBeUndefined();
  });

  test("a living run keeps a dead holder's claim", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const worker = await join("worker", { dead: true });
    await worker.claim();
    await worker.linkRun(1, { run: "b12345678", process: currentProcess() });
    expect(await list.claim()).toBeUndefined();
    await worker.linkRun(1, { run: "b12345678" });
    expect(await list.claim({ wait: 20_000 })).toMatchObject({ attempts: [{ run: "b12345678" }] });
  });

  test("under a supervised claim, another caller only records the result", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    await list.claim({ supervised: true });
    const agent = await join("alice");
    expect((await agent.update(1, { status: "in_progress" })).changed).toEqual([]);
    expect(await agent.complete(1, { result: "ready" })).toMatchObject({
      deferred: true,
      task: { status: "in_progress", result: "ready" },
    });
    expect((await list.complete(1)).task).toMatchObject({ status: "completed", result: "ready" });
  });
}
