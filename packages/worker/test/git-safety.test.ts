import { existsSync, mkdirSync, symlinkSync, writeFileSync } from "node:fs";
import path from "node:path";
import { HookCommands } from "@tasks/core";
import { findProgram, skipIfMissing } from "@tasks/test-support/requirements";
import { scratchFolder } from "@tasks/test-support/scratch";
import { describe, expect, test } from "vitest";
import { findLeftovers } from "../src/index.js";
import { createRedactor } from "../src/landing/redactor.js";
import { project, scriptedAgent } from "./setting.js";

const commitWork = "echo w > w.txt; git add -A; git commit -qm the-work";
const diverge =
  "git switch -qc side; echo two > shared.txt; git commit -qam the-work; git switch -q -; echo three > shared.txt; git commit -qam three";

describe("work that cannot be merged is kept, and its task is not completed", () => {
  test.for([
    ["an unfinished merge", `${diverge}; git merge side || true`, "merge is unfinished"],
    ["an unfinished rebase", `${diverge}; git rebase side || true`, "rebase is unfinished"],
    [
      "an unfinished cherry-pick",
      `${diverge}; git cherry-pick side || true`,
      "cherry-pick is unfinished",
    ],
    [
      "committed markers",
      `${diverge}; git merge side || git commit -qam merged`,
      "markers are left in shared.txt",
    ],
    ["HEAD on an older commit", `${commitWork}; git checkout -q HEAD~1`, "the branch tasks/demo-1"],
    ["a side branch", `git switch -qc side; ${commitWork}; git switch -q -`, "the branch side"],
    [
      "a detached commit",
      `git switch -q --detach; ${commitWork}; git switch -q -`,
      "a commit that HEAD has left",
    ],
    ["a stash", "echo w >> shared.txt; git stash push -qm the-work", "a stash"],
    [
      "an older stash",
      "echo w > w.txt; git stash push -qum the-work; echo x > x; git stash -qu; echo x > x",
      "a stash",
    ],
    [
      "an amended start",
      "git rm -q shared.txt; git commit -q --amend --allow-empty -m the-work",
      "amended or reset away",
    ],
    [
      "a rebase that stopped on its first commit",
      `${diverge}; touch b; git add b; git commit -qm last-work; git rebase side || true`,
      "rebase is unfinished",
    ],
    ["an orphan branch", `git switch -q --orphan new; ${commitWork}`, "unrelated commits"],
    ["a branch of the user's", `git switch -q private; ${commitWork}`, "the branch private"],
  ])("%s", async ([, command, cause]) => {
    const { work, sh, git } = await project();
    sh(
      "git switch -qc private; touch private.txt; git add -A; git commit -qm private; git switch -q main",
    );
    const before = git("rev-parse", "private");
    const { failures } = await work(command as string);
    expect(failures).toMatchObject([
      { kind: "workspace", cause: expect.stringContaining(cause as string) },
    ]);
    expect(git("log", "--branches=tasks/demo-1-*", "--format=%s")).toContain(
      command?.includes("last-work") ? "last-work" : "the-work",
    );
    expect([git("rev-parse", "tasks/demo"), git("rev-parse", "private")]).toEqual([
      git("rev-parse", "main"),
      before,
    ]);
  });

  test.for([
    ["with a commit", "git add -A; git -c user.name=A -c user.email=a@example.com commit -qm init"],
    ["with none", "true"],
  ])(
    "a nested repository %s stays in its workspace, until the user cleans up",
    async ([, commit]) => {
      const { work, task, list, cwd } = await project();
      await work(`mkdir web; cd web; git init -q; echo w > index.js; ${commit}`, { retries: 1 });
      const folder =
        (await task(1)).hold?.match(/web is a git repository.* The files are in (\S+)/)?.[1] ?? "";
      expect(existsSync(path.join(folder, "web", "index.js"))).toBe(true);
      const leftovers = await findLeftovers({ list, cwd });
      expect(leftovers.workspaces).toHaveLength(2);
      await leftovers.remove();
      expect(existsSync(folder)).toBe(false);
    },
  );

  test.for([
    ["that is not checked out", "echo w > vendor/w.txt", false],
    ["with an edit", "git $local submodule -q update --init; echo w > vendor/w.txt", false],
    [
      "with a commit",
      `git $local submodule -q update --init; cd vendor; git config user.name A; git config user.email a@example.com; ${commitWork}`,
      false,
    ],
    ["that is only checked out, is no obstacle", "git $local submodule -q update --init", true],
  ] as const)("a submodule %s", async ([, command, lands]) => {
    const { work, sh } = await project();
    const library = scratchFolder();
    const local = 'local="-c protocol.file.allow=always"';
    sh(
      `${local}; git clone -q . ${library}; git $local submodule -q add ${library} vendor; git commit -qm vendor; git config submodule.recurse true`,
    );
    const { completed, failures } = await work(`${local}; touch top.txt; ${command}`);
    expect(completed).toEqual(lands ? ["1"] : []);
    expect(failures).toMatchObject(
      lands ? [] : [{ cause: expect.stringContaining("submodule vendor") }],
    );
  });
});

describe("what an attempt does with git on purpose", () => {
  test.for([
    ["amends", `${commitWork}; git commit -q --amend -m amended`, 0],
    [
      "rebases",
      `git switch -qc side; touch s; git add s; git commit -qm s; git switch -q -; ${commitWork}; git rebase -q side`,
      0,
    ],
    [
      "squashes a side branch",
      `git switch -qc side; ${commitWork}; git switch -q -; git merge -q --squash side`,
      1,
    ],
    [
      "drops a commit",
      "touch x; git add x; git commit -qm dropped; git reset -q --hard HEAD~1; echo w > w.txt",
      1,
    ],
    ["works on a new branch", `git switch -qc feature; ${commitWork}`, 0],
    ["deletes .git", "rm -rf .git; echo w > w.txt", 0],
    [
      "hides a change",
      "git update-index --assume-unchanged shared.txt; mv shared.txt w.txt; echo w > w.txt; echo 2 > shared.txt",
      0,
    ],
    ["leaves a lock", "echo w > w.txt; touch .git/index.lock", 0],
  ] as const)("%s, and its work lands", async ([, command, kept]) => {
    const { work, git } = await project();
    const { completed, keptBranches } = await work(command);
    expect([completed, git("show", "tasks/demo:w.txt"), keptBranches.length]).toEqual([
      ["1"],
      "w",
      kept,
    ]);
  });

  test("an agent is told what is wrong with its workspace, and can put it right", async () => {
    const { work, landed } = await project();
    const executor = scriptedAgent(({ turn, sh }) => {
      sh(
        turn === 1
          ? "mkdir web; cd web; git init -q; touch a.js; git add -A; git -c user.name=A -c user.email=a@example.com commit -qm a; cd ..; git add -A"
          : "rm -rf web/.git",
      );
    });
    expect((await work(executor, { retries: 1 })).completed).toEqual(["1"]);
    expect(executor.turns[1]?.prompt).toContain("Remove web/.git");
    expect(landed()).toContain("web/a.js");
  });

  test("a file that already held conflict markers can be edited and moved", async () => {
    const { work, commit } = await project();
    commit("fixture.txt", "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n");
    expect((await work("echo more >> fixture.txt; mv fixture.txt moved.txt")).completed).toEqual([
      "1",
    ]);
  });
});

test("a result that quotes git's scissors line leaves the commit its trailers", async () => {
  const { work, git } = await project();
  const answer = `# ${"-".repeat(24)} >8 ${"-".repeat(24)}\nTASK COMPLETE`;
  await work(scriptedAgent(({ sh }) => sh("touch a") || answer));
  expect(git("log", "-1", "--format=%(trailers)", "tasks/demo")).toContain("Task-Id: 1");
});

test("a commit's message has no path of this machine", async () => {
  const { work, git, cwd: root } = await project();
  await work(
    scriptedAgent(({ sh, cwd }) => {
      sh(`touch a; git add a; git commit -qm "Add ${cwd}/a"`);
      return `Made ${cwd}/a, like ${root}/shared.txt\nTASK COMPLETE`;
    }),
  );
  expect(git("log", "-1", "--format=%B", "tasks/demo")).toMatch(
    /^Add a\n\nMade a, like shared.txt\n/,
  );
});

test("a commit names no workspace, even if a link leads to the data folder", async () => {
  const dir = path.join(scratchFolder(), "link");
  symlinkSync(scratchFolder(), dir);
  const { work, git } = await project(1, { dir });
  await work(scriptedAgent(({ sh }) => `Wrote ${sh("touch a; pwd -P")}/a\nTASK COMPLETE`));
  expect(git("log", "-1", "--format=%b", "tasks/demo")).toMatch(/^Wrote a\n/);
});

test("a route is not taken for a checkout in a top-level folder", async () => {
  const { list } = await project();
  expect(await createRedactor(list, "/app")("Add /app/login")).toBe("Add /app/login");
});

describe("the user's repository", () => {
  test("keeps its stash, branches, tags and config, whatever a task does", async () => {
    const { work, sh } = await project();
    sh("git branch mine; git tag v1; echo draft >> shared.txt; git stash -q");
    const state = () =>
      sh("git stash list; git rev-parse mine v1 main; git config user.name; git status --short");
    const before = state();
    const { completed } = await work(
      "git describe --tags; git stash pop; git stash clear; git branch -D mine main; git tag -d v1; git config user.name X; git gc -q --prune=now; touch w.txt",
    );
    expect([completed, state()]).toEqual([["1"], before]);
  });

  test("runs its hooks for a task's own commits, and never for the worker's", async () => {
    const { work, cwd, read, git } = await project(2);
    for (const hook of [
      "pre-commit",
      "post-checkout",
      "post-commit",
      "post-merge",
      "reference-transaction",
      "post-index-change",
    ]) {
      const script = `#!/bin/sh\ntest -n "$TASK_ID" || echo ${hook} >> "${cwd}/.git/ran"\ntest ${hook} != pre-commit\n`;
      const file = path.join(cwd, ".git", "hooks", hook);
      writeFileSync(file, script, { mode: 0o755 });
      // A recent git also runs the hooks that its config names.
      git("config", `hook.our-${hook}.command`, file);
      git("config", `hook.our-${hook}.event`, hook);
    }
    const summary = await work("touch $TASK_ID.txt; git add -A; ! git commit -qm refused", {
      check: "true",
    });
    expect([summary.completed, read(".git/ran")]).toEqual([["1", "2"], undefined]);
  });

  test("may have any ordinary configuration", async () => {
    const { work, git, landed } = await project(3);
    const settings = {
      ...{
        "commit.gpgSign": true,
        "gpg.program": false,
        "merge.ff": "only",
        "merge.verifySignatures": true,
        "color.ui": "always",
      },
      ...{
        "status.showUntrackedFiles": "no",
        "core.autocrlf": true,
        "core.safecrlf": true,
        "diff.noprefix": true,
        "diff.external": false,
      },
      ...{
        "protocol.file.allow": "never",
        "protocol.version": 0,
        "fetch.prune": true,
        "fetch.pruneTags": true,
        "transfer.fsckObjects": true,
      },
      ...{
        "core.splitIndex": true,
        "feature.manyFiles": true,
        "core.logAllRefUpdates": false,
        "log.showSignature": true,
        "alias.x": '!echo "a\\b"',
      },
    };
    for (const [key, value] of Object.entries(settings)) git("config", key, String(value));
    const { completed } = await work('git x; echo w > "ü $TASK_ID.txt"', {
      concurrency: 3,
      check: "true",
    });
    expect(completed).toHaveLength(3);
    expect(landed()).toContain("ü 3.txt");
  });

  test("lends a workspace its identity, also one that the global config gives to its folder alone", async () => {
    const { work, git, sh, cwd, task } = await project();
    sh(
      `git config --remove-section user; git config -f ${cwd}/.git/work user.name 'At Work'; git config -f ${cwd}/.git/work user.email w@example.com`,
    );
    sh(`git config --global 'includeIf.gitdir:${cwd}/.path' ${cwd}/.git/work`);
    await work(`${commitWork}; git config user.name`);
    expect([(await task(1)).result, git("log", "-1", "--format=%an", "tasks/demo")]).toEqual([
      "At Work",
      "At Work",
    ]);
  });

  test.for([
    ["a shallow clone", "git clone -q --depth 1 file://$PWD $copy"],
    [
      "a partial clone",
      "git config uploadpack.allowFilter true; git clone -q --filter=blob:none file://$PWD $copy",
    ],
    ["a sparse checkout", "git clone -q --sparse . $copy"],
    ["a linked worktree", "git worktree add -q $copy"],
    [
      "a SHA-256 repository",
      "git init -q --object-format=sha256 $copy; cp -r src $copy; cd $copy; git add -A; git commit -qm all",
    ],
  ])("may be %s", async ([, makeCopy]) => {
    const { work, sh } = await project(2);
    const cwd = path.join(scratchFolder(), "copy");
    sh(`copy=${cwd}; mkdir src; echo 0 > src/a; git add -A; git commit -qm src; ${makeCopy}`);
    const { failures } = await work("echo $TASK_ID >> src/a", { cwd, check: "test -f src/a" });
    expect([failures, sh(`git -C ${cwd} show tasks/demo:src/a`)]).toEqual([[], "0\n1\n2"]);
  });

  test("gets the LFS files that a task adds", async (context) => {
    skipIfMissing(context, findProgram("git-lfs") ? undefined : "git-lfs is not installed");
    const { work, sh, read } = await project();
    sh(
      "git lfs install --local; git lfs track '*.bin'; echo old > old.bin; git add -A; git commit -qm lfs",
    );
    await work("cp old.bin new.bin; echo new >> new.bin", { check: "grep -q old new.bin" });
    expect(sh("git merge -q tasks/demo; git show HEAD:new.bin")).toContain("git-lfs");
    expect(read("new.bin")).toBe("old\nnew\n");
  });

  test("keeps a stashed LFS file when a task prunes", async (context) => {
    skipIfMissing(context, findProgram("git-lfs") ? undefined : "git-lfs is not installed");
    const { work, sh, read } = await project();
    sh(
      "git lfs install --local; git lfs track '*.bin'; echo old > a.bin; git add -A; git commit -qm lfs; echo draft > a.bin; git stash -q",
    );
    await work("git lfs prune --force");
    sh("git stash pop -q");
    expect(read("a.bin")).toBe("draft\n");
  });

  test("keeps the files that its hooks and excludes link to", async () => {
    const { work, sh, read } = await project();
    sh(
      "mkdir .git/own; echo mine > .git/own/pre-push; echo mine > .git/own/exclude; rm -r .git/hooks .git/info/exclude",
    );
    sh("ln -s $PWD/.git/own .git/hooks; ln -s $PWD/.git/own/exclude .git/info/exclude");
    await work("echo theirs > .git/hooks/pre-push", { prepare: "touch .env" });
    expect([read(".git/own/pre-push"), read(".git/own/exclude")]).toEqual(["mine\n", "mine\n"]);
  });

  test("may be pruned while a task waits", async () => {
    const { work, sh } = await project();
    sh("git switch -qc gone; touch g; git add g; git commit -qm gone; git switch -q main");
    const executor = scriptedAgent(
      ({ turn, sh }) => sh("touch w.txt") || (turn < 3 ? "Not yet" : undefined),
    );
    await work(executor);
    sh("git branch -qD gone; git reflog expire --expire=now --all; git gc -q --prune=now");
    expect((await work(executor, { unhold: [1] })).completed).toEqual(["1"]);
  });

  test("may be pruned while a task runs and commits", async () => {
    const { work, sh } = await project();
    sh("git switch -qc gone; touch g; git add g; git commit -qm gone; git switch -q main");
    const executor = scriptedAgent((turn) => {
      turn.sh("echo w > w.txt; git add -A; git commit -qm work");
      sh("git branch -qD gone; git reflog expire --expire=now --all; git gc -q --prune=now");
    });
    expect((await work(executor)).completed).toEqual(["1"]);
  });

  test.each([
    ["staged", "touch w.txt; git add -f w.txt"],
    ["committed", "touch w.txt; git add -f w.txt; git commit -qm work"],
    ["since changed", "touch w.txt; git add -f w.txt; git commit -qm work; echo w > w.txt"],
  ])("may have a file pruned that a task has borrowed and %s", async (_, script) => {
    const { work, sh, commit, landed } = await project();
    commit(".gitignore", "w.txt\n");
    sh("git switch -qc gone; touch g; git add g; git commit -qm gone; git switch -q main");
    const executor = scriptedAgent((turn) => {
      turn.sh(script);
      sh("git branch -qD gone; git reflog expire --expire=now --all; git gc -q --prune=now");
    });
    expect(await work(executor)).toMatchObject({ failures: [], completed: ["1"] });
    expect(landed()).toEqual([".gitignore", "shared.txt", "w.txt"]);
    sh("git fsck --no-dangling");
  });

  test.each([
    ["a stash", "touch w.txt; git stash -uq"],
    ["a branch", "git switch -qc side; touch w.txt; git add -A; git commit -qm w; git switch -q -"],
    ["the start of its commits", "git merge -q --ff-only gone"],
  ])("has an agent told when its gc has damaged %s", async (_, script) => {
    const { work, sh } = await project();
    sh("git switch -qc gone; touch g; git add g; git commit -qm gone; git switch -q main");
    const executor = scriptedAgent((turn) => {
      if (turn.turn > 1) return;
      turn.sh(script);
      sh("git branch -qD gone; git reflog expire --expire=now --all; git gc -q --prune=now");
    });
    expect(await work(executor, { retries: 1 })).toMatchObject({ failures: [], completed: ["1"] });
    expect(executor.turns[1]?.prompt).toContain("had to be dropped");
  });

  test("is repaired when a gc has taken a commit just before the worker gave it a ref", async () => {
    const { work, sh } = await project();
    const executor = scriptedAgent(({ turn, sh }) => {
      sh(`touch ${turn}.txt; git add -A; git commit -qm work`);
      return turn < 3 ? "Not yet" : undefined;
    });
    const { keptBranches } = await work(executor);
    sh(`rm -f .git/objects/$(git rev-parse ${keptBranches[0]} | sed 's|..|&/|')`);
    expect((await work(executor, { unhold: [1] })).completed).toEqual(["1"]);
    sh("git gc -q");
  });

  test("is named in the summary when a task changes it instead of its workspace", async () => {
    const { work } = await project();
    const { warnings, unchanged } = await work('echo w > "$TASK_ROOT/astray.txt"');
    expect([warnings, unchanged]).toEqual([[expect.stringContaining("astray.txt")], ["1"]]);
  });

  test("is refused from a folder that git ignores", async () => {
    const { work, commit, cwd } = await project();
    commit(".gitignore", "scratch/\n");
    mkdirSync(path.join(cwd, "scratch", "deep"), { recursive: true });
    await expect(work("true", { cwd: path.join(cwd, "scratch", "deep") })).rejects.toMatchObject({
      code: "ignored_folder",
    });
  });
});

describe("a folder that has become a file", () => {
  const addFolder = "mkdir -p d/e; echo 1 > d/e/f; git add d; git commit -qm d";

  test("in the checkout stops no task", async () => {
    const { work, sh } = await project();
    sh(`${addFolder}; rm -r d; touch d`);
    expect(await work("true")).toMatchObject({ completed: ["1"], failures: [] });
  });

  test("leaves out the user's untracked files in it", async () => {
    const { work, sh } = await project();
    sh(`${addFolder}; echo d/e/.env > .worktreeinclude; touch d/e/.env`);
    const summary = await work("rm -r d; touch d", { check: "true" });
    expect(summary).toMatchObject({ completed: ["1"], failures: [] });
  });

  test("in a conflict can be resolved", async () => {
    const { work, sh, git } = await project();
    sh(addFolder);
    const executor = scriptedAgent((turn) => {
      if (turn.turn > 1) return void turn.sh("rm -rf d d~*; echo both > d");
      turn.sh("echo 2 > d/e/f");
      sh("git rm -qr d; touch d; git add d; git commit -qm file; git branch -f tasks/demo");
    });
    expect(await work(executor)).toMatchObject({ completed: ["1"], failures: [] });
    expect(git("show", "tasks/demo:d")).toBe("both");
  });
});

describe("a workspace that is used again has the bytes of a fresh clone", () => {
  test("after a task has changed the attributes", async () => {
    const { work } = await project(2);
    // Git rewrites a file that is as new as its index in any case.
    const check = "sleep 1.1; git status -s; test $(wc -c < shared.txt) = 6";
    const command =
      "if [ $TASK_ID = 1 ]; then touch a; else echo '*.txt text eol=crlf' > .gitattributes; fi";
    expect(await work(command, { check })).toMatchObject({ completed: ["1"], failed: ["2"] });
  });

  test("after git has converted a file that a task wrote", async () => {
    const { work, commit, git } = await project(2);
    commit(".gitattributes", "* text=auto\n");
    await work(
      "if [ $TASK_ID = 1 ]; then printf 'a\\r\\n' > a; sleep 1.1; else wc -c < a > size; fi",
    );
    expect(git("show", "tasks/demo:size")).toBe("2");
  });

  test("after a task has rewritten a file in a way that git undoes", async () => {
    const { work, commit } = await project(2);
    commit(".gitattributes", "*.txt text eol=crlf\n");
    const command = "echo start > shared.txt; touch $TASK_ID; sleep 1.1";
    const summary = await work(command, { check: "test $(wc -c < shared.txt) = 6" });
    expect(summary.completed).toEqual([]);
  });

  test("after a failed task has moved a folder, and left a link in its place", async () => {
    const { work, sh, landed } = await project(2);
    sh("mkdir old; echo a > old/a; git add -A; git commit -qm folder");
    await work("touch $TASK_ID; test $TASK_ID = 2 || { mv old new; ln -s new old; false; }");
    expect(landed()).toEqual(["2", "old/a", "shared.txt"]);
  });

  test("after a failed task has left attributes that it did not commit", async () => {
    const { work, git } = await project(2);
    const first = "echo '*.txt eol=crlf' > .gitattributes; echo .gitattributes > .gitignore";
    await work(
      `wc -c < shared.txt > size; test $TASK_ID = 2 || { ${first}; echo b > shared.txt; false; }`,
    );
    expect(git("show", "tasks/demo:size")).toBe("6");
  });
});

describe("files that are not the task's work", () => {
  test.for([
    ["leaves them", "true"],
    ["commits them", "git add -Af; git commit -qm all"],
    [
      "commits and then removes them",
      "git add -Af; git commit -qm all; git rm -q .env secret.json; git commit -qm less",
    ],
  ])(
    "prepared and included files are in no commit that lands, when a task %s",
    async ([, command]) => {
      const { work, sh, git, read } = await project();
      sh(
        "printf 'node_modules/\\nsecret.json\\n' > .gitignore; echo '*.json' > .worktreeinclude; git add -A; git commit -qm ignore",
      );
      sh("mkdir node_modules; echo kept > node_modules/dep.js; echo key > secret.json");
      const prepare = 'ln -s "$TASK_ROOT/node_modules" node_modules; echo KEY=1 > .env';
      const check = "test -f .env && test -f secret.json && test -f node_modules/dep.js";
      const { completed } = await work(`${check} && echo w > w.txt && ${command}`, {
        prepare,
        check,
      });
      expect(completed).toEqual(["1"]);
      expect(git("log", "--format=", "--name-only", "main..tasks/demo")).toBe("w.txt");
      expect(read("node_modules/dep.js")).toBe("kept\n");
    },
  );

  test("the check runs without ignored files, and its failure names them", async () => {
    const { work, commit, task } = await project(2);
    commit(".gitignore", "lib/\n");
    const summary = await work("mkdir -p src/lib; touch src/lib/util.js", {
      check: 'test "$TASK_ID" = 2 || test -f src/lib/util.js',
    });
    expect(summary).toMatchObject({
      failures: [{ cause: expect.stringContaining("src/lib/") }],
      unchanged: ["2"],
    });
    expect((await task(2)).notes[0]?.text).toContain("src/lib/");
  });

  test("a completion hook sees the merged work, and not the checkout", async () => {
    const { work, list, commit } = await project(2);
    commit("test.sh", 'test "$(cat shared.txt)" = start');
    await new HookCommands(list.settings.folder).add({
      event: "TaskCompleted",
      command: "sh test.sh || exit 2",
    });
    const summary = await work('test "$TASK_ID" = 2 || echo broken > shared.txt');
    expect(summary).toMatchObject({ completed: ["2"], failures: [{ id: "1", kind: "hook" }] });
  });

  test("a workspace that is used again has only what the preparation made", async () => {
    const { work, commit, task } = await project(3);
    commit(".gitignore", "deps/\ntools/\n*.log\n");
    const prepare =
      "test -d deps || { mkdir deps; echo 1 > deps/a; }; test -d tools || { mkdir tools; echo clean > tools/t; }";
    const command =
      "echo $PWD $(cat deps/* tools/t) $(ls); touch deps/extra run.log; mkdir empty; sleep 0.02; echo dirty > tools/t";
    await work(`sleep 0.02; ${command}`, { prepare });
    const results = await Promise.all([1, 2, 3].map(async (id) => (await task(id)).result));
    expect(results[0]).toMatch(/ 1 clean deps shared.txt tools$/);
    expect(new Set(results).size).toBe(1);
  });

  test("the preparation's edits to tracked files are not a task's work", async () => {
    const { work } = await project();
    expect(
      (await work("true", { prepare: "echo port=$TASK_SLOT >> shared.txt" })).unchanged,
    ).toEqual(["1"]);
  });

  test("a preparation that cannot run twice in one folder still works", async () => {
    const { work } = await project(3);
    expect(
      (await work("touch $TASK_ID", { prepare: "mkdir build && touch build/a" })).completed,
    ).toHaveLength(3);
  });
});
