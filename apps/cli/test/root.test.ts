import { chownSync, lstatSync, mkdirSync, readdirSync } from "node:fs";
import path from "node:path";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { planned } from "./work-setting.js";

const owner = 65534;

test("root's runs and workers leave nothing of root's in another user's list", async ({ skip }) => {
  skip(process.geteuid?.() !== 0, "only root can give files away");
  const { json, dir, makeRepository } = await planned([]);
  const own = { env: { TASKS_LIST: "theirs" } };
  const folder = path.join(dir, "theirs");
  mkdirSync(folder, { recursive: true });
  for (const each of [dir, folder]) chownSync(each, owner, owner);
  makeRepository();
  await json(["add", "A task"], own);
  const summary = await json(["work", "--branch", "int", "--run", "echo a > a.txt"], own);
  expect(summary.completed).toHaveLength(1);
  expect((await json(["ps", "--all"], own)).runs).not.toEqual([]);

  const names = readdirSync(folder, { recursive: true }) as string[];
  expect(names.filter((name) => lstatSync(path.join(folder, name)).uid !== owner)).toEqual([]);
});

test("root's first run in another user's home leaves the data folder to that user", async ({
  skip,
}) => {
  skip(process.geteuid?.() !== 0, "only root can give files away");
  const { json } = await planned([]);
  const home = scratchFolder();
  chownSync(home, owner, owner);
  const dir = path.join(home, ".tasks");
  const env = { TASKS_DIR: dir };
  const { run } = await json(["run", "sleep 60"], { env });
  await json(["stop", run.id], { env });
  expect(readdirSync(dir)).toEqual([".root-runs"]);
  expect([dir, path.join(dir, ".root-runs")].map((each) => lstatSync(each).uid)).toEqual([
    owner,
    0,
  ]);
});
