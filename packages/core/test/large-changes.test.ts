import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import lockfile from "proper-lockfile";
import { expect, onTestFinished, test, vi } from "vitest";
import { FileReader } from "../src/file-store/file-reader.js";
import { interceptWrites } from "./support/faults.mjs";
import { scratchList, startProgram } from "./support/programs.js";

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

test("another program's edit after the list was read does not make it start again", async () => {
  const { list, file, stored } = await hubList();
  let edits = 0;
  const restore = interceptWrites((name, [target]) => {
    if (name !== "writeFileSync" || !target.includes("many~")) return;
    writeFileSync(file("200.json"), JSON.stringify({ ...stored(200), subject: `Edit ${++edits}` }));
  });
  const passes = vi.spyOn(FileReader.prototype, "changesOf");
  onTestFinished(() => passes.mockRestore());
  await list.archive().finally(restore);
  expect(passes).toHaveBeenCalledTimes(1);
  expect(stored(200)).toMatchObject({ subject: "Edit 1", blockedBy: [] });
});

test("a task that another program gives away during a large release stays as that program left it", async () => {
  const { list, file } = await scratchList();
  const started = { subject: "Task", status: "in_progress", owner: "bob" };
  await list.import(Array(size).fill(started));
  const restore = interceptWrites((name, [, to]) => {
    if (name !== "renameSync" || !to.endsWith(".intent")) return;
    writeFileSync(file("200.json"), JSON.stringify({ ...started, owner: "carol" }));
  });
  await list.releaseAll("bob").finally(restore);
  expect(await list.get(199)).toMatchObject({ stage: "ready" });
  expect(await list.get(200)).toMatchObject({ status: "in_progress", owner: "carol" });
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
