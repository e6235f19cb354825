import { expect, test } from "vitest";
import type { HookFunction } from "../hooks/hook-types.js";
import { expectRefusal, type Harness, pollOptions, seed } from "./harness.js";

const block: HookFunction = () => ({ decision: "block", reason: "not like this" });

export function hookBehaviour(start: Harness): void {
  test("a blocked creation is rolled back, edges and all, and its id is not given again", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const TaskCreated: HookFunction = (input, signal) =>
      input.task_subject === "C" ? block(input, signal) : undefined;
    const hooked = await join("bob", { hooks: { TaskCreated } });
    const plan = [
      { subject: "B", blockedBy: [1], owner: "alice" },
      { subject: "C", blocks: [1] },
    ];
    await expectRefusal(hooked.plan(plan), "hook_blocked", "not like this");
    expect((await list.list()).tasks).toMatchObject([{ id: "1", blocks: [], blockedBy: [] }]);
    expect(await list.inbox()).toEqual([]);
    expect(await hooked.create({ subject: "D" })).toMatchObject({ id: "4", stage: "ready" });
  });

  test("a creation hook sees the task written, and nobody can claim it yet", async () => {
    const { list, join } = await start();
    const seen: unknown[] = [];
    const TaskCreated: HookFunction = async ({ task_id }) => {
      seen.push((await list.get(task_id))?.subject, await list.claim());
      seen.push(await list.claim(task_id).catch((error) => error.code));
    };
    await (await join("bob", { hooks: { TaskCreated } })).create({ subject: "A" });
    expect(seen).toEqual(["A", undefined, "blocked"]);
    expect((await list.claim())?.id).toBe("1");
  });

  test("a creation is rolled back when its creator dies during the hook", async () => {
    const { list, join } = await start();
    const { promise: hasStarted, resolve } = withResolver();
    const TaskCreated = (): Promise<undefined> => new Promise(() => resolve());
    void (await join("bob", { dead: true, hooks: { TaskCreated } }))
      .create({ subject: "A" })
      .catch(() => {});
    await hasStarted;
    await expect.poll(async () => (await list.list()).total, pollOptions).toBe(0);
    expect((await list.history()).entries.at(-1)?.action).toBe("rolled_back");
  });

  test("a blocked completion drops the whole update, and force skips the hook", async () => {
    const { list } = await start({ hooks: { TaskCompleted: block } });
    await seed(list, "A");
    await expectRefusal(
      list.update(1, { status: "completed", subject: "Z" }),
      "hook_blocked",
      "not like this",
    );
    expect(await list.get(1)).toMatchObject({ status: "pending", subject: "A" });
    expect((await list.complete(1, { force: true })).task.status).toBe("completed");
  });

  test("the rules are checked again after the hook", async () => {
    const { list, join } = await start();
    await seed(list, "A", "B");
    const TaskCompleted = async (): Promise<void> =>
      void (await list.update(1, { addBlockedBy: [2] }));
    await expectRefusal(
      (await join("bob", { hooks: { TaskCompleted } })).complete(1),
      "blocked",
      "#2",
    );
  });

  test("a hook that fails is reported and does not block; one that hangs blocks", async () => {
    const warnings: string[] = [];
    const { list } = await start({
      hooks: {
        TaskCreated: () => Promise.reject(new Error("broken")),
        TaskCompleted: () => new Promise(() => {}),
      },
      hookTimeoutMs: 50,
      onWarning: (message) => warnings.push(message),
    });
    await seed(list, "A");
    expect(warnings).toEqual([expect.stringContaining("broken")]);
    await expectRefusal(list.complete(1), "hook_blocked", "timed out");
  });

  test("imports, and calls from inside a hook, skip hooks", async () => {
    const TaskCreated = async (): Promise<void> =>
      void (await list.create({ subject: "Follow-up" }));
    const { list } = await start({ hooks: { TaskCreated } });
    await list.import([{ subject: "Imported" }]);
    await seed(list, "A");
    expect((await list.list()).tasks.map(({ subject }) => subject)).toEqual([
      "Imported",
      "A",
      "Follow-up",
    ]);
  });
}

function withResolver(): { promise: Promise<void>; resolve: () => void } {
  let resolve = (): void => {};
  const promise = new Promise<void>((settle) => {
    resolve = settle;
  });
  return { promise, resolve };
}
