import fs, { existsSync, readFileSync, rmSync, statSync, utimesSync, writeFileSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { expect, onTestFinished, test, vi } from "vitest";
import { chooseRows } from "../src/index.js";
import { scratchList } from "./support/programs.js";

/** A list long enough to be cached, and a way to look at it as a new one-shot command would. */
async function cachedList() {
  const opened = await scratchList();
  await opened.list.import(
    Array.from({ length: 400 }, (_, key) => ({
      key,
      subject: `secret ${key}`,
      status: key % 5 === 0 ? "completed" : "pending",
      ...(key % 10 === 0 && { completedAt: new Date(2020, 0, 400 - key).toISOString() }),
      priority: key % 4,
      blockedBy: key % 3 === 2 ? [key - 2] : [],
      ...(key % 7 === 6 && { parent: key - 3, labels: ["x"], notes: [{ text: "needle" }] }),
      ...(key % 50 === 1 && { hold: "wait" }),
      ...(key % 50 === 2 && { metadata: { _internal: true } }),
      ...(key % 50 === 3 && { owner: "bob" }),
    })),
  );
  const once = async (look) => {
    const { list } = await scratchList({ dir: opened.dir, oneShot: true });
    return look(list).finally(() => list.close());
  };
  // A file that has only just been written is left out of the cache, and the history comes last.
  const written = statSync(opened.file(".history.jsonl")).ctimeMs;
  await expect.poll(() => Date.now() - written).toBeGreaterThan(100);
  const isCached = async () =>
    (await once((list) => list.ready())) && existsSync(opened.file(".cache.json"));
  await expect.poll(isCached).toBe(true);
  return { ...opened, once };
}

const everything = async (list) => [
  await list.counts(),
  await list.ready(),
  await list.overview(),
  await list.list({ label: "x", search: "needle" }),
  await list.list(),
  await list.dump(),
  await list.doctor(),
];

test("a cached list reads exactly as the files do, after our writes and another program's", async () => {
  const { list, file, once } = await cachedList();
  expect(await once(everything)).toEqual(await everything(list));

  await list.complete((await list.claim()).id);
  // In place, at the same size and with the old mtime.
  const { atime, mtime } = statSync(file("10.json"));
  writeFileSync(
    file("10.json"),
    readFileSync(file("10.json"), "utf8").replace('"priority": 1', '"priority": 4'),
  );
  utimesSync(file("10.json"), atime, mtime);
  rmSync(file("20.json"));
  writeFileSync(file("30.json"), "{");
  expect(await once((each) => each.ready({ limit: 3 }))).toEqual(await list.ready({ limit: 3 }));
  expect(await once(everything)).toEqual(await everything(list));
});

test.each(["", "null", '{"1":[0,', "[]"])("a cache that holds %j is ignored", async (text) => {
  const { list, file, once } = await cachedList();
  writeFileSync(file(".cache.json"), text);
  expect(await once((each) => each.ready())).toEqual(await list.ready());
});

test.each([
  ["a null task", (row) => row.splice(1, 1, null)],
  ["a field of the wrong type", (row) => Object.assign(row[1], { blockedBy: 7 })],
  ["another subject", (row) => Object.assign(row[1], { subject: "secret x" })],
])("a cache that was edited to hold %s is ignored", async (_, edit) => {
  const { list, file, once } = await cachedList();
  const cache = JSON.parse(readFileSync(file(".cache.json"), "utf8"));
  edit(cache.rows[1]);
  writeFileSync(file(".cache.json"), JSON.stringify(cache));
  expect(await once((each) => each.list())).toEqual(await list.list());
});

test("the text of a purged or removed task does not stay in the cache", async () => {
  const { list, file, once } = await cachedList();
  const readCache = async () =>
    (await once((each) => each.ready())) && readFileSync(file(".cache.json"), "utf8");
  expect(await readCache()).toContain('"secret 9"');
  rmSync(file("10.json"));
  expect(await readCache()).not.toContain('"secret 9"');
  await list.delete(11, { purge: true });
  expect(existsSync(file(".cache.json"))).toBe(false);
});

test("an overview opens few files, and agrees with the whole list", async () => {
  const { list, file, once } = await cachedList();
  const reads = vi.spyOn(fs, "readFileSync");
  syncBuiltinESMExports();
  onTestFinished(() => syncBuiltinESMExports(reads.mockRestore()));
  const overview = await once((each) => each.overview({ rows: 3 }));
  const opened = reads.mock.calls.filter(([file]) => /\d\.json$/.test(String(file)));
  expect(reads).toHaveBeenCalledWith(file(".cache.json"));
  expect(opened).toEqual([]);

  const { tasks } = await list.list();
  expect(overview).toMatchObject({
    ...chooseRows(tasks, { rows: 3 }),
    counts: await list.counts(),
    taken: tasks.filter(({ owner }) => owner === "bob"),
    lastCompleted: [{ id: "1" }, { id: "11" }, { id: "21" }],
  });
});
