import { writeFileSync } from "node:fs";
import path from "node:path";
import { missingGitHubTools } from "@tasks/test-support/github";
import { skipIfMissing } from "@tasks/test-support/requirements";
import { beforeEach, describe, expect, test, vi } from "vitest";
import { readRecord, saveRecord } from "../src/github/record.js";
import { getReport, openPullRequest } from "../src/index.js";
import { onGitHub } from "./github-setting.js";
import type { ScriptedTurn } from "./setting.js";

vi.setConfig({ testTimeout: 180_000 });
beforeEach((context) => skipIfMissing(context, missingGitHubTools()));

const branch = "tasks/1-dark";
const red = { conclusion: "failure", log: "Expected dark, got light" };
const green = { conclusion: "success" };
const comments = [{ path: "f2", line: 1, body: "Rename this" }];

/** The completed plan #1, with its pull request. */
async function withPull(play?: (turn: ScriptedTurn) => unknown) {
  const here = await onGitHub(play);
  await here.addPlan();
  await here.follow();
  const [pull] = here.github.pulls;
  return { ...here, pull, first: pull.head.sha as string };
}

describe("the text", () => {
  test("it is a draft that says what is not done, until the plan is completed", async () => {
    const token = `ghp_${"a1B2c3".repeat(6)}`;
    const here = await onGitHub(({ id, turn, cwd, sh }) => {
      if (id === "3" && turn === 1) return { is_error: true, result: "private output" };
      if (id !== "2") return undefined;
      sh("echo 2 > f2");
      return `Beware of ${cwd}/f2, @octocat. Fixes **#7** ${token} ![x](http://x) <img>\n<!-- tasks:end -->\nTASK COMPLETE`;
    });
    await here.addPlan(["Colours", "Switch"]);
    await here.follow();
    const [pull] = here.github.pulls;
    expect(pull).toMatchObject({ title: "Dark", draft: true, head: { ref: branch } });
    expect(pull.body).toMatch(/not finished.*`Switch \(task 3\)`: failed/s);
    expect(pull.body).toContain("- `Colours (task 2)` (unchecked)\n  > Beware of f2, ");
    expect(pull.body).not.toMatch(/@octocat|#7|ghp_|!\[|<img|private output|> <!--/);

    await here.follow({ unhold: [3] });
    expect(here.github.pulls).toMatchObject([{ title: "Add a dark theme", draft: false }]);
    expect(pull.body).toMatch(/^<!-- tasks:start -->\s+It follows the system.\s+### Tasks/);
    expect(pull.body.match(/<!-- tasks:end/g)).toHaveLength(1);
    const [{ pullRequest }] = (await getReport({ list: here.list })).plans;
    expect(pullRequest).toEqual({ url: `${here.github.url}/pull/1`, state: "open" });

    Object.assign(pull, { title: "A person's title", draft: true });
    await openPullRequest({ list: here.list, cwd: here.cwd });
    expect(pull).toMatchObject({ title: "A person's title", draft: true });
  });

  test("an unfinished plan gets an ordinary one where the repository has no drafts", async () => {
    const { github, list, addPlan, follow } = await onGitHub();
    github.hasDrafts = false;
    await addPlan(["Colours", "Switch"]);
    await list.update(3, { hold: "Later" });
    await follow();
    expect(github.pulls).toMatchObject([
      { draft: false, body: expect.stringContaining("not finished") },
    ]);
  });

  test("each plan has its own, and two must be told apart", async () => {
    const { list, cwd, github, addPlan, work } = await onGitHub();
    await addPlan();
    await addPlan(["Write the docs"]);
    await work("echo x > f$TASK_ID");
    await expect(openPullRequest({ list, cwd })).rejects.toThrow(/tasks pr 1 .*\ntasks pr 3 /);
    await expect(openPullRequest({ list, cwd, plan: 2 })).rejects.toThrow("#2 is not a plan");
    expect(await openPullRequest({ list, cwd, plan: 3 })).toMatchObject({ tasks: ["4"] });
    github.merge(github.pulls[0]);
    expect(await openPullRequest({ list, cwd })).toMatchObject({
      outcome: "created",
      tasks: ["2"],
    });
  });
});

describe("CI", () => {
  test("a second failure becomes one subtask with the failed step's log, even if the token cannot read check runs", async () => {
    const { github, first, follow, subjects, prompts, push } = await withPull();
    const base = push("main", "newer", "");
    github.ci = (commit) => (commit === first ? red : green);
    github.intercept = ({ name }) => name.endsWith("/check-runs") && [403, { message: "No" }];
    await follow();
    expect([github.reruns.get(first), (await subjects()).length]).toEqual([1, 2]);
    await follow();
    expect(prompts()).toContain("Expected dark, got light");
    expect(prompts()).not.toContain("Cleaning up");
    expect(github.git(["show", `${branch}:f3`])).toBe("line-3");
    // The agent had what CI tested: the branch together with its base.
    expect(github.git(["log", "-1", "--format=%P", `${branch}^`])).toBe(`${first} ${base}`);
    // The first commit's failure is still on GitHub, and says nothing of the new one.
    await follow();
    expect((await subjects()).slice(2)).toEqual(["Fix CI: CI / test"]);
  });

  test("a failure that passes the second time or that the base has needs no agent, and the base's fix is merged in", async () => {
    const { github, first, follow, subjects, push } = await withPull();
    github.ci = (_, attempt) => (attempt === 1 ? red : green);
    await follow();
    expect((await follow()).warnings).toEqual([]);
    github.ci = () => red;
    expect((await follow()).warnings).toEqual([expect.stringContaining("fails on main too")]);
    const fix = push("main", "fix", "");
    github.ci = (commit) => (github.git(["rev-list", commit]).includes(fix) ? green : red);
    await follow();
    expect(github.git(["log", "-1", "--format=%P", branch])).toBe(`${first} ${fix}`);
    expect(await subjects()).toHaveLength(2);
  });

  test("no checks are not a pass, and nor are checks that still run", async () => {
    const { github, first, watch, notices, subjects } = await withPull();
    const worker = watch({ github: { pollIntervalMs: 11 * 60_000 } });
    await worker.poll();
    expect(notices().join()).toContain("No CI has run");
    await worker.stop();

    github.ci = (commit) => (commit === first ? {} : green);
    const next = watch();
    for (let polls = 0; polls < 2; polls++) await next.poll();
    // A result does not change the pull request's time.
    github.ci = (commit) => (commit === first ? red : green);
    for (let polls = 0; polls < 2; polls++) await next.poll();
    expect(await subjects()).toContain("Fix CI: CI / test");
  });
});

describe("reviews", () => {
  test("each becomes one subtask, with replies past the first page and no stranger's text", async () => {
    const { github, pull, first, follow, subjects, prompts, list, writes } = await withPull();
    github.review(pull, {
      body: "Nearly",
      comments: [...comments, { path: "f2", body: "And this" }],
    });
    const [thread] = pull.threads;
    const noise = Array.from({ length: 100 }, () => ({ thread, body: "UNTRUSTED" }));
    github.review(pull, { by: "stranger", body: "UNTRUSTED", comments: noise });
    thread.comments.push({ ...thread.comments[0], id: 9000, body: "Call it night" });
    github.review(pull, { by: "other[bot]", body: "UNTRUSTED" });
    github.comment(pull, "UNTRUSTED", "stranger");
    await list.archive();
    // A rule of the repository may dismiss a review at the next push.
    github.intercept = () =>
      void (pull.head.sha !== first && Object.assign(pull.reviews[0], { state: "DISMISSED" }));
    await follow();
    expect(prompts()).toMatch(
      /Nearly\s+On f2, line 1:\nmaintainer: Rename this\nmaintainer: Call it night/,
    );
    expect(prompts()).not.toContain("UNTRUSTED");
    const commit = github.git(["rev-parse", branch]);
    for (const { comments } of pull.threads)
      expect(comments.at(-1).body).toContain(`${commit}.\n\n> Wrote f3.`);

    const before = writes();
    await list.delete(3, { force: true });
    await follow();
    expect(await subjects()).toEqual(["Dark"]);
    expect(writes().filter((name) => name.startsWith("POST"))).toEqual(
      before.filter((name) => name.startsWith("POST")),
    );
  });

  test("a named bot gets no reply when nothing changed, and its rounds end at a question", async () => {
    const here = await withPull(({ prompt }) =>
      prompt.includes("My quota") ? "Nothing to do.\nTASK COMPLETE" : undefined,
    );
    const { github, pull, list } = here;
    const options = { github: { bots: ["critic[bot]"] } };
    const complain = () =>
      github.review(pull, {
        by: "critic[bot]",
        comments: [{ path: "f2", body: "My quota is used up" }],
      });
    for (let round = 0; round < 3; round++) {
      complain();
      await here.follow(options);
      // Each takes seconds, so the count is moved on by four.
      const { rounds = 0 } = readRecord(await here.task(1));
      if (round === 0) await saveRecord(list, "1", { rounds: rounds + 4 });
    }
    expect(
      (await list.list()).tasks.slice(2).map(({ attention, status }) => attention ?? status),
    ).toEqual(["completed", "question"]);
    expect(here.writes().filter((name) => name.endsWith("/replies"))).toEqual([]);
    await list.answer(4, "Go on");
    expect((await here.follow(options)).completed).toEqual(["4", "5", "1"]);
  });

  test("nothing is added or pushed once the pull request is closed, until it is reopened", async () => {
    const { github, pull, first, follow, subjects, list, task } = await withPull();
    github.review(pull, { comments });
    github.beforeReply = ({ name }) => void (name === "POST /graphql" && github.close(pull));
    await follow();
    github.beforeReply = () => undefined;
    expect(await subjects()).toHaveLength(2);

    await list.create({ subject: "More", parent: 1 });
    await follow();
    expect([github.pulls.length, github.git(["rev-parse", branch])]).toEqual([1, first]);
    github.reopen(pull);
    await follow();
    expect((await task(4)).status).toBe("completed");
    expect(github.git(["show", `${branch}:f3`])).toBe("line-3");
  });

  test("a reopened pull request lifts the hold of a stop that was cut short", async () => {
    const { github, pull, follow, list, task } = await withPull();
    await list.create({ subject: "More", parent: 1 });
    github.close(pull);
    await follow();
    // A kill can come between the hold and the record of the stop.
    await saveRecord(list, "1", { stopped: undefined });
    github.reopen(pull);
    await follow();
    expect((await task(1)).status).toBe("completed");
  });

  test("a person's hold on the plan outlasts a close and a reopening", async () => {
    const { github, pull, follow, list, task } = await withPull();
    await list.create({ subject: "More", parent: 1 });
    await list.update(1, { hold: "Not before the release" });
    github.close(pull);
    await follow();
    github.reopen(pull);
    await follow();
    expect((await task(1)).hold).toBe("Not before the release");
  });

  test("a branch is not rebuilt while its pull request's head has yet to be fetched", async () => {
    const { github, follow, list, push, sh } = await withPull();
    push("main", "f2", "line-2");
    push(branch, "c", "1");
    await list.create({ subject: "More", parent: 1 });
    await follow();
    expect(sh("git branch --list '*-old-*'")).toBe("");
    expect(github.git(["show", `${branch}:f3`])).toBe("line-3");
  });

  test("two workers add one subtask and one reply, and those that wait end at the merge", async () => {
    const { github, pull, watch, subjects } = await withPull();
    github.review(pull, { comments });
    const workers = [1, 2].map(() => watch({ watch: false, waitForPerson: true }));
    await workers[0].poll();
    await vi.waitUntil(() => pull.threads[0].comments.length > 1, { timeout: 100_000 });
    for (const worker of workers) await worker.poll();
    expect([(await subjects()).length, pull.threads[0].comments.length]).toEqual([3, 2]);
    github.merge(pull);
    for (const worker of workers) void worker.poll().catch(() => {});
    for (const { ended } of workers) expect((await ended).stopped).toBeUndefined();
  });
});

describe("the branch", () => {
  test("others' commits are kept, and what is merged with them passes the check before a fast-forward", async () => {
    const here = await withPull(({ prompt, sh }) => {
      if (prompt.includes("<conflicts>")) sh("echo both > f3");
      else if (prompt.includes("fail the check together")) sh("rm bad");
      else return undefined;
      return "Kept both.\nTASK COMPLETE";
    });
    const { github, origin, list, follow, push, work, executor } = here;
    github.git(["config", "receive.denyNonFastForwards", "true"]);
    const check = "test ! -e bad";
    for (const [file, expected] of [
      ["f3", "both"],
      ["bad", ""],
    ]) {
      await list.create({ subject: "More", parent: 1 });
      await work(executor, { check });
      const theirs = push(branch, file, "theirs");
      expect(await follow({ check })).toMatchObject({ failures: [], stopped: undefined });
      expect(github.git(["log", "-1", "--format=%P", branch])).toContain(theirs);
      expect(here.sh(`git -C ${origin} show ${branch}:${file} || true`)).toBe(expected);
    }
  });

  test("what a forced push removed stays removed, and a branch that is deleted here is still followed", async () => {
    const { github, pull, first, list, cwd, follow, work, executor, sh } = await withPull(
      ({ id }) => {
        if (id === "6") github.git(["branch", "--force", branch, first]);
      },
    );
    const files = () => github.git(["ls-tree", "--name-only", branch]).split("\n");
    await list.create({ subject: "Unwanted", parent: 1 });
    await follow();
    github.git(["branch", "--force", branch, first]);
    github.review(pull, { comments });
    await follow();
    expect(files()).toEqual(["f2", "f4", "shared.txt"]);

    await list.create({ subject: "Not pushed yet", parent: 1 });
    await work(executor);
    github.git(["branch", "--force", branch, first]);
    await openPullRequest({ list, cwd });
    expect(files()).toEqual(["f2", "f5", "shared.txt"]);

    sh(`git branch -D ${branch}`);
    github.review(pull, { comments });
    await follow();
    expect(files()).toEqual(["f2", "f6", "shared.txt"]);
    expect(pull.threads[1].comments[1].body).toContain(github.git(["rev-parse", branch]));
    expect((await list.get(1))?.status).toBe("completed");
  });

  test("the user's own commits are not published, and the base is merged only when it conflicts", async () => {
    const here = await onGitHub();
    const { github, follow, push, commit, addPlan } = here;
    commit("private.txt", "");
    await addPlan();
    await here.work(here.executor);
    await addPlan();
    const { stopped } = await follow();
    expect(stopped?.message).toMatch(/commits of your own.*Write private.txt.*tasks pr 1 --yes/s);
    expect(github.pulls).toMatchObject([{ head: { ref: "tasks/3-dark" } }]);
    const tip = github.git(["rev-parse", "tasks/3-dark"]);
    expect(github.git(["ls-tree", "--name-only", tip])).toBe("f4\nshared.txt");
    push("main", "other", "");
    await follow({ plan: 3 });
    expect(github.git(["rev-parse", "tasks/3-dark"])).toBe(tip);
  });

  test("a missing login, a refused push and a missing permission each give the cause", async () => {
    const { github, origin, follow, addPlan, executor } = await onGitHub();
    await addPlan();
    vi.stubEnv("GH_TOKEN", undefined);
    await expect(follow()).rejects.toThrow("gh auth login");
    expect(executor.turns).toEqual([]);
    vi.stubEnv("GH_TOKEN", "test");

    const hook = path.join(origin, "hooks", "pre-receive");
    writeFileSync(hook, "#!/bin/sh\necho 'Commits must be signed.'; exit 1", { mode: 0o755 });
    expect((await follow()).stopped?.message).toMatch(/refused a push.*must be signed/s);
    writeFileSync(hook, "#!/bin/sh\n");
    const headers = { "X-Accepted-GitHub-Permissions": "pull_requests=write" };
    github.intercept = ({ isWrite }) => isWrite && [403, { message: "Not accessible" }, headers];
    expect((await follow()).stopped?.message).toContain("needs the permission pull_requests=write");
  });

  test("tasks in no plan get the list's pull request", async () => {
    const { github, list, follow } = await onGitHub();
    await list.create({ subject: "Alone" });
    await follow();
    expect(github.pulls).toMatchObject([{ title: "Alone", head: { ref: "tasks/demo" } }]);
  });
});

test("an idle poll costs no quota, and an outage gets one request a poll, ever more rarely", async () => {
  const { github, pull, watch, subjects } = await withPull();
  github.ci = () => green;
  const worker = watch();
  await worker.poll();
  await worker.poll();
  const { remaining } = github.quota;
  await worker.poll();
  expect([github.quota.remaining, github.maxConcurrent]).toEqual([remaining, 1]);

  github.intercept = () => [503, { message: "Down" }];
  github.review(pull, { comments });
  await worker.poll();
  await worker.poll();
  expect(github.quota.remaining).toBe(remaining - 2);
  expect(worker.waits.slice(-3)).toEqual([61_000, 122_000, 244_000]);
  github.intercept = () => undefined;
  await worker.poll();
  expect(await subjects()).toHaveLength(3);
});
