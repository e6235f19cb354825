import { execFileSync } from "node:child_process";
import { rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { Repository } from "../src/index.js";

async function openLocked() {
  const cwd = scratchFolder();
  execFileSync("git", ["init", "--quiet"], { cwd });
  const lock = path.join(cwd, ".git", "config.lock");
  writeFileSync(lock, "");
  return { repository: await Repository.open(cwd), lock };
}

test("a change to the config waits for another process's", async () => {
  const { repository, lock } = await openLocked();
  await Promise.all([repository.setConfig("tasks.key", "1"), delay(500).then(() => rmSync(lock))]);
  expect(await repository.getConfig("tasks.key")).toBe("1");
});

test("two can remove the same key at once", async () => {
  const { repository, lock } = await openLocked();
  rmSync(lock);
  await repository.setConfig("tasks.key", "1");
  await Promise.all([1, 2].map(() => repository.setConfig("tasks.key", undefined)));
  expect(await repository.getConfig("tasks.key")).toBeUndefined();
});

test("a lock that stays is reported", async () => {
  const { repository } = await openLocked();
  await expect(repository.setConfig("tasks.key", "1")).rejects.toThrow("git config failed");
});
