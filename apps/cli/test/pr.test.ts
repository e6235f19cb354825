import { rmSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import type { PlannedTask } from "@tasks/core";
import { missingGitHubTools, startGitHub } from "@tasks/test-support/github";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { beforeEach, expect, test } from "vitest";
import { createRemote } from "./machines-setting.js";

beforeEach((context) => skipIfMissing(context, missingGitHubTools()));

async function onGitHub(plan: PlannedTask[]) {
  const remote = createRemote();
  const fork = createRemote();
  const github = await startGitHub(remote.folder, { me: fork.folder });
  function addMachine(env: NodeJS.ProcessEnv = {}) {
    const machine = remote.addMachine({ ...github.env, ...env });
    machine.git("remote", "set-url", "origin", "git@github.localhost:acme/app.git");
    machine.git("config", `url.${remote.folder}.insteadOf`, "git@github.localhost:acme/app.git");
    return machine;
  }
  const machine = addMachine();
  const list = await machine.open();
  await list.plan(plan);
  const command = `echo "private output in $PWD"; case $TASK_SUBJECT in
    Fails) exit 1;; Nothing) ;; *) echo "$TASK_ID" > "$TASK_ID.txt";; esac`;
  const work = (...options: string[]) =>
    machine.json(["work", "--worktree", "--retries", "0", "--run", command, ...options]);
  return { ...machine, remote, fork, github, list, work, addMachine };
}

test("it pushes the branch and opens one pull request, which later runs update", async () => {
  const { remote, github, list, work, json, run } = await onGitHub([{ subject: "Add a parser" }]);
  expect(await json(["pr"])).toMatchObject({ exit: 1, error: { code: "no_work" } });
  await work();
  const url = `${github.url}/pull/1`;

  expect(await json(["pr", "--draft"])).toMatchObject({ exit: 0, url });
  expect(remote.git("show", "tasks/demo:1.txt")).toBe("1");
  expect(github.pulls).toMatchObject([
    { title: "Add a parser", draft: true, head: { ref: "tasks/demo" }, base: "main" },
  ]);
  expect((await run(["pr"])).stdout).toContain(`up to date, with 1 task: ${url}`);
  expect(github.requests.filter(({ isWrite }) => isWrite)).toHaveLength(1);

  github.pulls[0].body = `Please review.\n${github.pulls[0].body}\nThanks.`.replaceAll(
    "\n",
    "\r\n",
  );
  await list.create({ subject: "Add a printer" });
  await work();
  await run(["archive"]);
  remote.git("branch", "develop", "main");
  expect(await json(["pr", "--base", "develop"])).toMatchObject({ url, tasks: ["1", "2"] });
  expect(github.pulls).toMatchObject([{ title: "Add a parser and 1 more task", base: "develop" }]);
  expect(github.pulls[0].body).toMatch(
    /^Please review.\s+<!--.*\s+- `Add a parser \(task 1\)`.*\n- `Add a printer \(task 2\)`.*\s+<!--.*\s+Thanks.$/,
  );
  expect(remote.git("show", "tasks/demo:2.txt")).toBe("2");
});

test("it closes only this repository's issues whose tasks landed, and task text does nothing", async () => {
  const issue = (repository: string, number: number) => ({
    url: `http://github.localhost/${repository}/issues/${number}`,
  });
  const { remote, github, cwd, work, run } = await onGitHub([
    { subject: "Fixes #7, closes: acme/app#8 for @octocat ` &#64;team", description: "Fixes #9" },
    { subject: "Elsewhere", metadata: issue("acme/other", 11) },
    { subject: "Nothing", metadata: issue("acme/app", 12) },
    { subject: "Fails", metadata: issue("acme/app", 13) },
  ]);
  const issues = [{ number: 14, title: "Imported", state: "OPEN", ...issue("Acme/App", 14) }];
  writeFileSync(path.join(cwd, ".git", "issues.json"), JSON.stringify(issues));
  await run(["import", ".git/issues.json"]);
  await work();
  await run(["pr"]);

  const { title, body } = github.pulls[0];
  const messages = remote.git("log", "--format=%B", "main..tasks/demo");
  const active = /@\w+|\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):?\s+[\w/]*#\d+/gi;
  expect([title, messages, body].join("\n").match(active)).toEqual(["Closes #14"]);
  expect(body).toMatch(/^- `` Fixes .* &#64;team \(task 1\) `` \(unchecked\)$/m);
  expect(body).not.toMatch(/Nothing|Fails|private output/);
});

test("a missing gh, login or permission, and a refused push, each give the cause", async () => {
  const { remote, github, work, run } = await onGitHub([{ subject: "Add a parser" }]);
  await work();
  const onlyGit = scratchFolder();
  symlinkSync(findProgram("git") ?? "", path.join(onlyGit, "git"));

  for (const [env, cause] of [
    [{ PATH: onlyGit }, "needs gh"],
    [{ GH_TOKEN: undefined }, "gh auth login"],
    [{ GH_REPO: "acme/hidden" }, "Not Found"],
  ] as const) {
    expect(await run(["pr"], { env })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(cause),
    });
  }
  expect((await run(["pr", "--base", "absent"])).stderr).toContain('no branch named "absent"');
  const hook = path.join(remote.folder, "hooks", "pre-receive");
  writeFileSync(hook, "#!/bin/sh\necho 'Commits must be signed.'; exit 1", { mode: 0o755 });
  expect((await run(["pr"])).stderr).toMatch(/refused a push.*Commits must be signed/s);
  rmSync(hook);
  expect(remote.listBranches()).toEqual(["main"]);

  const refusal = { message: "Resource not accessible by personal access token" };
  const headers = { "X-Accepted-GitHub-Permissions": "pull_requests=write" };
  github.intercept = ({ isWrite }) => isWrite && [403, refusal, headers];
  expect((await run(["pr"])).stderr).toContain("needs the permission pull_requests=write");
  github.intercept = () => undefined;
  expect(await run(["pr"])).toMatchObject({ code: 0 });
});

test("it never pushes over someone else's commit", async () => {
  const { remote, github, work, run } = await onGitHub([{ subject: "Add a parser" }]);
  const theirs = remote.git("commit-tree", "-p", "main", "-m", "Theirs", "main^{tree}");
  remote.git("branch", "tasks/demo", theirs);
  await work();
  expect((await run(["pr"])).stderr).toContain("has commits that yours lacks");
  expect(remote.git("rev-parse", "tasks/demo")).toBe(theirs);
  expect(github.pulls).toEqual([]);
});

test.for([[[]], [["--remote", "origin"]]])(
  "after a squash it opens nothing until more has landed, with work %j",
  async ([options]) => {
    const here = await onGitHub([{ subject: "Add a parser" }]);
    const { remote, github, list, work, git } = here;
    const { json } = options.length > 0 ? here.addMachine({ TASKS_DIR: here.dir }) : here;
    await work(...options);
    await json(["pr"]);
    github.merge(github.pulls[0]);
    const squash = remote.git("rev-parse", "main");

    expect(await json(["pr"])).toMatchObject({ outcome: "merged", url: `${github.url}/pull/1` });
    git("pull", "--ff-only");
    await list.create({ subject: "Add a printer" });
    await work(...options);
    expect(await json(["pr"])).toMatchObject({ url: `${github.url}/pull/2`, tasks: ["2"] });
    expect(remote.git("rev-parse", "tasks/demo^")).toBe(squash);
  },
);

test("a reviewer's commit is kept, and the push is a fast-forward", async () => {
  const { remote, list, work, json } = await onGitHub([{ subject: "Add a parser" }]);
  await work();
  await json(["pr"]);
  const theirs = remote.git("commit-tree", "-p", "tasks/demo", "-m", "Theirs", "tasks/demo^{tree}");
  remote.git("branch", "--force", "tasks/demo", theirs);
  await list.create({ subject: "Add a printer" });
  await work();
  expect(await json(["pr"])).toMatchObject({ outcome: "updated" });
  expect(remote.git("rev-list", "tasks/demo")).toContain(theirs);
  expect(remote.git("show", "tasks/demo:2.txt")).toBe("2");
});

test("the user's own unpushed commits are listed, and published only with --yes", async () => {
  const { remote, git, work, run } = await onGitHub([{ subject: "Add a parser" }]);
  git("commit", "--allow-empty", "-m", "My private experiment");
  await work();
  const { code, stderr } = await run(["pr"]);
  expect(code).toBe(1);
  expect(stderr).toContain("My private experiment");
  expect(stderr).not.toContain("Add a parser");
  expect(remote.listBranches()).toEqual(["main"]);
  expect(await run(["pr", "--yes"])).toMatchObject({ code: 0 });
  expect(await run(["pr"])).toMatchObject({ code: 0 });
});

test("a merge of the user's own is listed, though both of its sides are pushed", async () => {
  const { remote, git, work, run } = await onGitHub([{ subject: "Add a parser" }]);
  git("switch", "--quiet", "--create", "other");
  git("commit", "--allow-empty", "-m", "Other work");
  git("push", "--quiet", "origin", "other");
  git("switch", "--quiet", "main");
  git("merge", "--quiet", "--no-ff", "-m", "My private merge", "other");
  await work();
  expect((await run(["pr"])).stderr).toContain("My private merge");
  expect(remote.listBranches()).toEqual(["main", "other"]);
});

test("a commit of the user's own is still listed after the branch was rebuilt", async () => {
  const { remote, list, git, work, run } = await onGitHub([{ subject: "Add a parser" }]);
  await work();
  git("switch", "--quiet", "tasks/demo");
  git("mv", "1.txt", "private.txt");
  git("commit", "-m", "My private experiment");
  git("switch", "--quiet", "main");
  git("merge", "--quiet", "tasks/demo~");
  git("commit", "--amend", "-m", "Add the parser");
  git("push", "--quiet", "origin", "main");
  await list.create({ subject: "Add a printer" });
  await work();
  expect(git("branch", "--list", "tasks/demo-old-*")).not.toBe("");
  const { stderr } = await run(["pr"]);
  expect(stderr).toContain("My private experiment");
  expect(stderr).not.toContain("Add a printer");
  expect(remote.listBranches()).toEqual(["main"]);
});

test.for([
  ["pushurl", []],
  ["pushurl", ["--remote", "origin"]],
  ["gh repo set-default", []],
])(
  "it opens a pull request from a fork that is known by %s, with work %j",
  async ([way, options]) => {
    const { remote, fork, github, git, work, json } = await onGitHub([{ subject: "Add a parser" }]);
    const url = "git@github.localhost:me/app.git";
    fork.git("fetch", remote.folder, "+main:main");
    git("config", `url.${fork.folder}.insteadOf`, url);
    if (way === "pushurl") git("config", "remote.origin.pushurl", url);
    else {
      git("remote", "rename", "origin", "upstream");
      git("remote", "add", "origin", url);
      git("config", "remote.upstream.gh-resolved", "base");
    }
    await work(...options);
    expect(await json(["pr"])).toMatchObject({ outcome: "created" });
    expect(await json(["pr"])).toMatchObject({ outcome: "unchanged" });
    expect(github.pulls).toMatchObject([{ head: { owner: "me", ref: "tasks/demo" } }]);
    expect(remote.listBranches()).toEqual(["main"]);
  },
);
