import { execSync } from "node:child_process";
import { expect, test } from "vitest";
import { type FunctionExecutor, findLeftovers } from "../src/index.js";
import { project, scriptedAgent } from "./setting.js";

const addFiles = "echo $TASK_ID > $TASK_ID.txt; touch junk-$TASK_ID; echo $TASK_ID >> shared.txt";
const tidy = "git rm -q junk-1; git commit -qm tidy";
const moveOn = "sed -i 1itop shared.txt; sed -i 2ia shared.txt; git commit -qam other";

test.for([
  ["a merge", `git merge -q tasks/demo; ${tidy}`],
  ["a squash", `git merge -q --squash tasks/demo; git commit -qm squash; ${tidy}`],
  [
    "a squash onto newer commits",
    `${moveOn}; git merge -q --squash tasks/demo; git commit -qm squash; ${tidy}`,
  ],
  [
    "a squash that was amended",
    "git merge -q --squash tasks/demo; git commit -q --no-edit; git rm -q junk-1; git commit -q --amend --no-edit",
  ],
  [
    "a squash that was edited first",
    "git merge -q --squash tasks/demo; git rm -qf junk-1; git commit -q --no-edit",
  ],
  [
    "a squash of the first task alone",
    `git merge -q --squash tasks/demo^; git commit -qm squash; ${tidy}`,
  ],
  [
    "a rebase",
    `${moveOn}; git switch -qc copy tasks/demo; git rebase -q main; git switch -q main; git merge -q copy; ${tidy}`,
  ],
  ["a cherry-pick of the first task", `${moveOn}; git cherry-pick tasks/demo^; ${tidy}`],
])("after %s, the branch does not bring back what the user removed", async ([, take]) => {
  const { work, list, sh, git, landed, commit } = await project(2);
  commit("shared.txt", "one\ntwo\nthree\nstart\n");
  await work(addFiles);
  const oldTip = git("rev-parse", "tasks/demo");
  sh(take as string);
  await list.create({ subject: "Third", blockedBy: [1, 2] });
  expect((await work(addFiles)).completed).toEqual(["3"]);
  sh("git merge -q tasks/demo");
  expect(landed("main")).toEqual(["1.txt", "2.txt", "3.txt", "junk-2", "junk-3", "shared.txt"]);
  expect(git("show", "main:shared.txt")).toMatch(/start\n1\n2\n3$/);
  expect(git("branch", "--contains", oldTip)).not.toBe("");
});

test("when its base is rewritten, landed and unfinished work is carried over without the old history", async () => {
  const { work, commit, sh, git, landed, list, cwd } = await project(2);
  commit("secret.env", "KEY=1");
  commit("later.txt", "");
  const executor = scriptedAgent(({ id, turn, sh }) => {
    sh(`touch ${id}-${turn}.txt`);
    return id === "2" && turn < 3 ? "Not yet" : undefined;
  });
  expect((await work(executor)).failed).toEqual(["2"]);
  sh("git rebase -q --onto HEAD~2 HEAD~1");
  expect((await work(executor, { unhold: [2] })).completed).toEqual(["2"]);
  expect(landed()).toEqual(["1-1.txt", "2-1.txt", "2-2.txt", "2-3.txt", "later.txt", "shared.txt"]);
  expect(git("log", "--format=%s", "tasks/demo")).not.toContain("secret");

  const leftovers = await findLeftovers({ list, cwd });
  expect(leftovers.branches.map(({ name }) => name)).toContainEqual(
    expect.stringMatching(/^tasks\/demo-old-/),
  );
  await leftovers.remove();
  expect(git("branch", "--format=%(refname:short)")).toBe("main\ntasks/demo");
});

test("a task is not taken for another whose commit has the same time and subject", async () => {
  const { work, sh, landed } = await project(2);
  await work("touch $TASK_ID.txt; git add -A; git commit -qm convert --date=@1700000000");
  sh("git cherry-pick tasks/demo^");
  await work("true");
  expect(landed()).toEqual(["1.txt", "2.txt", "shared.txt"]);
});

test("a split task's work is not brought back after the user has taken and corrected it", async () => {
  const { work, sh, landed } = await project();
  const executor: FunctionExecutor = async ({ id }, { list, cwd }) => {
    for (const subject of id === "1" ? ["A", "B"] : []) await list.create({ subject, parent: id });
    execSync(`echo ${id} > ${id}.txt`, { cwd });
  };
  await work(executor, { maxTasks: 2 });
  sh(
    "git merge -q --squash tasks/demo; git commit -qm squash; git rm -q 1.txt; git commit -qm tidy",
  );
  expect((await work(executor)).completed).toEqual(["3", "1"]);
  expect(landed()).toEqual(["2.txt", "3.txt", "shared.txt"]);
});

test("with no agent, work that cannot be carried over stays on a branch that is not offered", async () => {
  const { work, sh, git } = await project();
  await work("echo task > shared.txt");
  const tip = git("rev-parse", "tasks/demo");
  sh("echo rewritten > shared.txt; git commit -qa --amend -m rewritten");
  expect(await work("true")).toMatchObject({
    carried: ["1"],
    baseProblem: expect.stringContaining("shared.txt"),
  });
  expect(git("rev-parse", "tasks/demo")).toBe(tip);
});

test("a branch of the user's moves only by landing a task", async () => {
  const { work, git, commit, landed } = await project();
  git("branch", "release");
  commit("feature.txt", "");
  await work("touch fix.txt", { branch: "release" });
  expect(landed("release")).toEqual(["fix.txt", "shared.txt"]);
});

test("a commit that the user adds to a failed task's branch is part of the next try", async () => {
  const { work, sh, landed, list, cwd } = await project();
  const executor = scriptedAgent(({ sh }) => void sh("touch work.txt"));
  const options = { check: "test -f fix.txt" };
  const { keptBranches } = await work(executor, options);
  expect((await findLeftovers({ list, cwd })).branches).toEqual([]);
  sh(
    `git switch -q ${keptBranches}; touch fix.txt; git add -A; git commit -qm fix; git switch -q main`,
  );
  expect(await work(executor, { ...options, unhold: [1] })).toMatchObject({
    completed: ["1"],
    keptBranches: [],
  });
  expect(landed()).toEqual(["fix.txt", "shared.txt", "work.txt"]);
});

test.for([1, 3])(
  "a task that splits itself keeps its work, and its subtasks start from it (%i at once)",
  async (concurrency) => {
    const { work, task, landed, git } = await project();
    const { completed, keptBranches } = await work(
      async ({ id }, { list, cwd }) => {
        for (const subject of id === "1" ? ["A", "B"] : [])
          await list.create({ subject, parent: id });
        return execSync(`sleep 0.2; ls; touch ${id}.txt`, { cwd, encoding: "utf8" });
      },
      { concurrency, check: "test -f 2.txt || test -f 3.txt" },
    );
    expect([completed.at(-1), keptBranches]).toEqual(["1", []]);
    expect([(await task(2)).result, (await task(3)).result]).toEqual([
      expect.stringContaining("1.txt"),
      expect.stringContaining("1.txt"),
    ]);
    expect(landed()).toEqual(["1.txt", "2.txt", "3.txt", "shared.txt"]);
    // The parent's work is a commit of its own, below those of its subtasks.
    expect(git("rev-list", "main..tasks/demo").split("\n").slice(2)).toEqual([
      (await task(1)).commit,
    ]);
    expect(git("show", "--format=", "--name-only", "tasks/demo~2")).toBe("1.txt");
  },
);

test("a subtask starts with the work of a blocker that it inherits", async () => {
  const { work, list, task, open } = await project(1);
  await list.plan([
    { key: "p", subject: "Parent", blockedBy: [1] },
    { subject: "Child", parent: "p" },
  ]);
  const alice = await open({ agent: "alice" });
  const executor = scriptedAgent(async ({ id, sh }) => {
    if (id !== "1") return `${sh("ls")}\nTASK COMPLETE`;
    await alice.complete(1, { force: true });
    await expect.poll(async () => (await task(3)).status).toBe("in_progress");
    return void sh("touch late.txt");
  });
  await work(executor, { concurrency: 2 });
  expect((await task(3)).result).toContain("late.txt");
});
