import { writeFileSync } from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { planned } from "./work-setting.js";

test("the summary and the report name a change to the tests, and only loosening needs trust", async () => {
  const { cwd, run, json, makeRepository } = await planned([{ subject: "Say two" }]);
  const write = (name: string, text: string) => writeFileSync(path.join(cwd, name), text);
  write("a.txt", "one\n");
  write("a.out", "one\n");
  makeRepository();
  const work = ["work", "--worktree", "--check", "diff a.txt a.out", "--run", "echo two | tee a.*"];
  for (const config of [{ testChanges: "report" }, { allowSecrets: ["keys"] }]) {
    write("tasks.config.json", JSON.stringify(config));
    expect(await json(work)).toMatchObject({ error: { code: "untrusted_config" } });
  }
  write("tasks.config.json", JSON.stringify({ protect: ["!a.txt"] }));
  expect((await run(work)).stderr).toContain('does not start with "!"');

  write("tasks.config.json", JSON.stringify({ protect: ["*.out"], testChanges: "ask" }));
  const named =
    /Changes to tests and checks:?\n.*#1 Say two: modified a.out\n.*The earlier tests fail/;
  expect((await run(work)).stdout).toMatch(named);
  expect((await run(["report"])).stdout).toMatch(named);
  expect(await json(["report"])).toMatchObject({
    testChanges: [
      { id: "1", files: [{ path: "a.out", change: "modified" }], earlierTests: "failed" },
    ],
  });
});

test("the summary says that work in the user's folder was not guarded", async () => {
  const { run, makeRepository } = await planned([{ subject: "One" }, { subject: "Two" }]);
  makeRepository();
  const work = ["work", "--max-tasks", "1", "--check", "true", "--run", "touch $TASK_ID"];
  expect((await run([...work, "--worktree"])).stdout).not.toContain("secrets");
  expect((await run([...work, "--no-worktree"])).stdout).toContain(
    "Not examined for secrets or changed tests, which needs --worktree: #2",
  );
});
