import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import path from "node:path";
import type { PlannedTask } from "@tasks/core";
import { createRuntime } from "@tasks/runtime";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, onTestFinished, test } from "vitest";
import { approveTasks, diffTask, type WorkOptions } from "../src/index.js";
import { independent, repository, scriptedAgent } from "./setting.js";

const writeFile = 'echo "$TASK_ID" > "$TASK_ID.txt"';
const chain: PlannedTask[] = [
  { key: 1, subject: "First" },
  { key: 2, subject: "Second", blockedBy: [1] },
];

/** A list, a bare repository and as many clones of it as the test asks for. */
async function withRemote(plan: PlannedTask[]) {
  const here = await repository(plan);
  const folder = path.join(scratchFolder(), "remote.git");
  here.git("clone", "--quiet", "--bare", ".", folder);
  const gitIn =
    (cwd: string) =>
    (...args: string[]) =>
      execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], {
        cwd,
        encoding: "utf8",
        stdio: "pipe",
      }).trim();

  function clone() {
    const cwd = scratchFolder();
    const git = gitIn(cwd);
    git("clone", "--no-local", "--single-branch", folder, ".");
    const runtime = createRuntime({ dir: scratchFolder() });
    onTestFinished(() => runtime.close());
    return {
      ...{ cwd, git },
      work: (command: WorkOptions["executor"] | string, options: Partial<WorkOptions> = {}) =>
        here.work(command, { cwd, runtime, remote: "origin", ...options }),
      commit(file: string) {
        writeFileSync(path.join(cwd, file), "by hand\n");
        git("add", file);
        git("commit", "-m", `Write ${file}`);
      },
    };
  }

  const remote = gitIn(folder);
  return {
    ...{ ...here, folder, remote, clone },
    listFiles: () => remote("ls-tree", "--name-only", "tasks/demo").split("\n"),
    /** As a code host merges a pull request, with a message that names no task. */
    merge(how: "--squash" | "--no-ff") {
      const host = clone();
      host.git("fetch", "origin", "tasks/demo");
      host.git("merge", "--no-commit", how, "FETCH_HEAD");
      host.git("commit", "-m", "Take the work");
      host.git("push", "origin", "main");
      remote("update-ref", "refs/pull/1/head", "tasks/demo");
      return host;
    },
  };
}

describe("a blocker's commits", () => {
  const local = { remote: undefined, worktree: true };

  test("without them a task is left, and nothing is pushed without a remote", async () => {
    const { clone, remote, task } = await withRemote(chain);
    const before = remote("for-each-ref");
    await clone().work(writeFile, { ...local, maxTasks: 1 });

    const other = clone();
    expect(await other.work(writeFile, local)).toMatchObject({
      completed: [],
      obstacles: [{ id: "2", reason: expect.stringMatching(/#1.*--ignore-missing-commits/) }],
    });
    expect(await task(2)).toMatchObject({ stage: "ready" });
    const forced = await other.work(writeFile, { ...local, ignoreMissingCommits: true });
    expect(forced.completed).toEqual(["2"]);
    expect(remote("for-each-ref")).toBe(before);
  });

  test("a blocker that changed nothing stands for its own blockers", async () => {
    const { clone } = await withRemote([...chain, { subject: "Third", blockedBy: [2] }]);
    await clone().work(`test "$TASK_ID" = 2 || ${writeFile}`, { ...local, maxTasks: 2 });
    const { obstacles } = await clone().work(writeFile, local);
    expect(obstacles).toMatchObject([{ id: "3", reason: expect.stringContaining("#1") }]);
  });

  test("work that was deleted unmerged is missing, and work that was squashed is not", async () => {
    const { git, work, commit, task } = await repository([
      ...chain,
      { subject: "Third", blockedBy: [1] },
    ]);
    await work('echo "$TASK_ID" > shared.txt', { worktree: true, maxTasks: 2 });
    git("branch", "-D", "tasks/demo");
    expect(await work(writeFile, { worktree: true })).toMatchObject({ obstacles: [{ id: "3" }] });

    git("merge", "--squash", "--quiet", (await task(2)).commit ?? "");
    git("commit", "--quiet", "-m", "Take the work");
    commit("shared.txt", "corrected\n");
    expect(await work(writeFile, { worktree: true })).toMatchObject({ completed: ["3"] });
  });
});

describe("a branch on a remote", () => {
  test("starts from the default branch, and holds nothing of the checkout", async () => {
    const { clone, remote, listFiles } = await withRemote(chain);
    const [first, second] = [clone(), clone()];
    const main = remote("rev-parse", "main");
    first.commit("private.txt");
    await first.work(writeFile, { maxTasks: 1 });
    const summary = await second.work(`test -f 1.txt && ${writeFile}`);

    expect(summary).toMatchObject({ completed: ["2"], branch: "origin/tasks/demo" });
    expect(listFiles()).toEqual(["1.txt", "2.txt", "shared.txt"]);
    expect(remote("branch", "--format=%(refname:short)")).toBe("main\ntasks/demo");
    expect(remote("rev-parse", "main")).toBe(main);
  });

  test("keeps a commit that someone pushes while a check runs, and checks again", async () => {
    const { clone, listFiles } = await withRemote(independent(1));
    const [worker, person] = [clone(), clone()];
    person.commit("theirs.txt");
    const check = `test -f theirs.txt || git -C ${person.cwd} push origin HEAD:tasks/demo`;
    expect(await worker.work(writeFile, { check })).toMatchObject({ completed: ["1"] });
    expect(listFiles()).toEqual(["1.txt", "shared.txt", "theirs.txt"]);
  });

  test.for([
    ["--no-ff", "kept"],
    ["--squash", "kept"],
    ["--squash", "deleted"],
  ] as const)("after a %s merge with the branch %s, starts again", async ([how, fate]) => {
    const { clone, list, merge, remote, listFiles } = await withRemote(chain);
    await clone().work(`${writeFile}; echo x > junk.txt`, { maxTasks: 1 });
    const host = merge(how);
    host.git("rm", "junk.txt");
    host.commit("later.txt");
    host.git("push", "origin", "main");
    if (fate === "deleted") remote("branch", "-D", "tasks/demo");

    expect(await clone().work(writeFile)).toMatchObject({ completed: ["2"] });
    expect(remote("rev-parse", "tasks/demo^")).toBe(remote("rev-parse", "main"));
    expect(listFiles()).toEqual(["1.txt", "2.txt", "later.txt", "shared.txt"]);
    expect((await diffTask({ list, id: 1, cwd: clone().cwd })).diff).toContain("junk.txt");
  });

  test("carries over someone's commit that was not merged, with its author", async () => {
    const { clone, merge, remote, listFiles } = await withRemote(chain);
    await clone().work(writeFile, { maxTasks: 1 });
    const person = merge("--squash");
    person.git("checkout", "--detach", remote("rev-parse", "tasks/demo"));
    person.commit("theirs.txt");
    person.git("push", "origin", "HEAD:tasks/demo");

    await clone().work(writeFile);
    expect(listFiles()).toEqual(["1.txt", "2.txt", "shared.txt", "theirs.txt"]);
    expect(remote("log", "--format=%an: %s", "main..tasks/demo^")).toBe("T: Write theirs.txt");
    expect(remote("branch", "--contains", person.git("rev-parse", "HEAD"))).toMatch(/demo-old-/);
  });

  test("keeps a commit that someone pushed before the first task landed", async () => {
    const { clone, listFiles } = await withRemote(chain);
    const person = clone();
    person.commit("theirs.txt");
    person.git("push", "origin", "HEAD:tasks/demo");
    await clone().work(writeFile, { maxTasks: 1 });
    await clone().work(writeFile);
    expect(listFiles()).toEqual(["1.txt", "2.txt", "shared.txt", "theirs.txt"]);
  });

  test("is not the default branch unless it is named", async () => {
    const { clone, remote } = await withRemote(independent(1));
    const { work } = clone();
    remote("branch", "--move", "main", "tasks/demo");
    await expect(work(writeFile)).rejects.toThrow("--branch");
    expect(await work(writeFile, { branch: "tasks/demo" })).toMatchObject({ completed: ["1"] });
  });

  test("gets the work that was made for it, and a local branch does not", async () => {
    const { clone, list } = await withRemote(independent(1));
    const { work } = clone();
    await work(writeFile, { review: true });
    await list.review([{ id: 1, approved: true }]);
    expect(await work(writeFile, { remote: undefined, worktree: true })).toMatchObject({
      obstacles: [{ id: "1", reason: expect.stringContaining("--remote origin") }],
    });
  });

  test("an approval is refused once someone has pushed to the task's branch", async () => {
    const { clone, list, task } = await withRemote(independent(1));
    await clone().work(writeFile, { review: true });
    const name = `tasks/demo-1-${(await task(1)).job?.head?.slice(0, 8)}`;
    const person = clone();
    person.git("pull", "origin", name);
    person.commit("theirs.txt");
    person.git("push", "origin", `HEAD:${name}`);
    await expect(approveTasks({ list, ids: [1], cwd: clone().cwd })).rejects.toThrow("has changed");
  });

  test("has the merge that a repair starts from, in case this machine dies", async () => {
    const { clone, remote, task } = await withRemote(independent(1));
    const [worker, person] = [clone(), clone()];
    person.commit("theirs.txt");
    let pushed = "";
    const agent = scriptedAgent(({ turn, sh }) => {
      if (turn === 1) person.git("push", "origin", "HEAD:tasks/demo");
      else
        pushed = remote(
          "ls-tree",
          "--name-only",
          `tasks/demo-1-${sh("git rev-parse --short=8 HEAD")}`,
        );
      sh(turn === 1 ? "touch broken" : "mv broken work.txt");
    });
    await worker.work(agent, { check: "test ! -e broken" });
    expect(pushed).toBe("broken\nshared.txt\ntheirs.txt");
    expect([(await task(1)).status, remote("branch", "--list", "tasks/demo-*")]).toEqual([
      "completed",
      "",
    ]);
  });
});

test.for([
  ["a repair of the check", "other.txt", "true", "execute"],
  ["the check of a repair that changes nothing", "other.txt", "true", "merge"],
  ["the check of a resolution", "1.txt", "echo both > 1.txt", "merge"],
  ["the check of a reset to the base", "1.txt", "git reset -q --hard MERGE_HEAD", "merge"],
  ["the review of a reset to the base", "1.txt", "git reset -q --hard MERGE_HEAD", "review"],
])(
  "another machine finishes a rebuild that stopped in %s",
  async ([, file = "", script = "", last]) => {
    const { clone, remote, listFiles } = await withRemote(independent(1));
    const [first, user] = [clone(), clone()];
    await first.work(writeFile);
    user.commit(file);
    user.git("reset", "--soft", "HEAD^");
    user.git("commit", "--amend", "-m", "Rewritten");
    user.git("push", "--force", "origin", "main");

    const check = "test ! -e 1.txt || test ! -e other.txt || test -e fix";
    const reviewer = last === "review" ? scriptedAgent(() => "REVIEW: APPROVE") : undefined;
    const stop = new AbortController();
    const stopped = scriptedAgent(({ sh }) => {
      sh(script);
      if (last === "execute") stop.abort();
    });
    await first.work(stopped, {
      ...{ check, reviewer, signal: stop.signal },
      onEvent(event) {
        if (stopped.turns.length > 0 && event.kind === "step" && event.step === last) stop.abort();
      },
    });
    const agent = scriptedAgent(({ sh }) => void sh("echo both > 1.txt; touch fix"));
    expect(await clone().work(agent, { check, reviewer, retries: 0 })).toMatchObject({
      completed: ["2"],
    });
    expect([listFiles().includes("fix"), remote("merge-base", "main", "tasks/demo")]).toEqual([
      true,
      remote("rev-parse", "main"),
    ]);
  },
);

test("the user's unpushed commits stay local, though a task began on them without the remote", async () => {
  const { clone, remote, list } = await withRemote(independent(1));
  const { work, commit } = clone();
  commit("private.txt");
  const executor = scriptedAgent(async ({ turn, sh }) => {
    sh(`touch ${turn}.txt`);
    if (turn === 1) await list.ask(1, "Which?");
  });
  await work(executor, { remote: undefined, worktree: true });
  await list.answer(1, "This");
  expect((await work(executor, { review: true })).waiting).toEqual(["1"]);
  expect(remote("log", "--all", "--format=", "--name-only")).not.toContain("private.txt");
});

test("a commit that is forced out of the default branch leaves the branch, whichever clone works next", async () => {
  const { clone, listFiles } = await withRemote(chain);
  const person = clone();
  person.commit("secret.txt");
  person.git("push", "origin", "main");
  await clone().work(writeFile, { maxTasks: 1 });
  person.git("push", "--force", "origin", "HEAD^:main");
  await clone().work(writeFile);
  expect(listFiles()).toEqual(["1.txt", "2.txt", "shared.txt"]);
});

test.for([
  ["a person", []],
  ["a worker", ["later.txt"]],
] as const)(
  "a --branch that %s made on the remote follows its base only if it is the worker's",
  async ([maker, later]) => {
    const { clone, listFiles } = await withRemote(independent(2));
    const person = clone();
    if (maker === "a person") person.git("push", "origin", "main:tasks/demo");
    await clone().work(writeFile, { branch: "tasks/demo", maxTasks: 1 });
    person.commit("later.txt");
    person.git("push", "origin", "main");
    await clone().work(writeFile, { branch: "tasks/demo" });
    expect(listFiles()).toEqual(["1.txt", "2.txt", ...later, "shared.txt"]);
  },
);

test("a commit message that the remote refuses fails its own task alone", async () => {
  const { clone, folder } = await withRemote(independent(2));
  const hook = `#!/bin/sh\ncase $3 in 00000000*) exit;; esac\n! git log --format=%B $3 --not --all | grep Forbidden\n`;
  writeFileSync(path.join(folder, "hooks", "update"), hook, { mode: 0o755 });
  const executor = scriptedAgent(
    ({ id, sh }) => sh(`touch ${id}`) || (id === "1" ? "Forbidden\nTASK COMPLETE" : undefined),
  );
  expect(await clone().work(executor, { retries: 0 })).toMatchObject({
    completed: ["2"],
    failures: [{ id: "1", kind: "push" }],
    stopped: undefined,
  });
});

describe("a remote that fails", () => {
  test("unknown or unreachable: the cause is given, and no task is touched", async () => {
    const { clone, folder, task } = await withRemote(independent(1));
    const { work } = clone();
    await expect(work(writeFile, { remote: "other" })).rejects.toThrow(/"other". It has: origin/);
    rmSync(folder, { recursive: true });
    await expect(work(writeFile)).rejects.toMatchObject({
      code: "remote_unavailable",
      message: expect.stringContaining(folder),
    });
    expect((await task(1)).attempts).toBeUndefined();
  });

  test("away for a time: the worker waits for it", async () => {
    const { clone, folder, listFiles, notices } = await withRemote(independent(1));
    const { cwd, git, work } = clone();
    const tried = path.join(cwd, ".git", "tried");
    git(
      "config",
      "remote.origin.uploadpack",
      `test -d ${folder} || touch ${tried}; git-upload-pack`,
    );
    const summary = work(`${writeFile}; mv ${folder} ${folder}.away`);
    await expect.poll(() => existsSync(tried)).toBe(true);
    await expect.poll(notices).toContainEqual(expect.stringContaining("does not answer"));
    renameSync(`${folder}.away`, folder);
    expect(await summary).toMatchObject({ completed: ["1"] });
    expect(listFiles()).toContain("1.txt");
  });

  test.for(["url", "pushurl"])("asks for a password at its %s: nothing prompts", async (key) => {
    const { clone, remote } = await withRemote(independent(1));
    const server = createServer((_, response) =>
      response.writeHead(401, { "WWW-Authenticate": 'Basic realm="git"' }).end(),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    onTestFinished(() => void server.close());
    const { cwd, git, work } = clone();
    const { port } = server.address() as AddressInfo;
    git("config", `remote.origin.${key}`, `http://secret-token@127.0.0.1:${port}/app.git`);
    const askpass = path.join(cwd, ".git", "askpass");
    writeFileSync(askpass, '#!/bin/sh\ntouch "$0.ran"\n', { mode: 0o755 });
    git("config", "core.askPass", askpass);

    const { message } = await work(writeFile).then(
      () => new Error("It ran"),
      (error) => error,
    );
    expect(message).toMatch(/origin.*could not read Password/s);
    expect(message).not.toContain("secret-token");
    expect(existsSync(`${askpass}.ran`)).toBe(false);
    expect(remote("branch", "--list", "tasks/*")).toBe("");
  });

  test.for([
    ["the task's branch", "tasks/demo-*"],
    ["the integration branch", "tasks/demo"],
  ])("refuses a push to %s: the work is kept, and lands later", async ([, pattern]) => {
    const { clone, folder, remote, list, task, listFiles } = await withRemote(independent(1));
    remote("branch", "tasks/demo", "main");
    const hook = path.join(folder, "hooks", "update");
    const script = `#!/bin/sh\ncase $1 in refs/heads/${pattern}) echo Frozen today; exit 1; esac\n`;
    writeFileSync(hook, script, { mode: 0o755 });
    const { work } = clone();

    const { stopped } = await work(writeFile);
    expect(stopped?.message).toMatch(/refused a push.*Frozen today/s);
    expect(await task(1)).toMatchObject({ stage: "ready" });

    rmSync(hook);
    expect(await work("exit 1", { review: true })).toMatchObject({ waiting: ["1"] });
    await list.review([{ id: 1, approved: true }]);
    expect(await clone().work("exit 1")).toMatchObject({ completed: ["1"] });
    expect(listFiles()).toContain("1.txt");
  });
});
