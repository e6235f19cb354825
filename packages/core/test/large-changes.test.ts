import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import lockfile from "proper-lockfile";
import { expect, test } from "vitest";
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
  const kill = `interceptWrites((name, [, to]) => to?.endsWith("/150.json") && process.kill(process.pid, "SIGKILL"));`;
  expect(await startProgram(dir, `${kill} await list.delete(1);`).ended).toBe("SIGKILL");
  expect([stored(149).blockedBy, stored(151).blockedBy]).toEqual([[], ["1"]]);
  expect((await list.get(151)).blockedBy).toEqual([]);

  await list.create({ subject: "Next" });
  expect(existsSync(file(".intent"))).toBe(false);
  for (let id = 2; id <= size + 1; id++) expect(stored(id).blockedBy).toEqual([]);
  expect(await list.doctor()).toEqual([]);
});
