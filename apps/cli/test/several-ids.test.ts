import { expect, test } from "vitest";
import { program } from "./program.js";

async function planned() {
  const tasks = program();
  const list = await tasks.open({ agent: "alice" });
  await list.plan([
    { key: "a", subject: "A" },
    { key: "b", subject: "B", blockedBy: ["a"] },
    { subject: "C", blockedBy: ["b"] },
    { subject: "D" },
  ]);
  return { tasks, list };
}

test.for([["update", "-p", "0"], ["done"], ["delete"], ["release"]])(
  "%s changes nothing when one of its ids is unknown",
  async ([command = "", ...options]) => {
    const { tasks, list } = await planned();
    await list.update(1, { owner: "tester" });
    const before = await list.list();
    expect((await tasks.json([command, "1,4,9", ...options])).error.code).toBe("task_not_found");
    expect(await list.list()).toEqual(before);
    expect((await tasks.json([command, "", ...options])).exit).toBe(2);
  },
);

test("ids may be separated by commas or spaces, repeated, and in any order", async () => {
  const { tasks } = await planned();
  expect((await tasks.run(["done", "2", "1,2"])).stdout).toBe(
    "Completed #2 B\nCompleted #1 A\nNow ready: #3\n",
  );
  expect((await tasks.json(["update", "3,4", "--owner", "bob"])).tasks).toMatchObject([
    { id: "3", owner: "bob" },
    { id: "4", owner: "bob" },
  ]);
  expect((await tasks.run(["release", "3,4"])).stdout).toBe("Released #3 C\nReleased #4 D\n");
  expect(await tasks.json(["delete", "3", "4"])).toMatchObject({ deleted: ["3", "4"] });
});

test("someone else's running task is deleted only with --force, which the error names", async () => {
  const { tasks, list } = await planned();
  await list.claim(1);
  expect((await tasks.json(["delete", "1"])).error).toEqual({
    code: "not_owner",
    message: expect.stringContaining("--force"),
  });
  const insideRun = await tasks.json(["done", "1"], { env: { TASKS_INSIDE_RUN: "1" } });
  expect(insideRun.error.message).not.toContain("force");
  expect((await tasks.json(["claim", "1"])).error.message).not.toContain("force");
  expect(await tasks.json(["delete", "1", "--force"])).toMatchObject({ exit: 0, deleted: "1" });
});
