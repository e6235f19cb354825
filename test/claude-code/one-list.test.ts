import { execFile } from "node:child_process";
import { existsSync, readdirSync, writeFileSync } from "node:fs";
import path from "node:path";
import { promisify } from "node:util";
import { openTaskList } from "@tasks/core";
import { missingForClaudeCode, runClaudeCode } from "@tasks/test-support/claude-code";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { create, get, listAll, update } from "./client-steps.js";

beforeEach((context) => skipIfMissing(context, missingForClaudeCode()));

async function sharedList() {
  const home = scratchFolder();
  const options = { env: { HOME: home }, list: "demo", agent: "ann" };
  const list = await openTaskList({ ...options, shareWithClaudeCode: true });
  onTestFinished(() => list.close());
  const play = async (steps) => (await runClaudeCode({ home, list: "demo", steps })).results;
  return { home, list, play };
}

test("the client and our processes write to one list at once, and nothing is lost", async () => {
  const { home, list, play } = await sharedList();
  const contested = await list.create({ subject: "Contested", priority: 0, labels: ["hot"] });
  const stop = path.join(home, "stop");
  const writer = path.join(import.meta.dirname, "writer.mjs");
  const writers = ["a", "b"].map((name) =>
    promisify(execFile)(process.execPath, [writer, name, contested.id, stop], {
      env: { HOME: home },
    }),
  );
  const rounds = Array.from({ length: 30 }, (_, round) => round);
  const authors = async () => new Set((await list.get(contested.id)).notes.map((n) => n.author));
  const results = await play([
    async () => void (await expect.poll(authors).toEqual(new Set(["a", "b"]))),
    ...rounds.flatMap((round) => [
      create(`client ${round}`),
      update(contested.id, { metadata: { [`client${round}`]: round } }),
    ]),
  ]).finally(() => writeFileSync(stop, ""));
  const ours = (await Promise.all(writers)).flatMap(({ stdout }) => stdout.trim().split("\n"));

  expect(results.filter(({ isError }) => isError)).toEqual([]);
  const theirs = results.flatMap(({ text }) => {
    const [, id, subject] = /^Task #(\d+) created successfully: (.+)/.exec(text) ?? [];
    return id ? `${id} ${subject}` : [];
  });
  expect(theirs).toHaveLength(rounds.length);
  const { tasks } = await list.list();
  expect(tasks.map(({ id, subject }) => `${id} ${subject}`).sort()).toEqual(
    [`${contested.id} Contested`, ...ours, ...theirs].sort(),
  );
  const [first, last] = [theirs[0], theirs.at(-1)].map((line) => Number.parseInt(line, 10));
  expect(last - first, "our ids fall between the client's").toBeGreaterThan(rounds.length);

  const { notes, metadata, priority, labels } = await list.get(contested.id);
  expect(notes.map(({ text }) => text).sort()).toEqual(ours.sort());
  expect(metadata).toEqual(Object.fromEntries(rounds.map((round) => [`client${round}`, round])));
  expect({ priority, labels }).toEqual({ priority: 0, labels: ["hot"] });
  expect(await list.doctor()).toEqual([]);
});

test("the client reads every kind of task we write, and keeps our fields when it edits", async () => {
  const { list, play } = await sharedList();
  const [bare, , child, claimed, done] = await list.plan([
    { key: "bare", subject: "Bare" },
    { key: "parent", subject: '设计 🚀 "quoted"', hold: "Waiting", blockedBy: ["bare"] },
    { subject: "Child", parent: "parent", metadata: { deep: { list: [1, null] } }, owner: "bob" },
    { subject: "Claimed", activeForm: "Claiming", priority: 4, labels: ["x"] },
    { subject: "Done", description: "line\r\nbreak" },
  ]);
  await list.claim({ id: claimed.id, leaseMs: 3_600_000 });
  await list.complete(done.id, { result: "It works", note: "Checked" });
  await list.update(bare.id, { owner: "", metadata: { gone: null } });
  await list.note(child.id, "A note");
  await list.import([{ subject: "Imported", importId: "other:1", status: "in_progress" }]);
  const { tasks: before } = await list.list();

  const [listed] = await play([
    listAll,
    ...before.map(({ id }) => update(id, { description: "Edited" })),
  ]);

  const heads = listed.text.split("\n").map((line) => /^#\d+ \[\w+\]/.exec(line)?.[0]);
  expect(heads).toEqual(before.map(({ id, status }) => `#${id} [${status}]`));
  const { tasks: after } = await list.list();
  expect(after).toEqual(before.map((task) => ({ ...task, description: "Edited" })));
});

test("an archived blocker does not block there, and its edge outlasts the client's edit", async () => {
  const { list, play } = await sharedList();
  const [done, open, waiting] = await list.plan([
    { key: "done", subject: "Done" },
    { key: "open", subject: "Open" },
    { subject: "Waiting", blockedBy: ["done", "open"] },
  ]);
  await list.complete(done.id, { result: "Three tables" });
  await list.archive();

  const [listed, , created] = await play([
    listAll,
    update(waiting.id, { subject: "Renamed" }),
    create("New"),
  ]);

  expect(listed.text).toContain(`Waiting [blocked by #${open.id}]`);
  expect(created.text).toContain(`#${Number(waiting.id) + 1} created`);
  expect(await list.get(waiting.id)).toMatchObject({
    subject: "Renamed",
    blockedBy: [done.id, open.id],
    blockerResults: expect.arrayContaining([expect.objectContaining({ result: "Three tables" })]),
  });
});

test("a claim stops counting once the client changes its owner or status", async () => {
  const { list, play } = await sharedList();
  const [taken, freed] = await list.plan([{ subject: "Taken" }, { subject: "Freed" }]);
  await list.claim({ id: taken.id, leaseMs: 1 });
  await list.claim(freed.id);
  await expect.poll(async () => (await list.get(taken.id)).stage).toBe("abandoned");

  await play([
    update(taken.id, { owner: "bob" }),
    update(freed.id, { status: "pending", owner: "" }),
  ]);

  expect(await list.get(taken.id)).toMatchObject({ owner: "bob", stage: "in_progress" });
  await expect(list.complete(taken.id)).rejects.toMatchObject({ code: "not_owner" });
  expect(await list.as("cy").claim()).toMatchObject({ id: freed.id, owner: "cy" });
});

test("the guard outlasts reset, is hidden from the client, and returns if it deletes it", async () => {
  const { home, list, play } = await sharedList();
  await list.create({ subject: "Old" });
  await list.reset();
  const { folder } = list.settings;

  const [listed, guard, created] = await play([
    listAll,
    get("1"),
    create("New"),
    update("1", { status: "deleted" }),
  ]);

  expect(listed.text).toBe("No tasks found");
  expect(guard.text).toContain("Keep this list");
  expect(created.text).toContain("#3 created");
  expect(existsSync(path.join(folder, "1.json"))).toBe(false);
  await (await openTaskList({ env: { HOME: home }, list: "demo" })).close();
  expect(readdirSync(folder)).toContain("4.json");
  expect((await list.dump()).tasks.map(({ subject }) => subject)).toEqual(["Old", "New"]);
});
