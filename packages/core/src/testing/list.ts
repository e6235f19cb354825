import { expect, test } from "vitest";
import type { NewTask } from "../model/inputs.js";
import { limits } from "../model/limits.js";
import { expectRefusal, getIds, type Harness, seed } from "./harness.js";

export function listBehaviour(start: Harness): void {
  test("another connection reads a task as it was written", async () => {
    const { list, join } = await start();
    const fields = {
      subject: "设计 the schema 😀",
      description: "two\r\nlines, a \u0000 and half a pair \ud83d",
      activeForm: "Designing",
      priority: 0,
      labels: ["db", "Ünï"],
      hold: "waiting for a decision",
      metadata: { z: 1, a: { nested: null, list: [1.5, "x", false] }, "": "", 10: 1e21 },
    };
    const created = await list.create(fields);
    const read = await (await join("bob")).get("#1");
    expect(read).toMatchObject({
      ...fields,
      id: "1",
      status: "pending",
      createdAt: created.createdAt,
    });
    expect(JSON.stringify(read?.metadata)).toBe(JSON.stringify(fields.metadata));
    expect(await list.get(2)).toBeUndefined();
  });

  test("a status can follow any other, and the times follow the status", async () => {
    const { list } = await start();
    await seed(list, "A");
    const timesAfter = async (
      status: "pending" | "in_progress" | "completed",
    ): Promise<boolean[]> => {
      const { task } = await list.update(1, { status });
      expect(task.status).toBe(status);
      return [task.startedAt, task.completedAt].map(Boolean);
    };
    expect(await timesAfter("completed")).toEqual([false, true]);
    expect(await timesAfter("in_progress")).toEqual([true, false]);
    expect(await timesAfter("completed")).toEqual([true, true]);
    expect(await timesAfter("pending")).toEqual([false, false]);
  });

  test("ids are in numeric order, and outlast delete, archive and reset", async () => {
    const { list, join } = await start();
    await seed(list, ..."abcdefghijk");
    expect(getIds(await list.list()).slice(8)).toEqual(["9", "10", "11"]);
    const next = async (): Promise<string> =>
      (await (await join("bob")).create({ subject: "x" })).id;
    await list.update(11, { status: "deleted" });
    expect(await next()).toBe("12");
    await list.complete(12);
    await list.archive();
    expect(await next()).toBe("13");
    await list.reset();
    expect(await next()).toBe("14");
  });

  test("metadata merges by key, and null removes one", async () => {
    const { list } = await start();
    await list.create({ subject: "A", metadata: { keep: 1, drop: 2, swap: { a: 1 } } });
    await list.update(1, { metadata: JSON.parse('{"drop":null,"swap":{"b":2},"__proto__":3}') });
    expect(JSON.stringify((await list.get(1))?.metadata)).toBe(
      '{"keep":1,"swap":{"b":2},"__proto__":3}',
    );
  });

  test("an internal task is only reached by its id", async () => {
    const { list } = await start();
    await list.create({ subject: "Hidden", metadata: { _internal: true } });
    expect(await list.list()).toMatchObject({ tasks: [], total: 0 });
    expect((await list.counts()).total).toBe(0);
    expect(await list.claim()).toBeUndefined();
    expect((await list.get(1))?.subject).toBe("Hidden");
  });

  test("changing what a call returned changes nothing in the list", async () => {
    const { list } = await start();
    await list.create({ subject: "A", labels: ["x"], metadata: { deep: { n: 1 } } });
    const [task] = (await list.list()).tasks;
    task?.labels.push("y");
    Object.assign(task?.metadata?.deep ?? {}, { n: 2 });
    expect((await list.list()).tasks[0]).toMatchObject({
      labels: ["x"],
      metadata: { deep: { n: 1 } },
    });
  });

  const nested = (depth: number): Record<string, unknown> => ({
    a: depth > 1 ? nested(depth - 1) : 1,
  });
  test.each<[string, unknown, "invalid_input" | "limit_exceeded" | "task_not_found"]>([
    ["subject", { subject: " \n" }, "invalid_input"],
    ["subject", { subject: 7 }, "invalid_input"],
    ["priority", { subject: "x", priority: 5 }, "invalid_input"],
    ["blockedby", { subject: "x", blockedby: ["1"] }, "invalid_input"],
    ["_tasks", { subject: "x", metadata: { _tasks: {} } }, "invalid_input"],
    ["JSON", { subject: "x", metadata: { when: new Date() } }, "invalid_input"],
    ["../1", { subject: "x", blockedBy: ["../1"] }, "invalid_input"],
    ["#1", { subject: "x", blockedBy: [1] }, "task_not_found"],
    ["2,000", { subject: "x".repeat(2001) }, "limit_exceeded"],
    ["1 MB", { subject: "x", description: "é".repeat(600_000) }, "limit_exceeded"],
    ["32", { subject: "x", metadata: nested(33) }, "limit_exceeded"],
  ])("bad input is refused, naming %s, and changes nothing", async (mention, input, code) => {
    const { list } = await start();
    await expectRefusal(list.create(input as NewTask), code, mention);
    expect((await list.history()).total).toBe(0);
    expect((await list.create({ subject: "😀".repeat(2000), metadata: nested(32) })).id).toBe("1");
  });

  test("a task at its size limit can still be claimed, released and completed", async () => {
    const { list } = await start();
    await list.create({ subject: "x", description: "d".repeat(limits.taskBytes - 1) });
    await expectRefusal(list.note(1, "more"), "limit_exceeded");
    await list.claim(1);
    await list.release(1);
    await list.claim(1);
    expect((await list.complete(1, { result: "Done" })).task.result).toBe("Done");
  });

  test("a refused update keeps none of its changes", async () => {
    const { list } = await start();
    await seed(list, "A", "B");
    const before = await list.list();
    const changes = { subject: "Z", note: "n", addBlockedBy: [2], status: "completed" as const };
    await expectRefusal(list.update(1, changes), "blocked");
    await expectRefusal(
      list.plan([
        { subject: "C", blockedBy: [1] },
        { subject: "D", blockedBy: [9] },
      ]),
      "task_not_found",
    );
    expect(await list.list()).toEqual(before);
  });

  test("archived tasks can be shown, listed and restored", async () => {
    const { list } = await start();
    await seed(list, "A", "B");
    await list.complete(1, { result: "kept" });
    expect(await list.archive()).toEqual(["1"]);
    expect(getIds(await list.list())).toEqual(["2"]);
    expect(await list.get(1)).toMatchObject({ archived: true, result: "kept" });
    await expectRefusal(list.note(1, "late"), "task_archived");
    expect(await list.reset()).toEqual(["2"]);
    expect(getIds(await list.list({ archived: true }))).toEqual(["1", "2"]);
    expect(await list.claim()).toBeUndefined();
    expect(await list.restore(2)).not.toHaveProperty("archived");
    expect(getIds(await list.ready())).toEqual(["2"]);
  });

  test("the history says when, who and what, and keeps a deleted task", async () => {
    const { list, join } = await start();
    await seed(list, "A", "B");
    const bob = await join("bob");
    await bob.claim(1);
    await bob.update(1, { subject: "A2" });
    await bob.note(1, "halfway");
    await bob.complete(1);
    await list.delete(1);
    const { entries } = await list.history({ taskId: 1 });
    expect(entries.map(({ agent, action }) => `${agent} ${action}`)).toEqual([
      "alice created",
      "bob claimed",
      "bob updated",
      "bob noted",
      "bob completed",
      "alice deleted",
    ]);
    expect(entries[2]?.changes).toEqual({ subject: { from: "A", to: "A2" } });
    expect(entries[5]?.task?.notes).toMatchObject([{ text: "halfway", author: "bob" }]);
    expect(await list.history({ limit: 2 })).toEqual({ entries: entries.slice(4), total: 7 });
  });

  test("a purge leaves the task's text nowhere", async () => {
    const { list, join } = await start();
    await list.create({ subject: "secret", description: "secret", owner: "bob" });
    await list.update(1, { description: "gone", note: "secret" });
    await list.delete(1, { purge: true });
    expect(JSON.stringify(await list.dump())).not.toContain("secret");
    expect((await list.history()).entries.map(({ action }) => action)).toEqual([
      "created",
      "updated",
      "deleted",
    ]);
    expect(await (await join("bob")).inbox()).toEqual([]);
  });

  test("a purge finds short, clipped and edited quotes in any field of a job", async () => {
    const { list } = await start();
    const commit = "ab12".repeat(10);
    await list.plan([
      { key: "parent", subject: "Parent" },
      { subject: "workspace", description: commit, parent: "parent" },
    ]);
    for (const result of ["The token is s3cret-12345", "key-s3cret", "s3cret", "Edited"])
      await list.update(2, { result });
    await list.complete(2);
    await list.claim(1);
    const names = { phase: "workspace", attempt: 1, any: [commit, "/src/workspace", "Edited"] };
    const quotes = ["Saw: The token is s3cret-1…", "TOKEN=key-s3cret", "* #2 gave s3cret"];
    const others = "#2 is done\n#22 Edited\nThe token is elsewhere…";
    const job = { ...names, nested: { quotes } };
    await list.saveJob(1, { job, status: "completed", result: [...quotes, others].join("\n") });
    await list.delete(2, { purge: true });
    const purged = ["Saw: [purged]", "TOKEN=[purged]", "* #2 gave [purged]"];
    expect(await list.get(1)).toMatchObject({
      result: [...purged, others].join("\n"),
      job: { ...names, nested: { quotes: purged } },
    });
    expect(JSON.stringify(await list.dump())).not.toContain("s3cret");
  });

  test("a task that is already deleted can still be purged", async () => {
    const { list } = await start();
    await seed(list, "secret", "Stays");
    await list.delete(1);
    expect(await list.delete(1, { purge: true })).toEqual({ unblocked: [] });
    expect(JSON.stringify(await list.dump())).not.toContain("secret");
    await expectRefusal(list.delete(3, { purge: true }), "task_not_found");
    expect((await list.create({ subject: "Next" })).id).toBe("3");
    expect(getIds(await list.list())).toEqual(["2", "3"]);
  });

  test("a listing filters, searches, pages and gives the true total", async () => {
    const { list } = await start();
    await list.plan([
      { subject: "Fix Login", labels: ["bug"] },
      { subject: "B", description: "the LOGIN page", owner: "bob" },
      { subject: "Cafe\u0301" },
      { subject: "D" },
    ]);
    await list.complete(1, { result: "a stale cookie" });
    await list.update(4, { status: "in_progress", note: "see login" });
    const found = async (query: object): Promise<string> => getIds(await list.list(query)).join();
    expect(await found({ search: "login" })).toBe("1,2,4");
    expect(await found({ search: "cookie fix" })).toBe("1");
    expect(await found({ search: "CAFÉ" })).toBe("3");
    expect(await found({ label: "bug" })).toBe("1");
    expect(await found({ owner: "bob" })).toBe("2");
    expect(await found({ status: "pending" })).toBe("2,3");
    expect(await found({ unfinishedFirst: true })).toBe("4,2,3,1");
    expect(await list.list({ offset: 1, limit: 1 })).toMatchObject({
      tasks: [{ id: "2" }],
      total: 4,
    });
  });

  test("two lists do not touch each other", async () => {
    const [{ list: one }, { list: other }] = [await start(), await start()];
    await seed(one, "Mine");
    await seed(other, "Theirs");
    await other.update(1, { subject: "Changed" });
    expect((await one.list()).tasks).toMatchObject([{ subject: "Mine" }]);
  });
}
