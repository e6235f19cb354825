import { spawnSync } from "node:child_process";
import {
  closeSync,
  existsSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  renameSync,
} from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { bin, program } from "./program.js";

function findFilesWith(text: string, folder: string): string[] {
  return readdirSync(folder, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map((entry) => path.join(entry.parentPath, entry.name))
    .filter((file) => readFileSync(file, "utf8").includes(text));
}

async function dream(tasks: ReturnType<typeof program>): Promise<void> {
  const { run } = await tasks.json(["run", "--type", "dream"]);
  await tasks.run(["output", "--wait", run.id]);
}

test("a purge reaches the task's runs, its parent's result, the digest and dreams", async () => {
  const tasks = program();
  const list = await tasks.open();
  await list.plan([
    { key: "a", subject: "Parent" },
    { subject: "Rotate s3cret", parent: "a" },
    { subject: "Other" },
  ]);
  await tasks.run(["work", "--run", 'echo "Did $TASK_SUBJECT"']);
  await dream(tasks);
  expect((await list.get(1))?.result).toContain("s3cret");
  expect((await tasks.run(["prime"])).stdout).toContain("s3cret");

  await tasks.run(["delete", "2", "--purge"]);
  expect(findFilesWith("s3cret", tasks.dir)).toEqual([]);
  await dream(tasks);
  expect((await tasks.run(["prime"])).stdout).toMatch(/Earlier work:.*Other/s);
});

test("prime withholds the digest after a purge by another program", async () => {
  const tasks = program();
  const list = await tasks.open();
  await list.plan([{ subject: "Rotate s3cret" }, { subject: "Other" }]);
  await list.complete(1);
  await dream(tasks);
  expect((await tasks.run(["prime"])).stdout).toMatch(/Earlier work:.*s3cret/s);
  await list.delete(1, { purge: true });
  expect((await tasks.run(["prime"])).stdout).not.toContain("s3cret");
});

test("messages that inbox cannot print stay unread", async ({ skip }) => {
  skip(!existsSync("/dev/full"), "this system has no /dev/full");
  const tasks = program();
  await (await tasks.open()).create({ subject: "For Bob", owner: "bob" });
  const full = openSync("/dev/full", "w");
  const argv = ["inbox", "--as", "bob"];
  const { status } = spawnSync(process.execPath, [bin, ...argv], {
    env: tasks.env,
    stdio: ["ignore", full, "ignore"],
  });
  closeSync(full);
  expect(status).toBe(1);
  expect((await tasks.json(argv)).messages).toHaveLength(1);
  expect((await tasks.json(argv)).messages).toHaveLength(0);
});

test("a moved folder is told of its old list, and can adopt it", async () => {
  const tasks = program({ env: { TASKS_LIST: undefined } });
  const [before, cwd] = [path.join(tasks.cwd, "before"), path.join(tasks.cwd, "after")];
  mkdirSync(before);
  await tasks.run(["add", "The plan"], { cwd: before });
  const { current } = await tasks.json(["lists"], { cwd: before });
  renameSync(before, cwd);
  expect((await tasks.run(["list"], { cwd })).stderr).toContain(current);
  expect((await tasks.run(["lists", "--use", "mistyped"], { cwd })).code).toBe(2);
  expect(await tasks.json(["lists", "--use", current], { cwd })).toMatchObject({ current });
  expect(await tasks.run(["list"], { cwd })).toMatchObject({
    stdout: expect.stringContaining("The plan"),
    stderr: "",
  });
});
