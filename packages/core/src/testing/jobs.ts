import { currentProcess } from "@tasks/process";
import { expect, test } from "vitest";
import { expectRefusal, type Harness, seed } from "./harness.js";

const job = { phase: "execute", attempt: 1, head: "abc" };
const run = { run: "b12345678", process: currentProcess() };

export function jobBehaviour(start: Harness): void {
  test("a job is stored with the status, and only by the handle that holds the claim", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    await list.claim({ supervised: true });
    const bob = await join("bob");
    await expectRefusal(bob.saveJob(1, { job }), "not_owner");
    await list.saveJob(1, { job, status: "pending", hold: "It failed", holdKind: "failed" });
    expect(await bob.get(1)).toMatchObject({ job, stage: "on_hold", attention: "failed" });
    await expectRefusal(list.saveJob(1, { job }), "not_owner");

    await bob.update(1, { hold: "Not now" });
    expect((await bob.get(1))?.attention).toBe("hold");
    await bob.update(1, { hold: "" });
    await bob.claim(1);
    const usage = { inputTokens: 3, outputTokens: 1 };
    await bob.saveJob(1, { job: { ...job, commit: "def", usage }, status: "completed" });
    expect(await list.get(1)).toMatchObject({ status: "completed", commit: "def", usage });
    expect((await list.dump()).tasks[0]?.job).toMatchObject({ commit: "def" });
  });

  test("a supervised agent's requests are recorded, and leave the claim in place", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    await list.claim({ supervised: true });
    const agent = await join("alice", { asAgent: true });
    expect(await agent.update(1, { status: "pending", owner: "" })).toMatchObject({
      deferred: true,
      task: { status: "in_progress", claim: { report: "released" } },
    });
    expect((await agent.complete(1)).task.claim?.report).toBe("completed");
    expect((await list.saveJob(1, { job, run })).task.claim?.report).toBeUndefined();
  });

  test("taking a supervised task over does not let its run complete it", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    await list.claim({ supervised: true });
    await list.saveJob(1, { job, run });
    const other = await join("other");
    await other.update(1, { status: "in_progress", owner: "other" });
    await expectRefusal(other.complete(1), "blocked", "unchecked");
    await other.release(1);
    await expectRefusal(other.complete(1), "blocked", "unchecked");
    expect((await other.complete(1, { force: true })).task.status).toBe("completed");
  });

  test("bad input to any method is refused, and damages no task", async () => {
    const { list } = await start();
    await seed(list, "A");
    await list.claim(1);
    const bad = 42 as never;
    for (const call of [
      () => list.linkRun(1, { run: bad }),
      () => list.saveJob(1, { job: { ...job, attempt: Number.NaN } }),
      () => list.runCompletionHooks(1, { cwd: bad }),
      () => list.inbox({ limit: -1 }),
      () => list.delete(1, { purge: bad }),
      () => list.doctor({ fix: bad }),
      () => list.import([], { dryRun: bad }),
      async () => list.as("bob", { leaseMs: Number.NaN }),
    ]) {
      await expectRefusal(call(), "invalid_input");
    }
    expect(await list.get(1)).toMatchObject({ stage: "in_progress" });
  });

  test("a message stays unread until it has been delivered", async () => {
    const { list, join } = await start();
    const bob = await join("bob");
    await seed(list, "A");
    await bob.claim(1);
    await list.note(1, "First");
    const fail = (): Promise<void> => Promise.reject(new Error("The pipe is closed"));
    await expect(bob.inbox({ deliver: fail })).rejects.toThrow("The pipe is closed");
    // A newer message that arrives during the delivery is not deleted with the older one.
    expect(await bob.inbox({ deliver: () => list.note(1, "Second") })).toMatchObject([
      { text: "alice: First" },
    ]);
    expect(await bob.inbox()).toMatchObject([{ text: expect.stringContaining("Second") }]);
    expect(await bob.inbox()).toEqual([]);
  });

  test.each(["at once", "after a delete"])(
    "a purge %s removes what ancestors quote",
    async (when) => {
      const { list } = await start();
      await list.plan([
        { key: "top", subject: "Top" },
        { key: "parent", subject: "Parent", parent: "top" },
        { subject: "Key s3cret", parent: "parent" },
        { subject: "Other", parent: "parent" },
      ]);
      await list.complete(3, { result: "Used\ns3cret" });
      await list.complete(4);
      const quoting = "Done.\n#3 Key s3cret: Used\ns3cret\n#4 Other";
      await list.claim(2);
      const withResult = { ...job, result: quoting };
      await list.saveJob(2, { job: withResult, status: "completed", result: quoting });
      await list.complete(1, { result: `Done.\n#2 Parent: ${quoting}` });
      await list.archive();
      if (when !== "at once") await list.delete(3);
      expect(await list.countPurges()).toBe(0);
      await list.delete(3, { purge: true });
      expect(await list.countPurges()).toBeGreaterThan(0);
      expect(JSON.stringify(await list.dump())).not.toContain("s3cret");
      expect((await list.get(1))?.result).toBe("Done.\n#2 Parent: Done.\n#4 Other");
    },
  );

  test.each(["at once", "after a delete"])(
    "a purge %s removes what a dependent's run printed of the task",
    async (when) => {
      const { list } = await start();
      await list.plan([
        { key: "first", subject: "workspace" },
        { subject: "Dependent", blockedBy: ["first"] },
      ]);
      const result = 'The key is "s3cret"';
      await list.complete(1, { result });
      await list.claim(2);
      const output = `Got ${JSON.stringify(result)}`;
      const failed = { ...job, phase: "workspace", failure: { output } };
      await list.saveJob(2, { job: failed });
      await list.update(2, { note: `Failed: ${result}` });
      if (when !== "at once") await list.delete(1);
      await list.delete(1, { purge: true });
      expect(JSON.stringify(await list.dump())).not.toContain("s3cret");
      expect(await list.get(2)).toMatchObject({
        notes: [{ text: "Failed: [purged]" }],
        job: { phase: "workspace", failure: { output: 'Got "[purged]"' } },
      });
    },
  );

  test("a purge reaches holds, verdicts and unread messages, and lifts no hold", async () => {
    const { list, join } = await start();
    const secret = "The key is s3cret";
    const dependents = ["Held", "Once held", "Rejected", "Started"];
    await list.plan([
      { key: "first", subject: "First" },
      ...dependents.map((subject) => ({ subject, blockedBy: ["first"] })),
    ]);
    await list.complete(1, { result: secret });
    await list.update(2, { hold: `#1 ${secret}` });
    await list.update(3, { hold: `Ask whether: ${secret}` });
    await list.update(3, { hold: "" });
    await list.claim(4);
    await list.saveJob(4, { job, status: "pending", hold: "Review it", holdKind: "review" });
    await list.review([{ id: 4, approved: false, reason: `Do not print: ${secret}` }]);
    const bob = await join("bob");
    await bob.claim(5);
    await list.note(5, `Note that: ${secret}`);

    await list.delete(1, { purge: true });
    expect(await bob.inbox()).toMatchObject([
      { text: expect.stringContaining("Note that: [purged]") },
    ]);
    expect(JSON.stringify(await list.dump())).not.toContain("s3cret");
    expect(await list.get(2)).toMatchObject({ stage: "on_hold", hold: "[purged]" });
  });

  test("a purge reaches unread answers and the caller's inbox, and spares other history", async () => {
    const { list, join } = await start();
    const secret = "The key is s3cret";
    await list.plan([
      { key: "first", subject: "First" },
      ...["Asks", "Mine", "Other"].map((subject) => ({ subject, blockedBy: ["first"] })),
    ]);
    await list.complete(1, { result: secret });
    const bob = await join("bob");
    await bob.ask(2, "Which key?");
    await list.answer(2, `Use this one. ${secret}`);
    await list.claim(3);
    await bob.note(3, `Note that: ${secret}`);
    await list.update(4, { hold: "Wait for the vendor" });
    await list.update(4, { hold: "", note: "They have replied" });
    const getHistory = async (): Promise<unknown> =>
      (await list.dump()).history.filter(({ taskId }) => taskId === "4");
    const before = await getHistory();

    await list.delete(1, { purge: true });
    expect.soft(await bob.inbox()).toMatchObject([{ text: "Use this one. [purged]" }]);
    expect.soft(await list.inbox()).toMatchObject([{ text: expect.stringContaining("[purged]") }]);
    expect.soft(await getHistory()).toEqual(before);
  });

  test("a purge reaches the notes of a dependent that was deleted", async () => {
    const { list } = await start();
    await list.create({ subject: "The key is s3cret" });
    await list.create({ subject: "Next", blockedBy: [1] });
    await list.note(2, "The key is s3cret");
    for (const id of [1, 2]) await list.delete(id);
    await list.delete(1, { purge: true });
    expect(JSON.stringify(await list.dump())).not.toContain("s3cret");
  });

  test("a hold must give a reason", async () => {
    const { list } = await start();
    await list.create({ subject: "A", hold: "Later" });
    await expectRefusal(list.update(1, { hold: " \n" }), "invalid_input");
    await expectRefusal(list.create({ subject: "B", hold: " " }), "invalid_input");
    expect((await list.get(1))?.hold).toBe("Later");
  });

  test("labels that are set inside a worker's run are marked, for as long as they stay", async () => {
    const { list, join } = await start();
    await list.create({ subject: "A", labels: ["mine"] });
    const agent = await join("agent", { env: { TASKS_INSIDE_RUN: "1" } });
    await agent.update(1, { addLabels: ["docs", "mine"] });
    await agent.create({ subject: "B", labels: ["docs"] });
    expect((await list.list()).tasks).toMatchObject([
      { runLabels: ["docs"] },
      { runLabels: ["docs"] },
    ]);
    await list.update(1, { removeLabels: ["docs"] });
    await list.update(1, { addLabels: ["docs"] });
    expect((await list.get(1))?.runLabels).toBeUndefined();
  });

  test("a refusal carries its facts", async () => {
    const { list, join } = await start();
    await list.plan([{ subject: "A" }, { subject: "B", blockedBy: [], key: "b" }]);
    await list.update(2, { addBlockedBy: [1] });
    await list.claim(1);
    const bob = await join("bob");
    await expect(bob.claim(1)).rejects.toMatchObject({ details: { taskId: "1", owner: "alice" } });
    await expect(bob.complete(2)).rejects.toMatchObject({ details: { waitingFor: ["1"] } });
  });

  test("only a person answers a question, and the answer reaches the asker", async () => {
    const { list, join } = await start();
    await seed(list, "A");
    await expectRefusal(list.answer(1, "Yes"), "not_waiting");
    const agent = await join("agent", { asAgent: true });
    await agent.claim(1);
    expect(await agent.ask(1, "Which port?")).toMatchObject({ attention: "question" });
    await expectRefusal(agent.answer(1, "80"), "needs_person");
    await expectRefusal(agent.update(1, { hold: "" }), "needs_person");
    await expectRefusal(agent.complete(1), "needs_person");
    await expectRefusal(agent.delete(1, { force: true }), "needs_person");
    expect((await list.answer(1, "8080")).hold).toBeUndefined();
    expect(await agent.inbox()).toMatchObject([{ type: "answered", text: "8080" }]);
    await list.note(1, "Use TLS");
    const text = expect.stringContaining("alice: Use TLS");
    expect(await agent.inbox()).toMatchObject([{ type: "updated", text }]);
  });

  test("a review applies to the work that the person saw", async () => {
    const { list, join } = await start();
    await seed(list, "A", "B");
    await list.claim(1);
    await list.saveJob(1, { job, status: "pending", hold: "Review it", holdKind: "review" });
    const approval = { id: 1, approved: true };
    await expectRefusal(list.complete(1), "blocked", "review");
    await expectRefusal(list.review([{ ...approval, head: "old" }]), "conflict");
    await expectRefusal(list.review([approval, { id: 2, approved: true }]), "not_waiting");
    await expectRefusal(
      (await join("agent", { asAgent: true })).review([approval]),
      "needs_person",
    );
    expect(await list.review([approval])).toMatchObject([
      { stage: "ready", job, verdict: { approved: true, head: "abc", by: "alice" } },
    ]);
  });

  test("a forecast follows inherited blockers, and does not wait for the caller's task", async () => {
    const { list, join } = await start();
    await list.plan([
      { key: "mine", subject: "The caller's" },
      { subject: "Behind the caller", blockedBy: ["mine"] },
      { key: "theirs", subject: "Bob's" },
      { key: "parent", subject: "Parent", blockedBy: ["theirs"] },
      { subject: "Child", parent: "parent" },
      { key: "held", subject: "Held", hold: "Later" },
      { subject: "Child of held", parent: "held" },
      { subject: "Free" },
    ]);
    await list.claim(1);
    await (await join("bob")).claim(3);
    expect(await list.forecast()).toMatchObject({
      attainable: [
        { id: "4", chainLength: 1, isReady: false },
        { id: "5", chainLength: 2, isReady: false },
        { id: "8", chainLength: 1, isReady: true },
      ],
      awaited: ["3"],
      obstacles: [
        { id: "1", kind: "in_progress" },
        { id: "3", kind: "in_progress" },
        { id: "6", kind: "hold" },
      ],
    });
  });
}
