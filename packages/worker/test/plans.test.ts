import { existsSync } from "node:fs";
import path from "node:path";
import type { PlannedTask } from "@tasks/core";
import { scratchFolder } from "@tasks/test-support/scratch";
import { expect, test } from "vitest";
import { project } from "./setting.js";

const write = "echo w > f$TASK_ID";

/** The plans #1 and #2, with the tasks #3 and #4. */
async function twoPlans(more: PlannedTask[] = []) {
  const here = await project(0);
  const { cwd } = here;
  await here.list.plan([
    { key: "dark", subject: "Dark theme", isPlan: true, cwd },
    { key: "export", subject: "Export", isPlan: true, cwd },
    { key: "colours", subject: "Colours", parent: "dark" },
    { key: "writer", subject: "Writer", parent: "export" },
    ...more,
  ]);
  const work: typeof here.work = (executor, options) =>
    here.work(executor, { worktree: undefined, ...options });
  return { ...here, work, branches: () => here.sh("git branch --format='%(refname:short)'") };
}

test("each plan lands on its own branch, and a task in no plan works as before", async () => {
  const here = await twoPlans([{ subject: "Loose" }]);
  const summary = await here.work(write, { concurrency: 2 });
  expect(summary.completed.sort()).toEqual(["1", "2", "3", "4", "5"]);
  expect(here.landed("tasks/1-dark-theme")).toEqual(["f3", "shared.txt"]);
  expect(here.landed("tasks/2-export")).toEqual(["f4", "shared.txt"]);
  expect(here.sh("git status --short")).toBe("?? f5");
  expect(summary.plans).toMatchObject([
    { id: "1", isCompleted: true, branch: "tasks/1-dark-theme", carried: ["3"] },
    { id: "2", isCompleted: true, branch: "tasks/2-export", carried: ["4"] },
  ]);
  expect(here.branches()).toBe("main\ntasks/1-dark-theme\ntasks/2-export");
});

test("a named branch takes everything, and a named plan only its own tasks", async () => {
  const here = await twoPlans();
  expect(await here.work(write, { plan: 2, branch: "int" })).toMatchObject({
    completed: ["4", "2"],
    remaining: [],
  });
  await here.work(write, { branch: "int" });
  expect(here.landed("int")).toEqual(["f3", "f4", "shared.txt"]);
  expect(here.branches()).toBe("int\nmain");
  await expect(here.work(write, { plan: 3 })).rejects.toThrow("#3 is none");
});

test("work waits while its plan's branch is checked out, and other plans go on", async () => {
  const { work, task, sh, cwd, hasSeen, landed } = await twoPlans();
  const interruption = new AbortController();
  const look = `[ $TASK_ID != 3 ] || git -C ${cwd} switch -q tasks/1-dark-theme`;
  const working = work(`${write}; ${look}`, { watch: true, signal: interruption.signal });
  await expect.poll(async () => (await task(2)).status).toBe("completed");
  expect([hasSeen("released"), (await task(3)).status]).toEqual([true, "pending"]);
  sh("git switch -q main");
  await expect.poll(async () => (await task(1)).status).toBe("completed");
  interruption.abort();
  expect(await working).toMatchObject({ failed: [], obstacles: [] });
  expect(landed("tasks/1-dark-theme")).toEqual(["f3", "shared.txt"]);
});

test("a task that waits for another plan starts once that work is in its base", async () => {
  const here = await twoPlans([
    { subject: "Dark export", parent: "export", blockedBy: ["colours"] },
  ]);
  const first = await here.work(write);
  expect(first.obstacles).toMatchObject([{ id: "5" }]);
  expect(first.obstacles[0]?.reason).toContain("tasks/1-dark-theme");
  here.sh("git merge --squash tasks/1-dark-theme; git commit -m Dark");
  expect((await here.work(`test -e f3 && ${write}`)).completed).toEqual(["5", "2"]);
});

test("a plan whose branch is taken is left, and the others go on", async () => {
  const here = await twoPlans();
  const mine = here.sh("git branch tasks/1-dark-theme; git rev-parse HEAD");
  const { completed, obstacles } = await here.work(write);
  expect(completed).toEqual(["4", "2"]);
  expect(obstacles[0]?.reason).toContain("was not made for this plan");
  expect(here.git("rev-parse", "tasks/1-dark-theme")).toBe(mine);
});

test("a worker in another repository leaves a plan, and one in a clone takes it to the remote", async () => {
  const [here, other, folder] = [await project(0), await project(0), scratchFolder()];
  here.sh(`git clone -q --bare . ${folder}/hub; git remote add origin ${folder}/hub`);
  here.sh(`git clone -q ${folder}/hub ${folder}/clone`);
  await here.list.plan([
    { key: "plan", subject: "Export", isPlan: true, cwd: here.cwd },
    { subject: "Writer", parent: "plan" },
  ]);
  const elsewhere = await here.work(write, { cwd: other.cwd });
  expect(elsewhere.obstacles[0]?.reason).toContain("another repository");
  expect(other.sh("git branch")).toBe("* main");

  await here.work(write, { cwd: `${folder}/clone`, remote: "origin" });
  expect(here.sh(`git -C ${folder}/hub branch --format='%(refname:short)'`)).toBe(
    "main\ntasks/1-export",
  );
  expect(here.sh(`git -C ${folder}/hub show tasks/1-export:f2`)).toBe("w");
});

test("plans share the limit on checks", async () => {
  const here = await twoPlans();
  const busy = path.join(scratchFolder(), "busy");
  const check = `mkdir ${busy} || touch ${busy}-twice; sleep 0.3; rmdir ${busy}`;
  const { completed } = await here.work(write, { concurrency: 2, checkJobs: 1, check });
  expect(completed).toHaveLength(4);
  expect(existsSync(`${busy}-twice`)).toBe(false);
});

test("a task that an executor adds joins its plan", async () => {
  const here = await twoPlans();
  await here.work(async ({ id }, { list }) => {
    if (id !== "3") return;
    await list.create({ subject: "Contrast" });
    await expect(list.create({ subject: "More", isPlan: true })).rejects.toThrow("cannot be part");
  });
  expect(await here.task(5)).toMatchObject({ parent: "1", plan: "1", status: "completed" });
  expect((await here.task(3)).status).toBe("completed");
});
