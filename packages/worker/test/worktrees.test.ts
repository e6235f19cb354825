import { appendFileSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import path from "node:path";
import { Repository } from "@tasks/git";
import { expect, test } from "vitest";
import type { FunctionExecutor } from "../src/index.js";
import { openLocks, openPool } from "../src/landing/workplace.js";
import { diamond, gate, independent, project, repository, setting } from "./setting.js";

const worktree = true;
const addFile = 'echo "$TASK_SUBJECT" > "$TASK_ID.txt"; ls';

test("each task starts from its blockers' work, and the checkout is untouched", async () => {
  const { work, git, task, cwd, read, notices, runtime } = await repository(diamond);
  writeFileSync(path.join(cwd, "shared.txt"), "edited\n");
  const before = [git("rev-parse", "HEAD"), git("status", "--porcelain", "--branch")];
  const check = "touch left-by-check; echo changed >> shared.txt";
  const summary = await work(addFile, { worktree, concurrency: 2, check });

  expect(summary).toMatchObject({ failed: [], branch: "tasks/demo", keptBranches: [] });
  expect((await task(4)).result).toBe("1.txt\n2.txt\n3.txt\n4.txt\nshared.txt");
  expect(git("diff", "--name-only", "main", "tasks/demo")).toBe("1.txt\n2.txt\n3.txt\n4.txt");
  expect([git("rev-parse", "HEAD"), git("status", "--porcelain", "--branch")]).toEqual(before);
  expect(read("shared.txt")).toBe("edited\n");
  expect(notices()).toEqual([expect.stringContaining("uncommitted changes")]);
  expect(git("branch", "--format=%(refname:short)")).toBe("main\ntasks/demo");
  expect(readdirSync(path.join(runtime.dir, "workspaces"))).toEqual([]);
});

/** Two tasks that are both under way before either ends. */
function together(change: FunctionExecutor): FunctionExecutor {
  const gates = [gate(), gate()];
  return async (task, context) => {
    gates[Number(task.id) - 1]?.open();
    await Promise.all(gates.map(({ opened }) => opened));
    return change(task, context);
  };
}

test("a conflict is a failed attempt whose work is kept, and the retry starts afresh", async () => {
  const { work, git, events } = await repository(independent(2));
  const append = together(({ id }, { cwd }) => appendFileSync(`${cwd}/shared.txt`, `${id}\n`));
  const { completed, keptBranches } = await work(append, { worktree, concurrency: 2 });
  const [first, second] = completed;
  expect(git("show", "tasks/demo:shared.txt")).toBe(`start\n${first}\n${second}`);
  expect(git("show", `${keptBranches}:shared.txt`)).toBe(`start\n${second}`);
  expect(events.find(({ kind }) => kind === "retrying")).toMatchObject({
    failure: { cause: "Merge conflict with tasks/demo in shared.txt" },
    task: { notes: [{ text: expect.stringContaining(`kept on the branch ${keptBranches}`) }] },
  });
});

test("the check judges the merged result, also when two workers merge at once", async () => {
  const { work, git, open } = await repository(independent(2));
  const write = together(({ id }, { cwd }) => writeFileSync(`${cwd}/${id}.txt`, ""));
  const options = { worktree, retries: 0, check: "! { test -f 1.txt && test -f 2.txt; }" };
  await work("true", { worktree, label: "none" });
  const summaries = await Promise.all([
    work(write, options),
    work(write, { ...options, list: await open() }),
  ]);
  const completed = summaries.flatMap((summary) => summary.completed);
  expect(completed).toHaveLength(1);
  expect(git("diff", "--name-only", "main", "tasks/demo")).toBe(`${completed}.txt`);
  // One for each run of the other task: the first passed by itself, and so used no try.
  expect(summaries.flatMap((summary) => summary.keptBranches)).toHaveLength(2);
});

test("work that a hook refuses is taken off the integration branch, and kept", async () => {
  const TaskCompleted = () => ({ decision: "block", reason: "No changelog entry" }) as const;
  const { work, git } = await repository(independent(1), { hooks: { TaskCompleted } });
  const summary = await work("echo refused > work.txt", { worktree, retries: 0 });
  expect(summary).toMatchObject({ failed: ["1"], branch: undefined });
  expect(git("rev-parse", "tasks/demo")).toBe(git("rev-parse", "main"));
  expect(git("show", `${summary.keptBranches}:work.txt`)).toBe("refused");
});

test("an agent may commit by itself, switch to a user's branch, or change nothing", async () => {
  const { work, git } = await repository(independent(3));
  git("branch", "mine");
  const commit = "git -c user.name=A -c user.email=a@example.com commit -qm 'Own commit'";
  const command = `case $TASK_ID in
    1) touch own; git add own; ${commit}; touch loose;;
    2) git checkout -q mine; touch elsewhere;;
  esac`;
  expect((await work(command, { worktree })).completed).toHaveLength(3);
  expect(git("diff", "--name-only", "main", "tasks/demo")).toBe("elsewhere\nloose\nown");
  expect(git("log", "--format=%s", "tasks/demo")).toContain("Own commit");
  expect(git("rev-list", "--count", "main..tasks/demo")).toBe("2");
  expect(git("rev-parse", "mine")).toBe(git("rev-parse", "main"));
});

test("a later worker builds on earlier work and on what the user has committed since", async () => {
  const { work, list, task, commit, git, notices } = await repository(independent(1));
  await work(addFile, { worktree });
  commit("fix.txt", "");
  await list.create({ subject: "Second", blockedBy: [1] });
  await work(addFile, { worktree });
  expect((await task(2)).result).toBe("1.txt\n2.txt\nfix.txt\nshared.txt");
  expect(notices()).toEqual([]);

  git("checkout", "--quiet", "-b", "unrelated");
  commit("unrelated.txt", "");
  await list.create({ subject: "Third" });
  await work(addFile, { worktree });
  expect((await task(3)).result).not.toContain("unrelated");
  await work("true");
  expect(notices()).toEqual([
    expect.stringContaining("lacks the checkout's latest commits"),
    expect.stringContaining("Earlier work is on tasks/demo"),
  ]);

  git("merge", "--quiet", "--no-edit", "tasks/demo");
  expect((await work("true", { worktree })).branch).toBeUndefined();
});

test("it works in the same subfolder as it was started in, on a branch that is named", async () => {
  const { work, git, cwd } = await repository(independent(1));
  mkdirSync(path.join(cwd, "untracked"));
  await work("touch here", { cwd: path.join(cwd, "untracked"), branch: "feature" });
  expect(git("diff", "--name-only", "main", "feature")).toBe("untracked/here");
});

test("interrupted work is kept on a branch that the task names", async () => {
  const { work, git, task } = await repository(independent(1));
  const interruption = new AbortController();
  const halfDo: FunctionExecutor = (_task, { cwd }) => {
    writeFileSync(`${cwd}/half.txt`, "half");
    interruption.abort();
  };
  const { keptBranches } = await work(halfDo, { worktree, signal: interruption.signal });
  expect(git("show", `${keptBranches}:half.txt`)).toBe("half");
  expect((await task(1)).notes[0]?.text).toContain(keptBranches[0]);
});

test("a dependent of a task that was completed by force still starts from its work", async () => {
  const { work, open, task, events } = await repository(diamond.slice(0, 2));
  const other = await open({ agent: "alice" });
  const executor: FunctionExecutor = async ({ id }, { cwd }) => {
    if (id === "2") return readdirSync(cwd);
    await other.complete(id, { force: true });
    await expect.poll(async () => (await task(2)).status).toBe("in_progress");
    return writeFileSync(`${cwd}/late.txt`, "");
  };
  const summary = await work(executor, { worktree, concurrency: 2 });
  expect(summary.unchecked).toEqual(["1"]);
  expect(events.at(-1)).toMatchObject({ task: { result: expect.stringContaining("late.txt") } });
});

test("a worker that watches waits while its branch is checked out", async () => {
  const { work, task, sh, cwd, hasSeen, landed } = await project();
  const interruption = new AbortController();
  const options = { watch: true, signal: interruption.signal };
  const working = work(`touch w.txt; git -C ${cwd} switch -q tasks/demo`, options);
  await expect.poll(() => hasSeen("released")).toBe(true);
  sh("git switch -q main");
  await expect.poll(async () => (await task(1)).status).toBe("completed");
  interruption.abort();
  expect(await working).toMatchObject({ failed: [], obstacles: [] });
  expect(landed()).toEqual(["shared.txt", "w.txt"]);
});

test("what a crash leaves of a workspace that has no folder yet is removed", async () => {
  const { work, git, list, cwd } = await project();
  const { runsFolder } = list.settings;
  const { pool } = await openPool(await Repository.open(cwd), runsFolder, openLocks(runsFolder));
  const workspace = pool.acquire("task");
  await workspace.reset("task", git("rev-parse", "HEAD"));
  for (const each of [workspace.folder, `${workspace.folder}.state`])
    rmSync(each, { recursive: true });
  pool.detach("task");
  await work("true");
  expect(git("for-each-ref", "refs/tasks/workspaces")).toBe("");
  expect(readdirSync(path.dirname(workspace.folder))).toEqual([]);
});

test("a branch that is checked out is never moved", async () => {
  const { work, git, task } = await repository(independent(1));
  await expect(work("true", { branch: "main" })).rejects.toMatchObject({
    code: "branch_unavailable",
  });
  const summary = await work(
    (_task, { cwd }) => {
      git("checkout", "--quiet", "tasks/demo");
      writeFileSync(`${cwd}/new.txt`, "");
    },
    { worktree },
  );
  expect(summary.stopped?.message).toContain("is checked out");
  expect(summary.keptBranches).toHaveLength(1);
  expect(git("status", "--porcelain")).toBe("");
  expect((await task(1)).stage).toBe("ready");
});

test("a repository with no commits, or a name that git refuses, is an error at once", async () => {
  const empty = await setting(independent(1));
  empty.git("init", "--quiet");
  await expect(empty.work("true", { worktree })).rejects.toMatchObject({ code: "no_commits" });
  const { work } = await repository(independent(1));
  for (const branch of ["a..b", "-f", "main/sub", ""]) {
    await expect(work("true", { branch })).rejects.toMatchObject({ code: "branch_unavailable" });
  }
});

test("any list name gives a branch", async () => {
  const { work } = await repository(independent(1), { list: "my 设计..lock" });
  expect((await work("touch a", { worktree })).branch).toMatch(/^tasks\/my-设计-lock-\w{6}$/);
});

test("several agents get worktrees by default, and share a folder only outside git", async () => {
  const folders: string[] = [];
  async function* messages({ cwd }: { cwd: string }) {
    folders.push(cwd);
    yield { type: "result", result: "TASK COMPLETE" };
  }
  const executor = { agent: { protocol: "stream", messages } } as const;
  const [inGit, outside] = [await repository(independent(1)), await setting(independent(1))];
  await inGit.work(executor, { concurrency: 2 });
  await outside.work(executor, { concurrency: 2 });
  expect(folders).toEqual([expect.stringContaining("/workspaces/"), outside.cwd]);
  expect(outside.notices()).toEqual([expect.stringContaining("share one folder")]);
});
