import { expect, test } from "vitest";
import { Fixture } from "./server.js";

const fixture = new Fixture({
  fsync: "off",
  standard_conforming_strings: "off",
  timezone: "Asia/Kathmandu",
});

const awkward = "nul \u0000 high \ud800 low \udc00 \\u0000 ' \" {,} \\ NULL 😀";

test("any text, and the order of metadata keys, come back as written", async () => {
  const owner = "agent \ud800 '{\"";
  const [alice, other] = [await fixture.join("alice"), await fixture.join(owner)];
  const metadata = { zebra: 1, [awkward]: awkward, a: { z: 1e21, b: [0.1, null] } };
  const content = { subject: awkward, description: awkward, labels: ["NULL", owner] };
  await alice.create({ ...content, metadata, owner });
  await alice.note(1, awkward);

  expect(await other.inbox()).toMatchObject([{ description: awkward }]);
  const task = await other.claim({ label: owner });
  expect(task).toMatchObject({ ...content, notes: [{ text: awkward }] });
  expect(JSON.stringify(task?.metadata)).toBe(JSON.stringify(metadata));
  expect((await other.history()).entries[1]).toMatchObject({ note: awkward });
  expect(await alice.releaseAll(owner)).toHaveLength(1);
});

test("an edge that was loaded with one end missing still frees its task", async () => {
  const list = await fixture.join("alice");
  const task = { description: "", status: "pending" as const, priority: 2, labels: [], notes: [] };
  const tasks = [[], ["1"]].map((blockedBy, at) => {
    return { ...task, id: `${at + 1}`, subject: "Task", blockedBy, blocks: [], subtasks: [] };
  });
  await list.load({ highestId: 2, tasks, history: [] });
  await list.complete((await list.claim())?.id ?? "");
  expect(await list.claim()).toMatchObject({ id: "2" });
});

test("the longest lease is kept", async () => {
  const list = await fixture.join("alice");
  await list.create({ subject: "For ever" });
  expect(await list.claim({ leaseMs: 1e14 })).toMatchObject({ stage: "in_progress" });
});

test("a purge leaves the text in no table", async () => {
  const list = await fixture.join("alice");
  await list.create({ subject: "Key s3cret", owner: "bob" });
  await list.note(1, "Again s3cret");
  await list.delete(1, { purge: true });
  const rows = ["tasks", "history", "messages"].map((table) =>
    fixture.server.sql(`select * from tasks.${table}`),
  );
  expect(rows.join()).not.toContain("s3cret");
});

test("a damaged row is named, still blocks, and stops nothing else", async () => {
  const list = await fixture.join("alice", {}, { onWarning: () => {} });
  await list.plan([
    { key: "a", subject: "Damaged" },
    { subject: "Waits", blockedBy: ["a"] },
    { subject: "Free" },
  ]);
  fixture.server.sql(`update tasks.tasks set body = '{' where list = '${fixture.list}' and id = 1`);
  expect(await list.claim()).toMatchObject({ subject: "Free" });
  expect(await list.claim()).toBeUndefined();
  expect((await list.list()).warnings).toEqual([expect.stringContaining("#1 cannot be read")]);
});

test("a completed blocker whose row is damaged blocks again", async () => {
  const list = await fixture.join("alice", {}, { onWarning: () => {} });
  await list.plan([
    { key: "a", subject: "Damaged" },
    { subject: "Waits", blockedBy: ["a"] },
  ]);
  await list.complete(1);
  fixture.server.sql(`update tasks.tasks set body = '{' where list = '${fixture.list}' and id = 1`);
  expect(await list.claim()).toBeUndefined();
  expect(await list.get(2)).toMatchObject({ stage: "blocked" });
  const { total } = await list.history();
  expect(await list.claim()).toBeUndefined();
  expect((await list.history()).total).toBe(total);
});

test("a completion sees what others did after the claim", async () => {
  const [alice, bob] = [await fixture.join("alice"), await fixture.join("bob")];
  await alice.plan([
    { key: "a", subject: "Blocker" },
    { subject: "Task", blockedBy: ["a"] },
  ]);
  await alice.complete(1);
  await alice.claim(2);
  await bob.update(1, { status: "pending" });
  await expect(alice.complete(2)).rejects.toMatchObject({ code: "blocked" });
});
