import { expect, test } from "vitest";
import type { Backup } from "../model/backup.js";
import { expectRefusal, getIds, type Harness, seed } from "./harness.js";

const done = { status: "completed" } as const;

export function batchBehaviour(start: Harness): void {
  test("a batch completes a task with its blocker and subtask, and runs each hook", async () => {
    const checked: string[] = [];
    const { list } = await start({
      hooks: { TaskCompleted: ({ task_id }) => void checked.push(task_id) },
    });
    await list.plan([
      { key: "a", subject: "Blocker" },
      { key: "b", subject: "Parent", blockedBy: ["a"] },
      { subject: "Child", parent: "b" },
      { subject: "Last", blockedBy: ["a", "b"] },
    ]);
    const updates = await list.updateMany([2, 3, 1].map((id) => ({ id, changes: done })));
    expect(updates.map(({ task }) => [task.id, task.status])).toEqual([
      ["2", "completed"],
      ["3", "completed"],
      ["1", "completed"],
    ]);
    expect(updates.flatMap(({ unblocked }) => unblocked)).toEqual(["4"]);
    expect(checked.sort()).toEqual(["1", "2", "3"]);
    expect(getIds(await list.ready())).toEqual(["4"]);
  });

  test("an invalid item is identified by fields of the error", async () => {
    const { list } = await start();
    const expectDetails = (call: Promise<unknown>, details: object): Promise<void> =>
      expect(call).rejects.toMatchObject({ details });
    const valid = { subject: "Valid", importId: "same" };
    const blank = { collection: "tasks", index: 1, reason: "subject must not be blank" };
    await expectDetails(list.import([valid, { subject: " " }]), blank);
    await expectDetails(list.plan([{ subject: "Valid" }, { subject: " " }]), blank);
    const large = { subject: "Large", description: "x".repeat(2 ** 21) };
    await expectDetails(list.import([valid, valid, large]), { collection: "tasks", index: 2 });
    await expectDetails(list.plan([{ subject: "Valid" }, large]), { index: 1 });
    const backup = { highestId: 0, tasks: [], history: [{}] } as unknown as Backup;
    await expectDetails(list.load(backup), { collection: "history", index: 0 });
  });

  test("one refusal leaves a whole batch undone", async () => {
    const { list, join } = await start({
      hooks: {
        TaskCompleted: ({ task_id }) => (task_id === "2" ? { decision: "block" } : undefined),
      },
    });
    await seed(list, "A", "B", "C");
    await list.claim(1);
    await list.complete(3);
    const before = await list.dump();
    await expectRefusal(
      list.updateMany([1, 2].map((id) => ({ id, changes: done }))),
      "hook_blocked",
    );
    await expectRefusal(
      list.updateMany([
        { id: 1, changes: { addBlocks: [2] } },
        { id: 2, changes: { addBlocks: [1] } },
      ]),
      "cycle",
    );
    await expectRefusal(list.releaseMany([1, 3]), "already_completed");
    await expectRefusal(list.deleteMany([2, 9]), "task_not_found");
    await expectRefusal((await join("bob")).deleteMany([2, 1]), "not_owner");
    expect(await list.dump()).toEqual(before);
  });

  test("two updates of one task in a batch each report their own change", async () => {
    const { list } = await start();
    await seed(list, "A");
    const updates = await list.updateMany([
      { id: 1, changes: { priority: 0 } },
      { id: 1, changes: { subject: "B" } },
    ]);
    expect(updates.map(({ changed }) => changed)).toEqual([["priority"], ["subject"]]);
  });

  test("several tasks are released or deleted together", async () => {
    const { list } = await start();
    await list.plan([
      { key: "a", subject: "A", owner: "bob" },
      { key: "b", subject: "B", owner: "eve", blockedBy: ["a"] },
      { subject: "C", blockedBy: ["b"] },
    ]);
    expect(await list.releaseMany([1, 2, 1])).toMatchObject([
      { stage: "ready" },
      { stage: "blocked" },
    ]);
    expect(await list.deleteMany([1, 2])).toMatchObject([
      { task: { subject: "A" }, unblocked: [] },
      { task: { subject: "B" }, unblocked: ["3"] },
    ]);
    expect((await list.list()).tasks).toMatchObject([{ id: "3", blockedBy: [], stage: "ready" }]);
  });

  test("a change is refused if the task is not as the caller expects", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    const seen = { status: "pending", owner: "" } as const;
    await list.update(1, { priority: 1 }, { expect: seen });
    await (await join("bob")).claim(1);
    await expectRefusal(list.update(1, { owner: "eve" }, { expect: seen }), "conflict", "bob");
    await expectRefusal(list.updateMany([{ id: 1, changes: done, expect: seen }]), "conflict");
    await expectRefusal(list.release(1, { expect: { owner: "eve" } }), "conflict");
    expect((await list.release(1, { expect: { owner: "bob" } })).stage).toBe("ready");
  });

  test("an expectation can name a claim, a question or a task's text", async () => {
    const { list } = await start();
    await seed(list, "A");
    await list.claim(1);
    const earlier = { startedAt: "2020-01-01T00:00:00.000Z" };
    await expectRefusal(list.release(1, { expect: earlier }), "conflict", "in progress");
    await expectRefusal(list.update(1, {}, { expect: { subject: "B" } }), "conflict", '"A"');
    await list.ask(1, "Which?");
    await expectRefusal(list.answer(1, "No", { expect: { hold: "Why?" } }), "conflict", "Which?");
    const answered = await list.answer(1, "This", { expect: { hold: "Which?", parent: "" } });
    expect(answered.hold).toBeUndefined();
  });

  test("deleting a task that someone else is working on needs force", async () => {
    const { list, join } = await start();
    await seed(list, "Bob's", "Mine", "Abandoned");
    await (await join("bob")).claim(1);
    await list.claim(2);
    await (await join("eve", { dead: true })).claim(3);
    const refusal = { code: "not_owner", details: { owner: "bob", canForce: true } };
    await expect(list.delete(1, { purge: true })).rejects.toMatchObject(refusal);
    await expect(list.update(1, { status: "deleted" })).rejects.toMatchObject(refusal);
    await list.deleteMany([2, 3]);
    await list.delete(1, { force: true });
    expect((await list.list()).total).toBe(0);
  });

  test("a backup restored in parts is checked first, and ends up the same", async () => {
    const { list: source } = await start();
    await source.plan([
      { subject: "Waits for a later part", blockedBy: ["b"] },
      { key: "a", subject: "Archived" },
      { key: "b", subject: "Ready", blockedBy: ["a"] },
      { subject: "Deleted" },
    ]);
    await source.complete(2);
    await source.archive();
    await source.delete(4);
    const backup = await source.dump();
    async function* readParts(tasks = backup.tasks): AsyncGenerator<Backup> {
      for (const task of tasks) yield { ...backup, tasks: [task], history: [] };
      yield { ...backup, tasks: [] };
    }
    const { list } = await start();
    await expectRefusal(
      list.loadParts(() => readParts([...backup.tasks, {} as never])),
      "invalid_input",
    );
    expect(await list.loadParts(readParts)).toMatchObject({ created: 3 });
    expect(await list.dump()).toEqual(backup);
    expect([(await list.claim())?.id, await list.claim()]).toEqual(["3", undefined]);
    await expectRefusal(list.loadParts(readParts), "limit_exceeded", "new list");
  });

  test("a backup that takes several reads has every record once, in order", async () => {
    const { list } = await start();
    const ids = Array.from({ length: 12 }, (_, at) => String(at + 1));
    await list.plan(ids.map((id) => ({ subject: id, description: "x".repeat(900_000) })));
    await list.complete(2);
    await list.archive();
    for (const id of ids.slice(6)) await list.delete(id);
    const { tasks, history } = await list.dump();
    expect(tasks.map(({ id }) => id)).toEqual(ids.slice(0, 6));
    expect(history).toEqual((await list.history()).entries);
  });

  test("assigning to an unknown name suggests a near match", async () => {
    const warnings: string[] = [];
    const { list, join } = await start({ onWarning: (message) => warnings.push(message) });
    for (const agent of ["robert", "worker-1"]) await seed(await join(agent), "A");
    for (const owner of ["robert", "worker-2", "newcomer"]) await list.update(1, { owner });
    expect(warnings).toEqual([]);
    await list.update(1, { owner: "robret" });
    await list.create({ subject: "B", owner: "Robert" });
    expect(warnings).toEqual(Array(2).fill(expect.stringContaining('Did you mean "robert"?')));
  });

  test("a subtask shows inherited blockers, and lists filter by stage and attention", async () => {
    const { list } = await start();
    await list.plan([
      { key: "a", subject: "A" },
      { key: "b", subject: "B", hold: "Later" },
      { key: "top", subject: "Top", blockedBy: ["a"] },
      { key: "middle", subject: "Middle", parent: "top", blockedBy: ["b"] },
      { subject: "Leaf", parent: "middle" },
    ]);
    expect((await list.get(5))?.inheritedBlockers).toEqual(["1", "2"]);
    expect(getIds(await list.list({ stage: "blocked" }))).toEqual(["3", "4", "5"]);
    expect(getIds(await list.list({ attention: true }))).toEqual(["2"]);
    await list.complete(1);
    const { tasks } = await list.list({ offset: 3 });
    expect(tasks.map(({ inheritedBlockers }) => inheritedBlockers)).toEqual([undefined, ["2"]]);
  });
}
