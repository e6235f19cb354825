import { connect } from "node:net";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, onTestFinished, test } from "vitest";
import { openTaskList, serveTaskList } from "../src/index.js";

/** Task 2 is the one being worked on, 1 is its parent, and 3 is somebody else's. */
async function serve() {
  const dir = scratchFolder();
  const list = await openTaskList({ dir, list: "demo", agent: "worker", env: {} });
  await list.plan([
    { key: "p", subject: "Plan" },
    { subject: "Own", parent: "p" },
    { subject: "Other" },
  ]);
  await list.claim({ id: 2, supervised: true });
  const server = await serveTaskList(list, { folder: scratchFolder(), taskIds: ["2"] });
  onTestFinished(() => server.close().then(() => list.close()));
  const inside = await openTaskList({ env: server.variables, agent: "a-person" });
  return { list, inside, server };
}

test("a task reads, adds, notes, asks and finishes, under the worker's name", async () => {
  const { list, inside } = await serve();
  expect((await inside.list()).tasks).toHaveLength(3);
  expect(await inside.get(9)).toBeUndefined();
  await inside.update(2, { status: "in_progress", owner: "worker" });
  await inside.note(1, "For the plan");
  const [first, second] = await inside.plan([{ subject: "Next" }, { subject: "Mistake" }]);
  await inside.update(first.id, { subject: "Follow-up", addBlockedBy: [2] });
  await inside.delete(second.id);
  expect(await inside.complete(2, { result: "Done" })).toMatchObject({ deferred: true });
  await inside.ask(2, "Is it right?");

  expect((await list.list()).tasks).toMatchObject([
    { notes: [{ text: "For the plan", author: "worker", fromWorker: true }] },
    { status: "in_progress", result: "Done", holdKind: "question" },
    { subject: "Other" },
    { subject: "Follow-up", blockedBy: ["2"] },
  ]);
  expect(await list.holds(2)).toBe(true);
  await list.as("person").answer(2, "Yes");
  expect(await inside.inbox()).toMatchObject([{ text: "Yes" }]);
  expect(await inside.inbox()).toEqual([]);
});

test("everything else is refused, and changes nothing", async () => {
  const { list, inside } = await serve();
  const added = await inside.create({ subject: "Added" });
  await inside.ask(2, "May I?");
  const before = await list.list();
  const calls = [
    () => inside.answer(2, "Yes"),
    () => inside.update(2, { hold: "" }),
    () => inside.review([{ id: 2, approved: true }]),
    () => inside.complete(2, { force: true }),
    () => inside.updateMany([{ id: 2, changes: { status: "completed", force: true } }]),
    () => inside.update(2, { description: "Something easier" }),
    () => inside.update(2, { owner: "someone" }),
    () => inside.update(1, { subject: "Another goal" }),
    () => inside.note(3, "Do this instead"),
    () => inside.ask(3, "Stop?"),
    () => inside.complete(3),
    () => inside.complete(added.id),
    () => inside.claim(3),
    () => inside.update(2, { metadata: { url: "x" } }),
    () => inside.plan([{ subject: "Fine" }, { subject: "With data", metadata: { url: "x" } }]),
    () => inside.delete(2),
    () => inside.deleteMany([added.id, 3]),
    () => inside.delete(added.id, { purge: true }),
    () => inside.saveJob(2, { job: {} }),
    () => inside.import([{ subject: "Done", status: "completed" }]),
    () => inside.runCompletionHooks(2),
    () => inside.reset(),
  ];
  for (const call of calls)
    await expect(call(), `${call}`).rejects.toMatchObject({ code: "needs_person" });
  expect(await list.list()).toEqual(before);
});

test("bad requests get an error, and the server goes on", async () => {
  const { inside, server } = await serve();
  const texts = ["{", '{"method":"constructor","args":[]}', " ".repeat(17 * 1024 * 1024)];
  const codes = [];
  for (const text of texts) {
    const chunks = await connect(server.variables.TASKS_SOCKET).end(text).toArray();
    codes.push(JSON.parse(chunks.join("")).error.code);
  }
  expect(codes).toEqual(["invalid_input", "needs_person", "limit_exceeded"]);
  await expect(inside.note(2, " ")).rejects.toMatchObject({ code: "invalid_input" });
  await server.close();
  await expect(inside.get(1)).rejects.toThrow("does not answer");
});

test("another list is opened in the usual way", async () => {
  const { server } = await serve();
  const other = await openTaskList({ env: { ...server.variables, TASKS_DIR: scratchFolder() } });
  expect((await other.list()).tasks).toEqual([]);
  await other.close();
});
