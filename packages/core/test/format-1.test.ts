// The fixtures were written by release 0.1.0. Never regenerate them.
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { scratchList } from "./support/programs.js";

function readFixture(name) {
  const text = readFileSync(new URL(`fixtures/${name}.jsonl`, import.meta.url), "utf8");
  return text
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
}

const [{ backup, tasks }] = readFixture("format-1-expected");

test("a format 1 folder opens whole, even with a change left unfinished", async () => {
  const dir = scratchFolder();
  for (const entry of readFixture("format-1-folder")) {
    const target = path.join(dir, "demo", entry.path);
    mkdirSync(path.dirname(target), { recursive: true });
    writeFileSync(target, entry.text);
  }
  const { list, file, warnings } = await scratchList({ dir });
  expect(existsSync(file(".intent"))).toBe(true);
  expect((await list.list()).tasks).toMatchObject(tasks);
  expect(await list.as("bob").inbox()).toMatchObject([{ type: "assigned", taskId: "4" }]);
  expect(await list.dump()).toEqual(backup);
  expect(await list.doctor()).toEqual([]);
  expect((await list.create({ subject: "Next" })).id).toBe("8");
  expect(warnings).toEqual([]);
});

test("a format 1 backup loads whole", async () => {
  const { list } = await scratchList();
  await list.load(backup);
  expect(await list.dump()).toEqual(backup);
});
