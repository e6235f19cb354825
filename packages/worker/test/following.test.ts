import { describe, expect, test } from "vitest";
import { createWorker, findLeftovers, getReport, revertTask } from "../src/index.js";
import { gate, project, scriptedAgent } from "./setting.js";

const addFile = "echo $TASK_ID > $TASK_ID.txt";
const prune = "git reflog expire --expire=now --all; git gc -q --prune=now";
const keepBothSides = "sed -i '/^[<=>]\\{7\\}/d' shared.txt";

describe("work with no proof stays on the branch", () => {
  test.for([
    ["one of its two files is committed", "git checkout tasks/demo -- .nvmrc; git commit -qm pin"],
    [
      "its merge is undone",
      "git merge -q --no-ff --no-edit tasks/demo; SYNC; git reset -q --hard HEAD^",
    ],
    [
      "its squash is undone",
      "git merge -q --squash tasks/demo; git commit -qm squash; SYNC; git reset -q --hard HEAD^",
    ],
    [
      "the user has looked at it with a detached HEAD",
      "git switch -q --detach tasks/demo; SYNC; git switch -q main",
    ],
    [
      "the user has tried it on another branch",
      "git switch -qc try tasks/demo; SYNC; git switch -q main",
    ],
    ["a commit of the user's has its title", "git commit -q --allow-empty -m 'Task 1 (task 1)'"],
  ])("when %s", async ([, action]) => {
    const { work, list, sh, landed, task } = await project();
    await work("echo 20 > .nvmrc; echo f > feature.js");
    for (const part of (action as string).split("; SYNC; ")) {
      sh(part);
      await work("true");
    }
    await list.create({ subject: "Second", blockedBy: [1] });
    expect(await work("ls; touch b")).toMatchObject({ completed: ["2"], carried: ["1", "2"] });
    expect([(await task(2)).result, landed()]).toEqual([
      expect.stringContaining("feature.js"),
      expect.arrayContaining(["feature.js"]),
    ]);
  });

  test("when it only removes what the user's commits never had", async () => {
    const { work, commit, sh, git } = await project(2);
    commit("shared.txt", "1\n2\n3\n4\n5\n");
    await work(
      "case $TASK_ID in 1) echo junk >> shared.txt; touch a;; 2) sed -i /junk/d shared.txt;; esac",
    );
    sh("sed -i 1itop shared.txt; git commit -qam top");
    expect((await work("true")).carried).toEqual(["1", "2"]);
    expect(git("show", "tasks/demo:shared.txt")).toBe("top\n1\n2\n3\n4\n5");
  });

  test.for(["", "--no-commit"])(
    "when it undoes a task that the user picked together with a later one %s",
    async (flag) => {
      const { work, sh, git, list, cwd } = await project(3);
      await work(
        "case $TASK_ID in 1) echo debug >> shared.txt;; 2) echo start > shared.txt;; 3) touch c;; esac",
      );
      sh(
        `git commit -q --allow-empty -m other; git cherry-pick ${flag} tasks/demo~2 tasks/demo; git commit -qm picked || true`,
      );
      expect((await getReport({ list, cwd })).isMerged).toBe(false);
      expect((await work("true")).carried).toContain("2");
      expect(git("show", "tasks/demo:shared.txt")).toBe("start");
    },
  );

  test("when the user took an earlier landing of the same change, which was then reverted", async () => {
    const { work, list, runtime, sh, landed, task } = await project(2);
    await work(addFile, { maxTasks: 1 });
    const { commit } = await task(1);
    await revertTask({ list, runtime, id: 1 });
    await work(addFile);
    await work(addFile, { unhold: [1] });
    sh(`git commit -q --allow-empty -m other; git cherry-pick ${commit}`);
    await work("true");
    expect(landed()).toEqual(["1.txt", "2.txt", "shared.txt"]);
  });
});

describe("what the user removed stays removed", () => {
  test("when they had rebased the branch on it", async () => {
    const { work, commit, sh, landed } = await project();
    await work(addFile);
    commit("secret.env", "KEY=1");
    sh("git rebase -q main tasks/demo; git switch -q main");
    await work("true");
    sh("git reset -q --hard HEAD^");
    await work("true");
    expect(landed()).toEqual(["1.txt", "shared.txt"]);
  });

  test("when they have also moved the branch back", async () => {
    const { work, commit, sh, landed } = await project();
    commit("secret.env", "KEY=1");
    await work(addFile);
    for (const file of ["a", "b"]) {
      commit(file, "");
      await work("true");
    }
    sh("git branch -f tasks/demo tasks/demo~2; git reset -q --hard HEAD~3");
    await work("true");
    expect(landed()).toEqual(["1.txt", "shared.txt"]);
  });

  test("when the first rebuild without it could not land", async () => {
    const { work, commit, sh, cwd, landed } = await project();
    commit("secret.env", "KEY=1");
    await work(addFile);
    sh("git reset -q --hard HEAD^");
    await work("true", { check: `git -C ${cwd} switch -q tasks/demo` });
    sh("git switch -q main");
    await work("true");
    expect(landed()).toEqual(["1.txt", "shared.txt"]);
  });

  test("when a merge of it was waiting for approval", async () => {
    const { work, list, sh, git } = await project();
    const executor = scriptedAgent(({ id, sh }) => void sh(`echo ${id} > shared.txt`));
    await work(executor);
    sh("echo user > shared.txt; touch secret.env; git add -A; git commit -qm user");
    await work(executor, { review: true });
    sh("git rm -q secret.env; git commit -q --amend --no-edit");
    await list.review([{ id: 2, approved: true }]);
    await work(executor);
    expect(git("log", "--branches", "--format=", "--name-only")).not.toContain("secret.env");
    expect(git("rev-parse", "tasks/demo^2")).toBe(git("rev-parse", "main"));
  });

  test("when a pull had put its task on the second side of a merge", async () => {
    const { work, sh, landed, task } = await project(3);
    await work(addFile);
    sh(`git switch -qc mine tasks/demo~2; touch mine; git add -A; git commit -qm mine
      git merge -q --no-edit tasks/demo; git branch -f tasks/demo; git switch -q main
      git cherry-pick ${(await task(2)).commit}; git rm -q 2.txt; git commit -qm unwanted
      git cherry-pick ${(await task(1)).commit}`);
    expect((await work("true")).carried).toEqual(["3"]);
    expect(landed()).toEqual(["1.txt", "3.txt", "mine", "shared.txt"]);
  });
});

test("a commit that the user removed stays removed, though the base was merged in for a pull request", async () => {
  const { work, list, sh, commit, landed } = await project();
  commit("removed.txt", "x");
  await work(addFile);
  sh(`git config branch.tasks/demo.tasksPullRequest "$(git rev-parse tasks/demo) origin"
    git reset -q --hard HEAD^`);
  for (const name of ["a", "b"]) {
    // A task that needs a blocker's work from the base makes the branch take it.
    const blocker = await list.create({ subject: name });
    await work(`touch ${name}`, { branch: name });
    sh(`git merge -q ${name}`);
    await list.create({ subject: "Next", blockedBy: [blocker.id] });
    await work(addFile);
  }
  expect(landed()).toContain("removed.txt");
  sh("git config --unset branch.tasks/demo.tasksPullRequest; git cherry-pick tasks/demo");
  await work("true");
  expect(landed()).toEqual(["1.txt", "3.txt", "5.txt", "a", "b", "shared.txt"]);
});

describe("the report", () => {
  test("names work that went with a deleted branch, and does not say that the checkout has all", async () => {
    const { work, list, git, cwd } = await project(2);
    await work(addFile, { maxTasks: 1 });
    git("branch", "-D", "tasks/demo");
    await work(addFile);
    git("merge", "--quiet", "tasks/demo");
    expect(await getReport({ list, cwd })).toMatchObject({
      missing: ["1"],
      isMerged: false,
      isAhead: false,
    });
    await list.archive();
    await list.create({ subject: "Third" });
    await work(addFile);
    git("merge", "--quiet", "--squash", "tasks/demo");
    git("commit", "--quiet", "--message", "Third");
    expect(await getReport({ list, cwd })).toMatchObject({
      missing: [],
      isMerged: false,
      isAhead: false,
    });
  });

  test("names missing work also when it lists no task, as with a recent `since`", async () => {
    const { work, list, git, cwd } = await project();
    await work(addFile);
    git("branch", "-D", "tasks/demo");
    expect(await getReport({ list, cwd, since: Date.now() + 1000 })).toMatchObject({
      completed: [],
      missing: ["1"],
    });
  });

  test("knows a squash with a new message, also once the landed commits are pruned", async () => {
    const { work, list, sh, cwd } = await project(2);
    await work("echo $TASK_ID > shared.txt");
    sh("git merge -q --squash tasks/demo; git commit -qm feature");
    expect(await getReport({ list, cwd })).toMatchObject({ missing: [], isMerged: true });
    sh(`git branch -D tasks/demo; ${prune}`);
    await list.create({ subject: "Third", blockedBy: [1] });
    expect((await work(addFile)).completed).toEqual(["3"]);
    expect((await getReport({ list, cwd })).missing).toEqual([]);
  });
});

test("cleaning keeps an old tip that has the only copy of a task's work", async () => {
  const { work, list, sh, cwd } = await project();
  await work(addFile);
  sh("git merge -q --squash tasks/demo; git commit -qm feature");
  await work("true");
  expect(await findLeftovers({ list, cwd })).toMatchObject({
    branches: { length: 1 },
    onlyCopies: [],
  });
  sh("git reset -q --hard HEAD^; git branch -D tasks/demo");
  const { onlyCopies, remove } = await findLeftovers({ list, cwd });
  await remove();
  expect(sh(`git show ${onlyCopies[0]?.name}:1.txt`)).toBe("1");
});

describe("a waiting worker", () => {
  test("takes up the user's commits, and goes on when its merged branch is deleted", async () => {
    const { list, runtime, cwd, task, sh, commit } = await project();
    const worker = createWorker({
      list,
      runtime,
      cwd,
      executor: { command: `ls; ${addFile}` },
      worktree: true,
      watch: true,
    });
    void worker.start();
    const finish = (id: number) =>
      expect.poll(async () => (await task(id)).status).toBe("completed");
    await finish(1);
    commit("fix.js", "");
    await list.create({ subject: "Second" });
    await finish(2);
    sh("git merge -q tasks/demo; git branch -d tasks/demo");
    await list.create({ subject: "Third", blockedBy: [2] });
    await finish(3);
    expect((await worker.stop()).carried).toEqual(["3"]);
    expect((await task(2)).result).toContain("fix.js");
  });

  test("starts a task once the user has brought back its blocker's work", async () => {
    const { work, list, git, task, hasSeen } = await project();
    await work(addFile);
    git("branch", "-D", "tasks/demo");
    await list.create({ subject: "Second", blockedBy: [1] });
    const interruption = new AbortController();
    const working = work("ls", { watch: true, signal: interruption.signal });
    await expect.poll(() => hasSeen("released") && hasSeen("waiting")).toBe(true);
    git("merge", "--quiet", (await task(1)).commit ?? "");
    await expect.poll(async () => (await task(2)).result).toContain("1.txt");
    interruption.abort();
    expect((await working).obstacles).toEqual([]);
  });
});

test("work does not land once its blocker's work has left the branch", async () => {
  const { work, list, git } = await project();
  await list.create({ subject: "Second", blockedBy: [1] });
  const executor = scriptedAgent(({ id, sh }) => {
    sh(`touch ${id}.txt`);
    if (id === "2") git("branch", "-D", "tasks/demo");
  });
  expect(await work(executor)).toMatchObject({
    completed: ["1"],
    obstacles: [{ id: "2", kind: "missing" }],
  });
});

describe("a base that cannot be taken as it is", () => {
  const check = "! { test -e 1.txt && test -e clash; }";

  test("is not merged, and with no agent the summary says why", async () => {
    const { work, commit, landed } = await project();
    await work(addFile, { check });
    commit("clash", "");
    expect((await work("true", { check })).baseProblem).toContain(
      "the check fails on the two together",
    );
    expect(landed()).toEqual(["1.txt", "shared.txt"]);
  });

  test("is merged unchecked if the check says nothing about it", async () => {
    const { work, commit, landed } = await project();
    await work(addFile);
    commit("fix.js", "");
    expect((await work("true", { check: 'test -n "$TASK_ID"' })).baseProblem).toBeUndefined();
    expect(landed()).toContain("fix.js");
  });

  test("is not merged unchecked because the set-up fails", async () => {
    const { work, commit, landed } = await project();
    await work(addFile, { check });
    commit("clash", "");
    expect((await work("true", { check, prepare: "false" })).baseProblem).toContain("set-up");
    expect(landed()).toEqual(["1.txt", "shared.txt"]);
  });

  test("becomes one task, though two workers find it", async () => {
    const { work, commit, list, open } = await project();
    const executor = scriptedAgent(
      ({ id, sh }) => void sh(id === "1" ? "echo task > shared.txt" : keepBothSides),
    );
    await work(executor);
    commit("shared.txt", "user\n");
    const lists = [await open(), await open()];
    // Neither adds its task before both have found that there is none.
    const gates = lists.map(gate);
    for (const [at, each] of lists.entries()) {
      const create = each.create.bind(each);
      each.create = async (task) => {
        gates[at]?.open();
        await Promise.all(gates.map(({ opened }) => opened));
        return create(task);
      };
    }
    await Promise.all(lists.map((list) => work(executor, { list })));
    expect((await list.list()).tasks.map(({ id, status }) => `${id} ${status}`)).toEqual([
      "1 completed",
      "2 completed",
    ]);
  });

  test("keeps its clean changes if the agent unstages them", async () => {
    const { work, sh, git, commit } = await project();
    commit("other.txt", "old\n");
    const executor = scriptedAgent(
      ({ id, sh }) =>
        void sh(id === "1" ? "echo task > shared.txt" : `${keepBothSides}; git reset -q -- .`),
    );
    await work(executor);
    sh("echo user > shared.txt; echo new > other.txt; git commit -qam user");
    await work(executor, { prepare: "true" });
    expect(git("show", "tasks/demo:other.txt")).toBe("new");
  });

  test.for([
    ["fails the check", "touch clash; git add -A; git commit -qm clash", "rm clash"],
    ["conflicts", "echo user >> shared.txt; git commit -qam user", keepBothSides],
  ])("becomes a task if it %s, which lands as a merge commit", async ([, change, repair]) => {
    const { work, sh, git, list, cwd } = await project();
    const executor = scriptedAgent(
      ({ id, sh }) =>
        void sh(id === "1" ? "touch 1.txt; echo task >> shared.txt" : (repair as string)),
    );
    await work(executor, { check });
    const tip = git("rev-parse", "tasks/demo");
    sh(change as string);
    expect(await work(executor, { check })).toMatchObject({
      completed: ["2"],
      carried: ["1"],
      baseProblem: undefined,
      keptBranches: [],
    });
    expect(git("log", "-1", "--format=%P %s", "tasks/demo")).toBe(
      `${tip} ${git("rev-parse", "main")} Merge main into tasks/demo`,
    );
    expect((await getReport({ list, cwd })).missing).toEqual([]);
  });

  test("keeps what its task added to the merge, when the user takes the rest", async () => {
    const { work, commit, sh, list, cwd, landed } = await project();
    const executor = scriptedAgent(
      ({ id, sh }) =>
        void sh(id === "1" ? "echo task > shared.txt" : `${keepBothSides}; touch fix`),
    );
    await work(executor);
    commit("shared.txt", "user\n");
    await work(executor);
    sh(`git cherry-pick tasks/demo^ || ${keepBothSides}; git commit -qa --no-edit`);
    expect((await getReport({ list, cwd })).isMerged).toBe(false);
    await work(executor);
    expect(landed()).toEqual(["fix", "shared.txt"]);
  });

  test("keeps the user's commit on its task's branch, when that task is no longer needed", async () => {
    const { work, commit, sh, git } = await project();
    const executor = scriptedAgent(({ id, sh }) => void sh(`echo ${id} > shared.txt`));
    await work(executor);
    commit("shared.txt", "user\n");
    const { keptBranches } = await work(executor, { check: 'test -z "$TASK_ID"' });
    sh(`git switch -q ${keptBranches}; touch mine; git add -A; git commit -qm mine
      git switch -q main; git revert --no-edit HEAD`);
    const summary = await work(executor, { check: "true" });
    expect(summary).toMatchObject({ completed: ["2"], withoutCheck: [] });
    expect(git("log", "--branches", "--format=%s")).toContain("mine");
  });

  test("is rebuilt by one task, commit by commit, if the replay conflicts", async () => {
    const { work, commit, sh, git, list, cwd, landed } = await project(3);
    commit("secret.env", "KEY=1");
    const executor = scriptedAgent(({ id, sh }) => {
      const edits = ["echo task > shared.txt", "touch 2.txt", "echo task > other.txt"];
      sh(
        edits[Number(id) - 1] ??
          "for file in $(git diff --name-only --diff-filter=U); do echo both > $file; done",
      );
    });
    await work(executor);
    sh(
      "git reset -q --hard HEAD^; echo user > shared.txt; echo user > other.txt; git add -A; git commit -qm rewritten",
    );
    expect(await work(executor)).toMatchObject({
      completed: ["4"],
      carried: ["1", "2", "3"],
      baseProblem: undefined,
    });
    expect(git("log", "--format=%s", "tasks/demo")).toBe(
      "Task 3\nTask 2\nTask 1\nrewritten\nWrite shared.txt",
    );
    expect([landed(), git("show", "tasks/demo:shared.txt", "tasks/demo:other.txt")]).toEqual([
      ["2.txt", "other.txt", "shared.txt"],
      "both\nboth",
    ]);
    expect((await getReport({ list, cwd })).missing).toEqual([]);
  });

  test.for([
    ["merge", "git commit -qam user"],
    ["rebuild", "git commit -qa --amend -m user"],
  ])("fails its task if the agent keeps aborting the %s", async ([, commit]) => {
    const { work, sh, git } = await project();
    const executor = scriptedAgent(
      ({ id, sh }) => void sh(id === "1" ? "echo task > shared.txt" : "git merge --abort"),
    );
    await work(executor);
    const tip = git("rev-parse", "tasks/demo");
    sh(`echo user > shared.txt; ${commit}`);
    expect(await work(executor)).toMatchObject({
      failed: ["2"],
      baseProblem: expect.stringContaining("conflict"),
    });
    expect([git("rev-parse", "tasks/demo"), executor.turns.length]).toEqual([tip, 2]);
  });
});

test("a branch follows the base that it was made from, until it has no work of its own", async () => {
  const { work, list, sh, landed } = await project();
  await work(addFile);
  sh(
    "touch main.txt; git add -A; git commit -qm main; git switch -qc other HEAD^; touch other.txt; git add -A; git commit -qm other",
  );
  await work("true");
  expect(landed()).toEqual(["1.txt", "main.txt", "shared.txt"]);
  sh("git branch -f main tasks/demo");
  await list.create({ subject: "Second" });
  await work(addFile);
  expect(landed()).toEqual(["2.txt", "other.txt", "shared.txt"]);
});

test("a revert is refused if the branch lacks the task", async () => {
  const { work, list, runtime, git } = await project(2);
  await work(addFile, { maxTasks: 1 });
  git("branch", "-D", "tasks/demo");
  await work(addFile);
  await expect(revertTask({ list, runtime, id: 1 })).rejects.toThrow("not on tasks/demo");
});

test("a blocker's work in the checkout has to be committed before a workspace has it", async () => {
  const { work, list, sh } = await project();
  await work(addFile, { worktree: false });
  await list.create({ subject: "Second", blockedBy: [1] });
  sh("sleep 0.1; echo edited >> 1.txt; touch notes");
  expect((await work("test -f 1.txt")).obstacles).toMatchObject([
    { reason: expect.stringContaining("(1.txt)") },
  ]);
  sh("git add 1.txt; git commit -qm first; echo again >> 1.txt");
  expect((await work("test -f 1.txt")).completed).toEqual(["2"]);
});
