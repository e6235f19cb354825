import { existsSync, mkdirSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import path from "node:path";
import { expect, test } from "vitest";
import { project, scriptedAgent } from "./setting.js";

/** A worktree and its record, as a worker of version 0.1.0 left them when it was killed. */
async function leftByVersion010(phase: "executing" | "checking" | "merged") {
  const here = await project();
  const { sh, git, runtime, cwd } = here;
  const folder = path.join(runtime.dir, "worktrees", "task-1-k3v9x2");
  mkdirSync(path.dirname(folder), { recursive: true });
  sh(
    `git branch tasks/demo; git config branch.tasks/demo.tasksOrigin main; git worktree add -qb tasks/demo-1-k3v9x2 ${folder}; echo old > ${folder}/work.txt`,
  );
  const record = {
    ...{
      repository: cwd,
      path: folder,
      branch: "tasks/demo-1-k3v9x2",
      base: git("rev-parse", "main"),
      isReady: true,
    },
    ...{
      worker: `1.1.1.earlierboot@${hostname()}`,
      integration: "tasks/demo",
      taskId: "1",
      title: "Task 1 (task 1)",
    },
  };
  if (phase !== "executing") {
    const work = sh(
      `cd ${folder}; git add -A; git commit -qm "Task 1 (task 1)"; git rev-parse HEAD`,
    );
    sh(
      `cd ${folder}; git switch -q --detach tasks/demo; git merge -q --no-ff -m "Merge Task 1 (task 1)" ${work}`,
    );
    Object.assign(record, { work, result: "The old result" });
  }
  if (phase === "merged") sh(`git -C ${folder} update-ref refs/heads/tasks/demo HEAD`);
  writeFileSync(`${folder}.json`, JSON.stringify(record));
  return { ...here, folder };
}

test.for([
  ["executing", 1, "Done"],
  ["checking", 0, "The old result"],
  ["merged", 0, "The old result"],
] as const)(
  "a task that was %s when a 0.1.0 worker died goes on from there",
  async ([phase, turns, result]) => {
    const { work, git, task, folder } = await leftByVersion010(phase);
    const executor = scriptedAgent(() => undefined);
    expect(await work(executor)).toMatchObject({ completed: ["1"], keptBranches: [] });
    expect([executor.turns.length, (await task(1)).result, existsSync(folder)]).toEqual([
      turns,
      result,
      false,
    ]);
    expect([
      git("show", "tasks/demo:work.txt"),
      git("rev-list", "--count", "--first-parent", "main..tasks/demo"),
    ]).toEqual(["old", "1"]);
    expect(git("branch", "--format=%(refname:short)")).toBe("main\ntasks/demo");
  },
);

test("the worktree of a task that has since been completed is removed, and its work kept", async () => {
  const { work, list, git, folder } = await leftByVersion010("executing");
  await list.complete(1);
  await work("true");
  expect([
    existsSync(folder),
    git("log", "--branches=tasks/demo-1-*", "--format=", "--name-only", "--not", "main"),
  ]).toEqual([false, "work.txt"]);
});
