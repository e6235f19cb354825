import { expect, test } from "vitest";
import { bin } from "./program.js";
import { planned } from "./work-setting.js";

const tasksCommand = `node ${bin}`;

test("a person reads a diff, rejects, approves, reverts and cleans up", async () => {
  const { run, json, git, makeRepository } = await planned([{ subject: "Say hello" }]);
  makeRepository();
  const command = "grep -q 'in colour' && printf '\\033[31mhello\\n' > a.txt || echo hello > a.txt";
  const work = ["work", "--review", "--run", command];
  const first = await run(work);
  expect([first.code, first.stdout]).toEqual([
    4,
    expect.stringContaining("tasks diff 1 · tasks approve 1"),
  ]);
  expect((await run(["diff", "1"])).stdout).toContain("+hello\n");
  expect((await run(["diff", "1", "--stat"])).stdout).toContain("1 file, +1 -0");
  expect(await json(["answer", "1", "Yes"])).toMatchObject({
    error: { code: "not_waiting" },
    exit: 1,
  });
  const insideRun = { env: { TASKS_INSIDE_RUN: "1" } };
  expect(await json(["approve", "1"], insideRun)).toMatchObject({
    error: { code: "needs_person" },
  });

  await run(["reject", "1", "Say it in colour"]);
  expect(await json(work)).toMatchObject({ waiting: ["1"], exit: 4 });
  expect((await run(["approve", "1"])).stdout).toMatch(
    /To land it: {2}tasks work .*--review --run/,
  );
  expect(await json(work)).toMatchObject({ completed: ["1"], exit: 0 });
  expect((await json(["show", "1"])).task.commit).toBe(git("rev-parse", "tasks/demo"));
  expect((await run(["report"])).stdout).toMatch(
    /^1 completed\n.*#1 Say hello +\w{7} +1 file, \+1 -0.*git merge tasks\/demo\n$/s,
  );

  expect((await json(["revert", "1"])).task.stage).toBe("on_hold");
  expect(git("diff", "main", "tasks/demo")).toBe("");
  expect((await run(["clean", "--branches"])).stdout).toMatch(
    /^tasks\/demo-1-\w{8} \w{12}\nRemoved 1 branch and 0 workspaces\n$/,
  );
  expect(git("branch", "--format=%(refname:short)")).toBe("main\ntasks/demo");
});

test("a command asks, and the report and the summary show its question as text", async () => {
  const { run, json, makeRepository } = await planned([{ subject: "Choose a port" }]);
  makeRepository();
  const command = `grep -q 'Answer: 8080' || ${tasksCommand} ask "$TASK_ID" "$(printf 'Which\\033[2J port?')"`;
  const work = ["work", "--worktree", "--run", command];
  for (const { stdout } of [await run(work), await run(["report"])]) {
    expect(stdout).toContain("tasks answer 1 TEXT");
    expect(stdout).not.toContain("\x1b");
  }
  expect((await run(["report", "--list", "demo"])).stdout).toContain(
    "tasks answer 1 TEXT --list demo",
  );
  await run(["answer", "1", "8080"]);
  const { stdout } = await run(work);
  expect(stdout).toContain("Completed with no change to any file: #1");
  expect(await json(["report"])).toMatchObject({ completed: ["1"], waiting: [], failed: [] });
});

test("no ordinary update from a command gets its task past the check", async () => {
  const { json, list } = await planned([{ subject: "A" }]);
  const update = `${tasksCommand} update "$TASK_ID"`;
  const command = `${update} --status pending; ${update} --status completed
    ${update} --as other --owner other --status in_progress; ${update} --as other --status completed; ${update} --as other --owner ""`;
  expect((await json(["work", "--run", command, "--check", "false"])).completed).toEqual([]);
  expect((await list.get(1))?.status).not.toBe("completed");
});

test("the report does not say that the checkout has the work of a deleted branch", async () => {
  const { run, git, makeRepository } = await planned([{ subject: "Say hello" }]);
  makeRepository();
  await run(["work", "--worktree", "--run", "echo hello > a.txt"]);
  git("branch", "-D", "tasks/demo");
  const { stdout } = await run(["report"]);
  expect(stdout).toContain("1 completed");
  expect(stdout).not.toContain("tasks/demo");
});

test("the report offers each branch that has work, until it is merged", async () => {
  const { run, git, makeRepository } = await planned([{ subject: "A" }, { subject: "B" }]);
  makeRepository();
  for (const branch of ["one", "two"])
    await run(["work", "--branch", branch, "--max-tasks", "1", "--run", "touch $TASK_ID.txt"]);
  const listOffered = async () => (await run(["report"])).stdout.match(/(?<=git merge ).*/g);
  expect(await listOffered()).toEqual(["one", "two"]);
  git("merge", "two");
  expect(await listOffered()).toEqual(["one"]);
  git("reset", "--hard", "one");
  expect(await listOffered()).toEqual(["two"]);
});

test("the report does not offer an earlier worker's command for tasks that came after it", async () => {
  const { run, makeRepository } = await planned([{ subject: "Try it out" }]);
  makeRepository();
  await run(["work", "--worktree", "--retries", "0", "--run", "false"]);
  expect((await run(["report"])).stdout).toContain("To go on:  tasks work");
  expect((await run(["list"])).stdout).toContain("failed: Exit code 1");
  await run(["delete", "1"]);
  await run(["add", "Do the real work"]);
  expect((await run(["report"])).stdout).not.toContain("To go on");
});
