import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { expect, test } from "vitest";
import { interceptWrites } from "./support/faults.mjs";
import { interceptedStore, scratchList, startProgram } from "./support/programs.js";

const size = 300;

/** Task 1 is completed and blocks all the others, so archiving it rewrites every one. */
async function hubList() {
  const scratch = await scratchList();
  await scratch.list.import([
    { key: "hub", subject: "Hub", status: "completed" },
    ...Array.from({ length: size }, () => ({ subject: "Waits", blockedBy: ["hub"] })),
  ]);
  const stored = (id) => JSON.parse(readFileSync(scratch.file(`${id}.json`), "utf8"));
  return { ...scratch, stored };
}

async function killedAt(id, dir, call) {
  const kill = `interceptWrites((name, [, to]) => to?.endsWith("/${id}.json") && process.kill(process.pid, "SIGKILL"));`;
  expect(await startProgram(dir, `${kill} await ${call};`).ended).toBe("SIGKILL");
}

test("each file is replaced under its own lock, and no other task's is held meanwhile", async () => {
  const { list, file } = await hubList();
  const others = [];
  const restore = interceptWrites((name, [from, to]) => {
    if (name !== "renameSync" || !from.includes(".staging") || !/\d\.json$/.test(to)) return;
    const held = readdirSync(file("")).filter((each) => each.endsWith(".json.lock"));
    others.push(held.map(file).join() === `${to}.lock` ? "none" : held);
  });
  await list.archive().finally(restore);
  expect(others).toEqual(Array(size).fill("none"));
});

test.each([
  ["rewritten", 200, ""],
  ["archived", 1, ".archive/"],
])(
  "it waits for another program that has a task to be %s, and keeps its edit",
  async (_, id, place) => {
    const { list, file, stored } = await hubList();
    const release = await lockfile.lock(file(`${id}.json`));
    const theirs = { ...stored(id), description: "Theirs" };
    const archiving = list.archive();
    await expect.poll(() => existsSync(file(".intent"))).toBe(true);
    writeFileSync(file(`${id}.json`), JSON.stringify(theirs));
    await release();

    expect(await archiving).toEqual(["1"]);
    expect(stored(place + id)).toMatchObject({ description: "Theirs", blockedBy: [] });
    expect(await list.get(200)).toMatchObject({ blockedBy: ["1"], stage: "ready" });
    expect(readdirSync(file(".staging"))).toEqual([]);
    expect(await list.doctor()).toEqual([]);
  },
);

test("when its writer is killed halfway, the next one finishes it", async () => {
  const { list, dir, file, stored } = await hubList();
  await killedAt(150, dir, "list.delete(1)");
  expect([stored(149).blockedBy, stored(151).blockedBy]).toEqual([[], ["1"]]);
  expect((await list.get(151)).blockedBy).toEqual([]);

  await list.create({ subject: "Next" });
  expect(existsSync(file(".intent"))).toBe(false);
  for (let id = 2; id <= size + 1; id++) expect(stored(id).blockedBy).toEqual([]);
  expect(await list.doctor()).toEqual([]);
});

/** A handle that runs `interfere` each time a change has been decided, before its tasks are locked. */
async function afterEachDecision(folder, interfere) {
  let passes = 0;
  const store = interceptedStore(folder, async (operation, reader) => {
    const decision = await operation(reader);
    if (decision.commit) {
      // The store would otherwise read the tasks that wait for these only after the interference.
      await reader.get(decision.commit.writes.flatMap(({ blocks }) => blocks));
      interfere(++passes);
    }
    return decision;
  });
  return (await scratchList({ store })).list;
}

test("another program that never stops editing does not keep it from ending", async () => {
  const { file, stored } = await hubList();
  let subject = "";
  const harassed = await afterEachDecision(file(""), (pass) => {
    if (pass > 10) throw new Error("It starts again without end");
    subject = `Edit ${pass}`;
    writeFileSync(file("200.json"), JSON.stringify({ ...stored(200), subject }));
  });
  await harassed.archive();
  expect(stored(200)).toMatchObject({ subject, blockedBy: [] });
});

test("a task that is reopened before the commit is not archived", async () => {
  const { list, file } = await scratchList();
  await list.import(Array(size).fill({ subject: "Task", status: "completed" }));
  const harassed = await afterEachDecision(
    file(""),
    (pass) => pass === 1 && writeFileSync(file("5.json"), '{"subject":"Again"}'),
  );
  expect(await harassed.archive()).toHaveLength(size - 1);
  expect((await list.ready()).tasks).toMatchObject([{ id: "5" }]);
});

test("other programs are kept throughout from the one task that it starts", async () => {
  const { list, file } = await scratchList();
  const [, ...others] = await list.plan(Array(size).fill({ subject: "Task" }));
  let wasLocked = null;
  const restore = interceptWrites((name) => {
    if (name.startsWith("fdatasync")) wasLocked ??= existsSync(file("1.json.lock"));
  });
  const addBlocks = others.map(({ id }) => id);
  await list.update(1, { status: "in_progress", addBlocks }).finally(restore);
  expect(wasLocked).toBe(true);
  expect(readdirSync(file(".locks"))).toEqual([]);
});

test.each([
  ["gives away", "in_progress", "carol"],
  ["starts", "pending", "bob"],
])("a task that another program %s during a large release stays so", async (_, status, owner) => {
  const { list, file } = await scratchList();
  await list.import(Array(size).fill({ subject: "Task", status, owner: "bob" }));
  const theirs = { subject: "Task", status: "in_progress", owner };
  const restore = interceptWrites((name, [, to]) => {
    if (name !== "renameSync" || !to.endsWith(".intent")) return;
    writeFileSync(file("200.json"), JSON.stringify(theirs));
  });
  await list.releaseAll("bob").finally(restore);
  expect(await list.get(199)).toMatchObject({ stage: "ready" });
  expect(await list.get(200)).toMatchObject(theirs);
});

test("a dead writer's change waits for a file that another program is writing, and others do not", async () => {
  const { list, dir, file } = await hubList();
  const { id: unrelated } = await list.create({ subject: "Unrelated" });
  await killedAt(150, dir, "list.delete(1)");
  const release = await lockfile.lock(file("200.json"));
  const text = readFileSync(file("200.json"), "utf8");
  writeFileSync(file("200.json"), text.slice(0, 10));
  // Past the age at which a directory that a dead writer may have made is removed.
  await sleep(300);

  await list.note(unrelated, "Goes ahead");
  expect(existsSync(file("200.json.lock"))).toBe(true);
  writeFileSync(file("200.json"), text);
  await release();
  await list.create({ subject: "Next" });
  expect(existsSync(file(".intent"))).toBe(false);
  expect((await list.get(200)).blockedBy).toEqual([]);
});
